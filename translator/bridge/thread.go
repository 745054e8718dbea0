package bridge

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// thread is all that a session decides. It does no I/O and takes no lock: each method leaves
// what is to be done in its effects, for the session to take.
//
// This file has what the host does and what becomes of a process. control.go has the control
// protocol.
type thread struct {
	opts  *Options
	now   func() time.Time
	newID func() string
	setup dialect.Setup
	// invalid is what is wrong with the options.
	invalid error

	tr           *translator.Translator
	player       *record.Player
	conversation conversation
	settings     settings
	inputs       inputs
	requests     map[string]*turns.RequestOpened
	cli          *cli // nil between processes
	// lastChange is when a line last gave an event. Replies to calls give none.
	lastChange time.Time

	effects effects
}

// cli is what the thread knows of the running process.
type cli struct {
	// calls wait for their replies. setup stays after its own.
	calls map[string]*call
	setup *call
	// restoring counts the settings that it has not confirmed yet.
	restoring   int
	permissions sentPermissions
	// awaitsSetup says that all but the answers of hooks and servers wait in unwritten, until the setup has its reply.
	awaitsSetup bool
	unwritten   [][]byte
	// startChecked says that it has shown whether it took the whole setup.
	startChecked bool
	// ending says that it is about to exit, so a prompt had better wait for the next.
	ending bool
	// failure is the bridge's last error with it.
	failure string
}

// effects is what the session has to do, in the order of the fields.
type effects struct {
	// start holds the arguments of a process to start.
	start []string
	steps []step
	lines [][]byte
	// forHost is a call of a hook, a message for a server, or the withdrawal of either.
	forHost dialect.Body
	// problem is for the log, since no caller waits to be told.
	problem error
	// taskStarted says that the process may have a new child.
	taskStarted bool
	stop        bool
}

// step is a record, and the events that it gave. The record's line may be the caller's.
type step struct {
	record record.Record
	events []turns.Event
}

func newThread(opts *Options, now func() time.Time, newID func() string) *thread {
	t := &thread{opts: opts, now: now, newID: newID, tr: opts.Translator, inputs: newInputs(), requests: map[string]*turns.RequestOpened{}}
	if t.tr == nil {
		t.tr = translator.New(translator.Options{})
	}
	t.player = record.NewPlayer(t.tr)
	// A setup outlives the caller's map and buffer.
	t.setup = opts.setup()
	t.setup.Agents, t.setup.Schema = maps.Clone(t.setup.Agents), bytes.Clone(t.setup.Schema)
	var badResume error
	t.conversation, badResume = newConversation(opts.Args, opts.Resume, t.tr.State().SessionID)
	t.settings.commands = map[string]string{}
	if err := cmp.Or(opts.checkSetup(), badResume, t.load(opts.Saved)); err != nil {
		t.invalid = fmt.Errorf("the session's options: %w", err)
	}
	return t
}

func (t *thread) takeEffects() effects {
	taken := t.effects
	t.effects = effects{}
	return taken
}

// submit takes an input that has its id, and the line that encodes it.
func (t *thread) submit(in dialect.Input, line []byte, retryOf string) error {
	if t.inputs.used[in.ID] {
		return fmt.Errorf("%w: the id %q has been used", ErrBadInput, in.ID)
	}
	if err := t.checkSent(line); err != nil {
		return fmt.Errorf("%w: %w", ErrBadInput, err)
	}
	if err := t.ensureRunning(); err != nil {
		return err
	}
	t.inputs.add(in)
	t.write(record.Record{Line: line, RetryOf: retryOf})
	return nil
}

func (t *thread) retry(plan retry.Plan) error {
	in := t.inputs.retryOf(plan)
	in.ID = t.newID()
	line, err := dialect.EncodeInput(in)
	if err != nil {
		return err
	}
	return t.submit(in, line, plan.RetryOf)
}

func (t *thread) answer(requestID string, answer dialect.Answer) error {
	request := t.requests[requestID]
	if request == nil {
		return fmt.Errorf("%w: %q", ErrNoRequest, requestID)
	}
	line, err := dialect.EncodeAnswer(request, answer)
	if err == nil {
		err = t.checkSent(line)
	}
	if err != nil {
		return fmt.Errorf("%w to request %q: %w", ErrBadAnswer, requestID, err)
	}
	grants := answer.Grants(request)
	t.settings.noteGrants(grants)
	if t.cli != nil && t.cli.permissions.holdGrants && len(grants) > 0 {
		t.sendGrants()
	}
	t.write(record.Record{Line: line})
	return nil
}

func (t *thread) ensureRunning() error {
	if t.cli != nil || t.invalid != nil {
		return t.invalid
	}
	t.cli = &cli{calls: map[string]*call{}}
	t.effects.start, t.setup.Resumes = t.conversation.arguments()
	t.apply(record.Record{Dir: record.Start})
	return t.setUpProcess()
}

// failed reports an error of the bridge's own. It always ends the process.
func (t *thread) failed(reason string) {
	t.cli.ending, t.cli.failure, t.effects.stop = true, reason, true
	t.apply(record.Record{Dir: record.Error, Text: reason})
}

func (t *thread) printedError(line []byte) {
	t.apply(record.Record{Dir: record.Stderr, Text: string(bytes.ToValidUTF8(line, []byte("\uFFFD")))})
}

func (t *thread) exited(status int) {
	gone := t.cli
	t.cli = nil
	reason := gone.failure
	for _, e := range t.apply(record.Record{Dir: record.Exit, Status: status}) {
		if exit, ok := e.Body.(*turns.ProcessExited); ok {
			reason = cmp.Or(reason, exit.Reason)
		}
	}
	for _, c := range gone.calls {
		c.err = fmt.Errorf("%w: %s", ErrExited, reason)
	}
}

// owesOutput reports that the CLI has work, and waits for no answer to a request.
func (t *thread) owesOutput() bool {
	state := t.tr.State()
	return (state.Busy || state.Turn != "" || len(state.Pending) > 0) && len(state.Requests) == 0
}

// mayCallHook reports that the CLI may still call a hook. With its input closed it would
// go on without: tools would run unchecked, and a wake would not be held.
func (t *thread) mayCallHook() bool {
	state := t.tr.State()
	mayWork := !state.Settled || state.WakeMayFollow
	return t.opts.hasHooks() && mayWork || t.opts.HoldWakes && state.Gate != translator.GateOpen
}

func (t *thread) checkSent(line []byte) error { return t.tr.CheckSent(line[:len(line)-1]) }

// write reports a line, which ends in a newline, before it is written.
func (t *thread) write(r record.Record) {
	switch {
	case t.cli == nil:
	case t.cli.awaitsSetup && !r.Handled:
		t.cli.unwritten = append(t.cli.unwritten, r.Line)
	default:
		t.effects.lines = append(t.effects.lines, r.Line)
	}
	r.Dir, r.Line = record.In, r.Line[:len(r.Line)-1]
	t.apply(r)
}

// apply is the one way into the translator.
func (t *thread) apply(r record.Record) []turns.Event {
	now := t.now()
	r.At = now.UTC().Truncate(time.Millisecond)
	events := t.player.Apply(r)
	for _, e := range events {
		t.lastChange = now
		t.observe(e)
	}
	t.effects.steps = append(t.effects.steps, step{r, events})
	return events
}

// observe keeps what later calls need from an event.
func (t *thread) observe(e turns.Event) {
	t.conversation.observe(e)
	t.settings.observe(e, t.cli != nil && t.cli.restoring > 0)
	t.inputs.observe(e)
	switch b := e.Body.(type) {
	case *turns.RequestOpened:
		t.requests[b.Request] = copyForAnswer(b)
	case *turns.RequestResolved:
		delete(t.requests, b.Request)
	case *turns.TurnCompleted:
		if t.cli != nil && isNotFound(b) {
			t.cli.ending = true
		}
	case *turns.TaskStarted:
		t.effects.taskStarted = true
	case *turns.DrainSuppressed:
		t.effects.taskStarted = t.effects.taskStarted || b.Kind == turns.DrainTaskStarted
	}
}

// copyForAnswer copies what an answer needs, since the event is its reader's to change.
func copyForAnswer(b *turns.RequestOpened) *turns.RequestOpened {
	request := &turns.RequestOpened{Request: b.Request, Raw: bytes.Clone(b.Raw)}
	if b.Tool != nil {
		request.Tool = &turns.Tool{Name: b.Tool.Name, Input: bytes.Clone(b.Tool.Input)}
	}
	return request
}
