package thread

import (
	"bytes"
	"cmp"
	"errors"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// The errors that a thread's methods wrap, which package bridge passes on.
var (
	ErrNoRequest = errors.New("no such open request")
	ErrBadAnswer = errors.New("the answer cannot be sent")
	ErrBadInput  = errors.New("the input cannot be sent")
	ErrExited    = errors.New("the CLI did not reply")
	ErrSuspended = errors.New("the session may start nothing now")
	// ErrMissingInput means that a snapshot needs one that [Parts.Inputs] lacks.
	ErrMissingInput = errors.New("the snapshot needs an input that was not given")
)

// Config is what a thread starts from. A field that bridge.Options has too means the same here.
type Config struct {
	Args   []string
	Resume Resume
	// Setup is what each CLI is told first. The thread keeps it.
	Setup dialect.Setup
	// LastPermissionHook names the one that a CLI calls after all others about a request, if there is any.
	LastPermissionHook      string
	AllowWakes, RefuseOther bool
	// IsStored says that each step will be. With a Planner, that makes the thread durable: see handover.go.
	IsStored          bool
	Mirror, Suspended bool

	Parts
	// NewID returns a fresh uuid, and Jitter a number from 0 up to 1. They are the thread's only chance.
	NewID  func() string
	Jitter func() float64
}

// Thread is not safe for concurrent use.
type Thread struct {
	config Config
	now    time.Time

	tr           *translator.Translator
	player       *record.Player
	planner      *retry.Planner // nil without retries
	conversation conversation
	settings     settings
	inputs       ledger
	missed       missed
	wake         wakeWait
	requests     map[string]*turns.RequestOpened
	cli          *cli // nil between processes
	// cut is the CLI that ran at the moment which the thread was restored from.
	cut                savedCLI
	closing, windsDown bool
	// hostStop is set while a CLI is ending because its session is, for whatever reason.
	hostStop     *hostStop
	failedStarts failedStarts
	// lacksMirror says that the CLI is too old to have one.
	lacksMirror  bool
	budgetInArgs turns.Money

	step Step
	// outline is that of the latest step, and deltas counts those since one asked for a snapshot.
	outline outline
	deltas  int
}

// New returns a thread with no CLI. If the configuration is bad it also returns an error, and that
// thread is good only for reading.
func New(config Config) (*Thread, error) {
	t := &Thread{
		config: config, tr: config.Translator, planner: config.Planner, budgetInArgs: budgetIn(config.Args),
		inputs: newLedger(), requests: map[string]*turns.RequestOpened{},
	}
	if t.tr == nil {
		t.tr = translator.New(translator.Options{})
	}
	t.player = record.NewPlayer(t.tr)
	saved, badSaved := decodeSession(config.Saved)
	badInputs := t.fillIn(&saved)
	badResume := t.restore(saved)
	_, badSetup := dialect.SetupCall(config.Setup)
	t.outline = t.outlineOf(t.tr.State())
	return t, cmp.Or(badSetup, badResume, badSaved, badInputs)
}

// Advance sets the time of what follows, and acts on a wait that has run out.
func (t *Thread) Advance(now time.Time) {
	t.now = now
	t.openDecidedRequests()
}

// Act does what has come due: it may write inputs and calls, and start or stop a CLI. Only a driver calls it, before each step.
func (t *Thread) Act() {
	t.goOnWithHandOver()
	t.enforceBudget()
	t.askForCostIfDue()
	t.makeWayForUrgentInput()
	t.sendDeferred()
}

// State returns the translator's.
func (t *Thread) State() translator.State { return t.tr.State() }

// RunningAgents is [translator.Translator.RunningAgents].
func (t *Thread) RunningAgents() []string { return t.tr.RunningAgents() }

// apply is how a record gets into the translator.
func (t *Thread) apply(r record.Record) []turns.Event {
	r.At = t.stamp()
	events := t.player.Apply(r)
	t.emit(Entry{r, events})
	return events
}

// emitUnrecorded is for the events of a restored thread that no record stands for.
func (t *Thread) emitUnrecorded(events []turns.Event) {
	for i := range events {
		events[i].At = t.stamp()
	}
	t.emit(Entry{Events: events})
}

// stamp is the time as a recording keeps it.
func (t *Thread) stamp() time.Time { return t.now.UTC().Truncate(time.Millisecond) }

// emit lets each part of the thread see the events, before their reader can change them.
func (t *Thread) emit(entry Entry) {
	for _, e := range entry.Events {
		t.conversation.observe(e, t.mayHaveSavedMessage())
		t.settings.observe(e, &t.inputs, t.cli != nil && t.cli.restoring > 0)
		t.missed.observe(e, &t.inputs, t.now)
		wasOwed := t.observeForRetry(e)
		t.inputs.observe(e, t.cli == nil, wasOwed)
		t.observe(e)
		t.observeHandOver(e)
		if t.cli != nil && t.isDurable() {
			t.observeSpending(e)
		}
	}
	t.step.Entries = append(t.step.Entries, entry)
}

// observeForRetry reports, at the end of a turn, whether a retry was owed before it.
func (t *Thread) observeForRetry(e turns.Event) (wasOwed bool) {
	end, isEnd := e.Body.(*turns.TurnCompleted)
	switch {
	case t.planner == nil:
	case isEnd:
		wasOwed = t.planner.Owes(t.now)
		t.planner.Observe(e, t.now, t.config.Jitter())
		t.inputs.keepForRetry(end, t.planner.SendsAgain())
	default:
		t.planner.Observe(t.forPlanner(e), t.now, 0)
	}
	return wasOwed
}

func (t *Thread) observe(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.RequestOpened:
		t.requests[b.Request] = copyForAnswer(b)
	case *turns.RequestResolved:
		delete(t.requests, b.Request)
	case *turns.TurnStarted:
		if t.cli != nil && !t.config.Setup.Resumes && t.cli.opensWith == "" {
			t.cli.opensWith = cmp.Or(b.Inputs...)
		}
	case *turns.TurnCompleted:
		if t.cli != nil {
			t.cli.ending, t.cli.retriesAt = t.cli.ending || isNotFound(b), time.Time{}
		}
	case *turns.ProviderError:
		if t.cli != nil && b.WillRetry {
			const longest = 31 * 24 * time.Hour // no limit lasts longer
			t.cli.retriesAt = t.now.Add(time.Duration(min(b.Error.RetryAfterMS, longest.Milliseconds())) * time.Millisecond)
		}
	case *turns.InputAccepted:
		t.wake.hadAgent = len(t.tr.RunningAgents()) > 0
	case *turns.TaskStarted:
		t.step.TaskStarted, t.wake.hadAgent = true, t.wake.hadAgent || isAgent(b.TaskInfo)
	case *turns.DrainSuppressed:
		t.step.TaskStarted = t.step.TaskStarted || b.Kind == turns.DrainTaskStarted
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
