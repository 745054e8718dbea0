// Package translator is the state machine that maps Claude Code's message
// stream, and the errors of whatever runs it, to turn events.
//
// It guarantees two things. From the end of a failed or interrupted turn until
// a model is asked about an accepted input, no turn starts without an input. And
// an accepted input is never swallowed: it ends in exactly one turn, or is
// reported dropped. Package [turns] defines these words.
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
//	Deferred                            for an input that is accepted, and written later
//	Received                            for each line that is read; or HookCalled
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
// The Translator is a router. It hands each line to the packages under internal,
// which decide, and it starts and ends turns on their word. None of them can call it.
//
//	gate          whether a turn may start with no input, and whether output is drain
//	attribution   which inputs a cycle answers, and whose result a line is
//	outcome       how a turn went
//	content       which items and plans a message becomes
//	tasks         which work is a task, and when it opens and closes
//	requests      how a request closes
//	usage         what was spent, and when a limit resets
//	session       what is known of the conversation
//
// Read internal/gate first, for the flag suppressUnacceptedTurnStart, then turn.go and route.go.
// docs/rules.md has the rules by number, with a trace for each.
package translator
