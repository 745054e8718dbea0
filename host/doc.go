// Package host runs many threads that outlive the process: after a deploy or a crash, this host or
// another goes on with them, and sends their retries.
//
// [Open] a host on a [store.Store], and name a thread with [Host.Thread]. Then [Thread.Send] prompts and
// [Thread.Follow] its events. docs/host.md is the guide, and examples/server a whole backend.
//
// # Theory of operation
//
//	an input  →  stored  →  written to the CLI
//	an event  →  stored  →  published
//
// A thread that nothing happens in is only rows in the store. A call, a due retry or a lapsed lease
// makes a host its owner, which holds its lease and its [bridge.Session] until it is idle again.
// The session gives the owner each batch to store before it writes or publishes any of it.
//
//	owner.go      takes the lease, opens the session, and lets both go
//	writer.go     stores the session's batches, renews the lease, and stops the CLI if it cannot
//	snapshot.go   restores a thread, and closes what a crash left open
//	upkeep.go     finds the threads that need an owner, and idle.go those that need one no more
//	follow.go     reads from the store, and only from there, whichever process writes
package host
