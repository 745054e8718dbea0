// Package bridge runs the Claude Code CLI and feeds a translator: a whole
// adapter for one thread.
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
// A session joins three parts.
//
//	thread.go      turns calls and lines into records, events and lines to write, with no I/O
//	transport.go   starts a CLI; process.go is the default, and link.go moves one CLI's lines
//	delivery.go    queues events for their reader, and records for the recorder
//
// A thread is a conversation as a host sees it, and outlives each run of the CLI. Of one run, its
// transport gives a [Process], the session holds a link to that, and the thread keeps a cli.
//
// One lock guards the thread. Under it nothing blocks, and nothing of the host's runs:
// the recorder, each hook and each MCP server have goroutines of their own.
package bridge
