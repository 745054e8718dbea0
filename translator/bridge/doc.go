// Package bridge runs the Claude Code CLI for one conversation, or thread, and gives its
// output as turn events. Package [turns] defines those, and words such as input, wake and drain.
//
// [Open] a session, [Session.Send] prompts, and range over [Session.Events]. The
// CLI starts with the first prompt or control call. If it exits, the next one starts
// it again, in the same conversation and with the same options, model, mode, effort and grants.
//
// Whatever goes wrong with the process is an event. A method returns an error if the
// call itself was wrong, or if it waits for a reply that is a refusal or never comes.
//
// docs/adapter.md has a recipe for each task.
//
// # Theory of operation
//
// A session decides nothing. It is the driver of a thread, in package internal/thread, which turns each
// call, line and time into a step. The session carries those out.
//
//	session.go     takes each step, under one lock
//	storing.go     lets a step take effect only once [Options.Store] has it
//	link.go        moves one CLI's lines; transport.go and process.go start it, and slots.go caps how many run
//	delivery.go    queues events for their reader, and records for the recorder
//	retry.go       times the thread's retries
//	durable.go     has the calls that a host of many threads needs
//
// Under the lock nothing blocks, and nothing of the host's runs: the store, the recorder, each hook and
// each MCP server have goroutines of their own.
package bridge
