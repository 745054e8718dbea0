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
//
//	owner.go       takes the lease, opens the session, and lets both go
//	writer.go      stores the session's events in batches, and stops it if it cannot
//	saved.go       is the snapshot, and closes what a crash left open
//	transport.go   holds each line back until it is stored, and each CLI until there is room for it
//	upkeep.go      finds the threads that need an owner, and those that need one no more
//	follow.go      reads from the store, and only from there, whichever process writes
//
// Each batch has a snapshot with it, unless it is all deltas. So a snapshot and the deltas after it
// are the whole state.
package host
