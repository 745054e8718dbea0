// Package host runs many conversations with Claude Code, or threads, and keeps them in a database. After a
// deploy or a crash, this host or another goes on with them, and sends their retries.
//
// [Open] a host on a [store.Store], and name a thread with [Host.Thread]. Then [Thread.Send] prompts and
// [Thread.Follow] its events. [Host.List] and [Thread.View] are for an interface. docs/host.md is the guide, and
// package web serves all this over HTTP.
//
// One host at a time runs a thread. It is the thread's owner, by a lease: a claim in the database that
// lapses unless it is renewed. Package [turns] defines the other words, such as input and task.
//
// # Theory of operation
//
//	an input  →  stored  →  written to the CLI
//	an event  →  stored  →  published
//
// A thread that nothing happens in is only rows in the store. A call, a due retry, work that waits or a lapsed
// lease makes a host its owner, which holds its lease and its [bridge.Session] until it is idle again.
// The session gives the owner each batch to store before it writes or publishes any of it.
//
//	owner.go          takes the lease, opens the session, and lets both go
//	writer.go         stores the session's batches, and stops the CLI if it cannot; leases.go renews all leases
//	snapshot.go       restores a thread, and closes what a crash left open
//	conversation.go   gives each CLI its folder and its conversation
//	admission.go      says which threads may start a CLI, and idle.go which need an owner no more
//	upkeep.go         repeats the host's own jobs; sweeper.go finds the threads that need an owner
//	follow.go         yields what is stored, whichever process wrote it, by way of feed.go and pacer.go
//	card_keeper.go    adds to each batch what card.go, list.go, watch.go and view.go read in place of a history
//	stats.go          logs and counts
package host
