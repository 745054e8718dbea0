package fuzz

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

// monitor drives a translator, and after each call checks all that must hold for
// any sequence of calls. What it knows, it knows from the events.
type monitor struct {
	tr      *translator.Translator
	checker turns.Checker
	events  []turns.Event

	gate          translator.Gate
	reopened      bool // the open turn began while the gate was closed
	turn          string
	inputs        []string // of the open turn
	pending       []string
	items, others int // how many are open; others are tasks and requests
	cost          turns.Money
	// reached counts the states that matter, if it is not nil.
	reached map[string]int
}

func newMonitor() *monitor {
	return &monitor{tr: translator.New(translator.Options{}), gate: translator.GateOpen}
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// play runs a whole script through a new monitor.
func play(t failer, script []call) *monitor {
	t.Helper()
	m := newMonitor()
	m.run(t, script...)
	return m
}

func (m *monitor) run(t failer, script ...call) {
	t.Helper()
	for i, c := range script {
		if err := m.step(c); err != nil {
			t.Fatalf("call %d (%v): %v", i, c, err)
		}
	}
}

func (m *monitor) step(c call) error {
	before := m.gate
	busy := m.reached != nil && m.tr.State().Busy
	events := c.apply(m.tr)
	for _, e := range events {
		if err := m.observe(e); err != nil {
			return err
		}
	}
	started := has(events, turns.TypeTurnStarted)
	if started && busy && before != translator.GateOpen {
		m.reach("a fold into a suppressed wake")
	}
	if started && (c.child || slices.Contains([]class{taskStart, taskReport, retryLine, limitLine, requestLine}, c.class)) {
		return fmt.Errorf("a %s, which is no root output, started a turn", c.class)
	}
	if before != translator.GateOpen && !started {
		if err := checkDrain(c, before, events); err != nil {
			return err
		}
	}
	if c.class == bridgeError && before != translator.GateOpen && started {
		return fmt.Errorf("a bridge error started a turn while the gate was %s", before)
	}
	return m.checkState(c)
}

func (m *monitor) reach(state string) {
	if m.reached != nil {
		m.reached[state]++
	}
}

func (m *monitor) observe(e turns.Event) error {
	m.events = append(m.events, e)
	if err := m.checker.Check(e); err != nil {
		return err
	}
	settle := func(ids ...string) {
		m.pending = slices.DeleteFunc(m.pending, func(id string) bool { return slices.Contains(ids, id) })
	}
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		if m.pending = append(m.pending, b.Input); m.gate == translator.GateSuppressing {
			m.gate = translator.GateReserved
			m.reach("the flag is cleared by an input")
		}
	case *turns.InputDropped:
		if settle(b.Input); m.gate == translator.GateReserved && len(m.pending) == 0 {
			m.gate = translator.GateSuppressing
			m.reach("the flag is set again by a drop")
		}
	case *turns.InputJoined:
		settle(b.Input)
		m.inputs = append(m.inputs, b.Input)
		m.reach("an input joins a turn")
	case *turns.TurnStarted:
		// The guarantee, in case the checker were wrong.
		if m.gate != translator.GateOpen && len(b.Inputs) == 0 {
			return fmt.Errorf("phantom turn %s", e.Turn)
		}
		if m.gate == translator.GateSuppressing {
			m.reach("the flag is cleared by a turn")
		}
		m.reach("a turn by " + string(b.Initiator))
		settle(b.Inputs...)
		m.reopened = m.gate != translator.GateOpen
		m.gate, m.turn, m.inputs = translator.GateOpen, e.Turn, slices.Clone(b.Inputs)
	case *turns.TurnCompleted:
		if b.Status != turns.StatusCompleted || b.Local && m.reopened {
			m.gate = translator.GateSuppressing
		}
		if b.Local && m.reopened {
			m.reach("a local turn closes the gate again")
		}
		if m.pending = append(m.pending, b.Requeued...); len(b.Requeued) > 0 && b.Status != turns.StatusInterrupted {
			return fmt.Errorf("a turn that puts its inputs back is %s", b.Status)
		}
		m.turn, m.inputs, m.reopened = "", nil, false
		if b.Local && b.Status != turns.StatusCompleted {
			return fmt.Errorf("a local turn is %s", b.Status)
		}
		if (b.Error != nil) != (b.Status == turns.StatusFailed) {
			return fmt.Errorf("a turn is %s with error %v", b.Status, b.Error)
		}
	default:
		return m.count(e)
	}
	return nil
}

func (m *monitor) count(e turns.Event) error {
	switch b := e.Body.(type) {
	case *turns.ItemStarted, *turns.TaskStarted:
		if m.gate != translator.GateOpen {
			return fmt.Errorf("%s while the gate is %s", e.Type(), m.gate)
		}
	case *turns.DrainSuppressed:
		m.reach("drain while " + string(m.gate))
	case *turns.UsageUpdated:
		if b.TotalCost != nil {
			if *b.TotalCost < m.cost {
				return fmt.Errorf("the total cost fell from %v to %v", m.cost, b.TotalCost)
			}
			if b.DrainCost > *b.TotalCost {
				return fmt.Errorf("drain cost %v of %v", b.DrainCost, b.TotalCost)
			}
			m.cost = *b.TotalCost
		}
	}
	switch e.Type() {
	case turns.TypeItemStarted:
		m.items++
	case turns.TypeItemCompleted:
		m.items--
	case turns.TypeTaskStarted, turns.TypeRequestOpened:
		m.others++
	case turns.TypeTaskCompleted, turns.TypeRequestResolved:
		m.others--
	}
	return nil
}

func has(events []turns.Event, types ...turns.Type) bool {
	return slices.ContainsFunc(events, func(e turns.Event) bool { return slices.Contains(types, e.Type()) })
}

// checkDrain is the table of what each arrival gives while the gate is closed.
func checkDrain(c call, gate translator.Gate, events []turns.Event) error {
	drained := has(events, turns.TypeDrainSuppressed)
	var ok bool
	switch c.class {
	case message:
		ok = drained
	case toolResult:
		ok = drained || has(events, turns.TypeItemCompleted)
	case streamEvent:
		// It may begin a cycle, at which a task whose report never came is closed.
		ok = !slices.ContainsFunc(events, func(e turns.Event) bool {
			drain, _ := e.Body.(*turns.DrainSuppressed)
			return e.Turn != "" || drain != nil && drain.Kind != turns.DrainTaskEnded
		})
	case taskReport:
		ok = drained || has(events, turns.TypeTaskCompleted)
	case taskStart:
		ok = drained || len(events) == 0 // the start of a task that is open already
	case resultLine:
		ok = drained && has(events, turns.TypeUsageUpdated)
	case bridgeError:
		ok = len(events) == 1 && drained == (gate == translator.GateSuppressing) && (drained || has(events, turns.TypeProviderError))
	case retryLine:
		ok = has(events, turns.TypeProviderError)
	case limitLine:
		ok = has(events, turns.TypeLimitsUpdated)
	case requestLine:
		ok = has(events, turns.TypeRequestOpened, turns.TypeDiagnostic)
	default:
		ok = true
	}
	if !ok {
		return fmt.Errorf("while %s, a %s gave %q", gate, c.class, typesOf(events))
	}
	return nil
}

func typesOf(events []turns.Event) []turns.Type {
	var types []turns.Type
	for _, e := range events {
		types = append(types, e.Type())
	}
	return types
}

func (m *monitor) checkState(c call) error {
	s := m.tr.State()
	if s.Gate != m.gate || s.SuppressUnacceptedTurnStart != (m.gate == translator.GateSuppressing) ||
		s.Turn != m.turn || !sameInputs(s, m.pending) {
		return fmt.Errorf("the state is %+v, but the events say gate %s, turn %q and pending %q", s, m.gate, m.turn, m.pending)
	}
	if s.Settled && (s.Busy || s.Turn != "" || len(s.Pending)+len(s.Requests) > 0) || c.class == exitCall && (!s.Settled || s.WakeMayFollow) {
		return fmt.Errorf("the state is %+v after a %s", s, c.class)
	}
	if c.class == exitCall && (s.Busy || s.Turn != "" || len(s.Pending)+len(s.Tasks)+len(s.Requests)+m.items+m.others > 0) {
		return fmt.Errorf("after an exit the state is %+v, with %d items, tasks and requests open", s, m.items+m.others)
	}
	return nil
}

// sameInputs allows for a deferred input, which takes its place among the others when it is written.
func sameInputs(s translator.State, pending []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(slices.Concat(s.Pending, s.Deferred))), slices.Sorted(slices.Values(pending)))
}

// outcome is a turn as its user sees it.
type outcome struct {
	Inputs   []string
	Status   turns.Status
	Category turns.Category
	Local    bool
	Requeued []string
	Says     []string
}

func outcomes(events []turns.Event) (all []outcome, dropped []string) {
	var says []string
	for _, e := range events {
		switch b := e.Body.(type) {
		case *turns.ItemCompleted:
			if b.Item.Kind == turns.KindMessage && b.Item.Status == turns.StatusCompleted && e.Turn != "" && b.Item.Parent == "" {
				says = append(says, b.Item.Text)
			}
		case *turns.TurnCompleted:
			// A turn with no input cannot follow a failure, so there the mark decides nothing.
			o := outcome{Inputs: b.Inputs, Status: b.Status, Local: b.Local && len(b.Inputs) > 0, Requeued: b.Requeued, Says: says}
			if b.Error != nil {
				o.Category = b.Error.Category
			}
			all, says = append(all, o), nil
		case *turns.InputDropped:
			dropped = append(dropped, b.Input)
		}
	}
	return all, dropped
}
