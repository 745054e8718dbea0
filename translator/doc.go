// Package translator is the state machine that maps Claude Code's message
// stream, and the errors of whatever runs it, to turn events.
//
// It guarantees two things. From the end of a failed or interrupted turn until
// a model is asked about an accepted input, no turn starts without an input. And
// an accepted input is never swallowed: it lands in exactly one turn, or is
// reported dropped.
//
// # Calling it
//
// One [Translator] serves one thread for its whole life, across restarts of the
// CLI. It is not safe for concurrent use. Each method reports something that
// happened and returns the events that follow from it. None returns an error:
// bad input is a diagnostic event.
//
// Report things in the order that they happen, and report a line that you write
// before you write it, so that its answer cannot overtake it:
//
//	Accepted, InterruptSent, Resolved   before writing; or Sent for any of them
//	Received                            for each line that is read
//	Dropped, BridgeFailed               when writing or reading fails
//	Exited                              after the last line of a process
//
// It is pure: no I/O, clock, randomness or goroutine. The same calls give the
// same events on any machine. Events own their memory, and a line may be reused
// as soon as the call returns.
//
// # Theory of operation
//
// The CLI runs in cycles, each from an init line to a result. Some cycles take
// up inputs; the others are wakes, which it starts by itself. A turn is a cycle
// that is shown.
//
// Four small machines say where things stand. Each has all of its transitions in
// a method named after.
//
//	cycle.go   where the CLI is in its loop, and which results it owes
//	claim.go   how sure it is that the cycle is the open turn's
//	doubt.go   what a guess has left in doubt
//	gate.go    whether a turn may start with no input
//
// Three decisions read them, and change nothing.
//
//	guess.go     where an input goes that the CLI does not name
//	verdict.go   whose result a line is
//	outcome.go   how a turn went
//
// The Translator acts on those, and keeps a ledger for each kind of thing that
// can be open.
//
// docs/rules.md has the rules by number, with a trace for each.
package translator
