package thread

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// CLIState says whether a thread has a CLI.
type CLIState string

// A CLI goes through these in order, and back to the first.
const (
	NoCLI CLIState = "none"
	// WaitsForSlot lasts while all of a session's Slots are taken.
	WaitsForSlot CLIState = "waits_for_slot"
	// HasCLI lasts from its slot to its last line.
	HasCLI CLIState = "runs"
)

// cli is what the thread knows of one run of the CLI.
type cli struct {
	hasSlot bool
	// outbox holds the lines that go out with the next step, once it has a slot.
	outbox []Line
	// heldBack has all but the answers of hooks and servers, while the setup has no reply or an abort waits for a cycle.
	heldBack    []Line
	awaitsSetup bool
	awaitsStart *startWait
	abortRisk   abortRisk
	// promptHooks has the calls of the host's own prompt hooks that have no answer yet.
	promptHooks []string
	// joining has the inputs whose prompt hooks it has called in mid-cycle.
	joining []string
	// opensWith is the first input of the conversation, if this CLI has begun that.
	opensWith string
	// retriesAt is when it has said that it will repeat a request by itself.
	retriesAt time.Time

	// calls wait for their replies. setup stays after its own.
	calls map[string]*Call
	setup *Call
	// restoring counts the settings that it has not confirmed yet.
	restoring   int
	permissions sentPermissions
	guarded     []*guardedRequest
	// startChecked says that it has shown whether it took the whole setup.
	startChecked bool
	// ending says that it is about to exit, so a prompt had better wait for the next.
	ending bool
	// failure is the bridge's last error with it.
	failure string

	hasPrinted, hasMirroredMessage bool
	// isBlameless says that its end is no fault of its inputs, and isTakingBack that it has been asked for those in its queue.
	isBlameless, isTakingBack bool
	handOver                  *handOver
	// hasUnreadDenial says that a request was denied, and that no model has gone on since.
	hasUnreadDenial bool

	cost costWatch
	// budget is the thread's as of its start. hasCleared and ranAgent say that it may not keep to that.
	budget               turns.Money
	hasCleared, ranAgent bool
}

func (t *Thread) cliState() CLIState {
	switch {
	case t.cli == nil:
		return NoCLI
	case t.cli.hasSlot:
		return HasCLI
	}
	return WaitsForSlot
}

func (t *Thread) ensureRunning() error {
	if t.cli != nil {
		return nil
	}
	if t.isSuspended() {
		return ErrSuspended
	}
	t.cli = &cli{calls: map[string]*Call{}, budget: t.budget()}
	t.missed.noteNewCLI()
	flags := slices.Concat(t.settings.preset.flags(), t.budgetFlags())
	if t.asksForMirror() && !slices.Contains(t.config.Args, dialect.MirrorFlag) {
		flags = append(flags, dialect.MirrorFlag)
	}
	t.step.Start, t.config.Setup.Resumes = t.conversation.arguments(flags)
	t.apply(record.Record{Dir: record.Start})
	return t.setUpProcess()
}

// GotSlot reports that the CLI may start, unless it has been stopped meanwhile.
func (t *Thread) GotSlot() {
	t.cli.hasSlot = !t.cli.ending
	t.noteWaitForSlot()
}

// queue returns where a line goes now.
func (c *cli) queue(isAnswerOfHandler bool) *[]Line {
	if (c.awaitsSetup || c.awaitsStart != nil || len(c.heldBack) > 0) && !isAnswerOfHandler {
		return &c.heldBack
	}
	return &c.outbox
}

// write reports a line, which ends in a newline, and queues it. input is the id in it, if any.
func (t *Thread) write(r record.Record, input string) {
	if t.cli != nil {
		queue := t.cli.queue(r.Handled)
		*queue = append(*queue, Line{r.Line, input})
	}
	r.Dir, r.Line = record.In, r.Line[:len(r.Line)-1]
	t.apply(r)
}

func (t *Thread) checkSent(line []byte) error { return t.tr.CheckSent(line[:len(line)-1]) }

func (t *Thread) releaseLines(state translator.State) (lines []Line) {
	c := t.cli
	if c != nil && c.awaitsStart != nil && t.startWaitIsOver(state) {
		c.awaitsStart = nil
	}
	if t.cliState() != HasCLI {
		return nil
	}
	lines, c.outbox = c.outbox, nil
	if !c.awaitsSetup && c.awaitsStart == nil {
		lines, c.heldBack = append(lines, c.heldBack...), nil
	}
	for _, line := range lines {
		t.inputs.noteReach(line.Input, released)
	}
	return lines
}

// Writing reports that the line of an input is about to be written.
func (t *Thread) Writing(input string) { t.inputs.noteReach(input, written) }

// Failed reports an error of the driver's own. It always ends the CLI.
func (t *Thread) Failed(reason string) {
	t.cli.failure = reason
	t.stopCLI()
	if t.waitsOutFailedStart() { // the exit has the reason then, and no turn fails
		t.step.Problem = errors.New(reason)
		t.apply(record.Record{Dir: record.Stderr, Text: reason})
		return
	}
	t.apply(record.Record{Dir: record.Error, Text: reason})
}

func (t *Thread) stopCLI() { t.cli.ending, t.step.Stop = true, true }

// IsEnding reports that the CLI is about to exit, and would never read a line.
func (t *Thread) IsEnding() bool { return t.cli != nil && t.cli.ending }

// PrintedError takes a line of the CLI's standard error.
func (t *Thread) PrintedError(line []byte) {
	t.checkForOldCLI(string(line))
	t.apply(record.Record{Dir: record.Stderr, Text: string(bytes.ToValidUTF8(line, []byte("\uFFFD")))})
}

// Exited reports the end of the CLI after its last line, or of the wait for its slot.
func (t *Thread) Exited(status int) {
	gone, dropsWritten := t.cli, !t.isDurable() && t.inputs.retryIsQueued(written)
	t.cli = nil
	if t.isDurable() {
		if t.windsDown || isSIGTERM(status) && !gone.ending { // a service manager may signal every process at once
			t.noteHostStops()
		}
		t.keepPendingAtExit(gone)
	}
	reason := gone.failure
	for _, e := range t.apply(record.Record{Dir: record.Exit, Status: status}) {
		if exit, ok := e.Body.(*turns.ProcessExited); ok {
			reason = cmp.Or(reason, exit.Reason)
		}
	}
	t.missed.exited(status, t.now)
	if t.isUnborn(gone, t.missed.lost) {
		t.conversation.neverSaved()
	}
	t.missed.awaitsMirror = false
	if t.isDurable() {
		t.lineUpRequeued()
		t.oweCutWork(gone.handOver != nil || t.windsDown && isSIGTERM(status))
	}
	for _, c := range gone.calls {
		c.Err = fmt.Errorf("%w: %s", ErrExited, reason)
	}
	if t.closing && dropsWritten {
		t.CancelRetry() // a retry that is dropped brings its plan back, and this one may have run
	}
}

func (c *cli) mayBeBlamed() bool { return c.hasSlot && !c.isBlameless }

// OwesOutput reports that the CLI has work, and waits neither for the answer to a request nor for a retry of its own.
func (t *Thread) OwesOutput() bool {
	state := t.tr.State()
	waits := len(state.Requests) > 0 || t.cli != nil && t.now.Before(t.cli.retriesAt)
	return (state.Busy || state.Turn != "" || len(state.Pending) > 0) && !waits
}

// BeginClosing says that the driver is about to close the CLI's input for good. A CLI that may still call a hook is
// stopped at once: it would go on without, so tools would run unchecked, and a wake would not be held.
func (t *Thread) BeginClosing() {
	t.closing, t.step.NeedsSnapshot = true, true
	if !t.config.IsStored {
		t.dropDeferredUnless(nil)
	}
	state := t.tr.State()
	mayWork := !state.Settled || state.WakeMayFollow
	mayCallHook := t.hasHooks() && mayWork || !t.config.AllowWakes && state.Gate != translator.GateOpen
	if t.cli == nil {
		return
	}
	if t.isDurable() {
		t.noteHostStops()
	}
	switch {
	case t.isDurable() && !state.Settled:
		t.beginHandOver()
	case mayCallHook || !t.cli.hasSlot:
		t.stopCLI()
	}
}

func (t *Thread) hasHooks() bool { return len(t.config.Setup.Hooks) > 0 }
