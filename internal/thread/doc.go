// Package thread makes every decision about one thread: a conversation as its host sees it, which
// outlives each run of the CLI. It owns the translator, the retry planner, the account of each input,
// and the answer to "is the work done?".
//
// It is pure. A driver goes round one loop:
//
//	t.Advance(now)      the time
//	t.Submit(…)         one call, or one line of the CLI's, or nothing
//	t.Act()             what has come due
//	step := t.TakeStep()
//
// and then acts on the [Step]: it stores it, writes its lines and publishes its events, in that order.
// Package bridge is the one driver. Package host also uses a thread with none, to read a stored one and
// to close what a crash left open.
//
//	thread.go         the type, and the one way into the translator
//	step.go           what the driver has to do
//	process.go        one run of the CLI, from the wait for its slot to its exit
//	inputs.go         accepts inputs and retries; account.go follows each to its end
//	deferred.go       the inputs that no CLI has, and when each is written
//	handover.go       carries a durable thread's work to the next CLI; mirror.go says what that will remember
//	cost.go           asks what has been spent; budget.go sets a limit to it
//	aborts.go         interrupts and withdrawals
//	abort_timing.go   when an abort is written, so that it neither ends a CLI nor repeats a prompt
//	missed.go         what an abort or an exit has kept from the model; reports.go has background work's part
//	progress.go       says whether the work is done
//	control.go        the host's control calls, and those that set a CLI up
//	requests.go       takes the CLI's lines, and says who answers each of its requests
//	hooks_first.go    keeps a request for permission back until its hooks have answered
//	conversation.go   which conversation each CLI resumes
//	settings.go       what each CLI is told again; permissions.go joins grants to the host's own rules
//	presets.go        the settings that it gets as arguments
//	snapshot.go       the state to store, and a thread from that; snapshot_inputs.go is the inputs' part
//	stored.go         a snapshot's form in a database
package thread
