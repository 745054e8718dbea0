// Package web serves a host's threads over HTTP: a list, a live view of each, their events, the calls that change them,
// and the routes that the AI SDK's useChat needs. docs/web.md lists the routes, and docs/chat.md has the AI SDK's.
//
// [New] returns the handler, which asks [Options.Authorize] about every request. [Serve] runs it with
// timeouts, and hands the threads over at a deploy. Name each host with [NameOf], and a call that reaches
// one which is not running its thread is forwarded to the one that is.
//
//	handler.go   the routes, and what every request goes through
//	access.go    what a caller may do, and errors.go what it is told if not
//	threads.go   the list, the view and the settings; inputs.go the calls; chat.go the AI SDK's routes
//	streams.go   what is pushed, by way of sse.go
//	forward.go   passes a call on to a thread's owner
//	serve.go     the server
package web
