// Package view folds a thread's events into its present state, which is what an interface shows: the turns
// with their prompts, messages and calls, what waits for an answer, and the totals. Late output after a failed
// or interrupted turn is set apart, as that turn's drain. Package [turns] defines the other words.
//
// Give each event to [Thread.Apply], and draw the [Thread], or only what the [Change] names. Both are plain data
// with JSON, and a thread that is decoded from its JSON takes further events. docs/view.md is the guide.
//
// The package is pure. Its texts are the transcript's own, so whatever shows them must make them harmless.
//
//	thread.go, entry.go   the data
//	change.go             what an event has changed
//	apply.go              sends each event to turn.go, work.go, drain.go or remarks.go
//	open.go               finds what is open, also in a decoded thread
//	mark.go               starts a view in the middle of a thread
package view
