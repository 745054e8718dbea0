package translator

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file maps a snapshot's types to the live state, and refuses what the rest
// of the package could not work with.

func (t *Translator) load(s *savedState) error {
	t.out.seq = s.Seq
	t.state = state{
		turnCount: s.TurnCount, exitSeq: s.ExitSeq, gate: gate(s.Gate), session: session{s.Session},
		wakes: wakes{
			stopped: s.Wakes.Stopped, unheard: s.Wakes.Unheard, offered: s.Wakes.Offered, order: reportOrder(s.Wakes.Order), endedInCycle: s.Wakes.EndedInCycle,
		},
		process: s.Process.load(), cycle: s.Cycle.load(), turn: s.Turn.load(), inputs: s.Inputs.load(),
		items: s.Items.load(), stream: s.Stream.load(), tasks: s.Tasks.load(), requests: loadRequests(s.Requests),
		plan: s.Plan.load(), usage: s.Usage.load(), limits: s.Limits.load(),
	}
	if s.Reopened && t.gate == open && t.turn != nil {
		t.gate = reopened
	}
	saved := len(s.Inputs.Pending) + len(s.Items.Open) + len(s.Tasks.Work) + len(s.Requests)
	if t.inputs.pending.len()+t.items.open.len()+t.tasks.work.len()+t.requests.open.len() != saved {
		return errors.New("a row is repeated")
	}
	return t.validate()
}

func (s savedProcess) load() process {
	return process{
		printsLifecycle: s.Lifecycle, queueing: queueing(s.Queueing), echoes: s.Echoes, marksWakes: s.MarksWakes, restartsTotals: s.RestartsTotals,
		hasUntrackedInput: s.UntrackedInput, unfinished: s.Unfinished, owesStructuredOutput: s.OwesOutput,
	}
}

func (s savedCycle) load() cycle {
	c := cycle{phase: phase(s.Phase), owed: nothingOwed, errorPrinted: s.ErrorSeen, kept: s.Kept, doubt: doubt(s.Doubt), held: s.Held}
	if s.Phase == "" {
		c.phase = idle
	}
	switch {
	case s.Trailing && c.phase == idle:
		c.owed = trailing
	case s.Overlaps && c.phase != idle:
		c.owed = overlapped
	}
	return c
}

func (s *savedTurn) load() *turn {
	if s == nil {
		return nil
	}
	u := &turn{id: s.ID, claim: s.claim(), interruptSent: s.Asked, seen: seen{
		rootMessage: s.Spoke, modelOutput: s.Answered, apiError: s.Error, interruptMark: s.Marker,
		rejection: s.Rejection, checkpoint: s.Checkpoint, silenceExplained: s.Explained, knownDenials: s.Refused,
		sideCall: sideCall(s.SideCall), sideCallError: s.SideCallError, lastText: s.LastText, hookNoticed: s.HookNoticed, fallbackTo: s.FallbackTo,
	}}
	for _, in := range s.Holds {
		u.inputs.add(in.load())
	}
	return u
}

func (s savedInput) load() *input {
	return &input{
		id: s.ID, anonymous: s.Anonymous, kind: inputKind(s.Kind), name: s.Name, priority: knownPriority(dialect.Priority(s.Priority)),
		interrupted: s.Interrupted, cancelRequest: s.CancelRequest, withdrawn: s.Withdrawn,
	}
}

func (s *savedTurn) claim() claim {
	switch {
	case !s.Guess && s.Begun:
		return confirmed
	case !s.Guess:
		return promised
	case !s.Begun:
		return awaited
	case s.ToolReturned:
		return folding
	}
	return guessed
}

func (s savedInputs) load() inputs {
	l := inputs{unnamedCount: s.Unnamed, foldGuessed: s.FoldGuessed}
	for _, in := range s.Pending {
		l.add(in.load())
		if in.Named {
			l.markNamed(in.ID)
		}
		if in.Foldable {
			l.foldableUpTo = l.lastSerial
		}
		if in.Due {
			l.dueUpTo = l.lastSerial
		}
		if in.Skipped {
			l.skippedUpTo = l.lastSerial
		}
		if in.BeforeInterrupt {
			l.interruptedUpTo = l.lastSerial
		}
	}
	return l
}

func (s savedItems) load() items {
	l := items{count: s.Count}
	for _, o := range s.Open {
		l.open.add(&openItem{ref: o.Key, in: scope{o.In.Turn, o.In.Task}, item: o.Item})
	}
	return l
}

func (s savedStream) load() stream {
	loaded := stream{messageID: s.MessageID}
	for _, saved := range s.Blocks {
		b := &block{index: saved.Index, itemID: saved.ItemID, kind: saved.Kind}
		b.text.WriteString(saved.Text)
		loaded.blocks = append(loaded.blocks, b)
	}
	return loaded
}

func (s savedTasks) load() tasks {
	l := tasks{byCall: s.ByCall}
	for _, saved := range s.Work {
		w := &work{
			id: saved.ID, callID: saved.CallID, firstCall: saved.FirstCall, run: saved.Run, earlierReportOwed: saved.EarlierReportOwed,
			standing: foreground, info: saved.Info, failure: saved.Failure,
		}
		switch {
		case saved.Announced:
			w.standing = announced
		case saved.Background:
			w.standing = unannounced
		case saved.Forked:
			w.standing = forkedSkill
		case saved.Hidden:
			w.standing = housekeeping
		}
		l.work.add(w)
	}
	for _, r := range s.Retired {
		l.retired = append(l.retired, retired{id: r.ID, firstCall: r.FirstCall, reportOwed: r.ReportOwed, failed: r.Failed})
	}
	return l
}

func loadRequests(saved []savedRequest) requests {
	var l requests
	for _, r := range saved {
		l.add(&request{id: r.ID, kind: r.Kind, callID: r.CallID})
	}
	return l
}

func (s savedPlan) load() plan {
	p := plan{steps: s.Steps, stepsUnshown: s.StepsUnshown, unshownTodo: s.UnshownTodo}
	for _, call := range s.Calls {
		p.suppressedCalls.add(&suppressedCall{tool: call.Tool, root: call.Root})
	}
	return p
}

func (s savedUsage) load() usage {
	return usage{
		cost: s.Cost, models: s.Models, lastCost: s.LastCost, lastModels: s.LastModels, baseline: baseline(s.Baseline),
		drainCost: s.DrainCost, partial: s.Partial, unreported: s.Unreported,
		contextModel: s.ContextModel, contextUsed: s.ContextUsed, contextWindow: s.ContextWindow,
	}
}

func (s savedLimits) load() limits {
	return limits{windows: s.Windows, reset: s.Reset, rejection: rejection(s.Rejection)}
}

// validate checks what the rest of the package takes for granted.
func (t *Translator) validate() error {
	for _, n := range [...]int64{t.out.seq, t.turnCount, t.items.count, t.inputs.unnamedCount, int64(t.wakes.unheard), int64(t.wakes.offered)} {
		if n < 0 || n > math.MaxInt64/2 {
			return errors.New("a counter is out of range")
		}
	}
	switch {
	case !slices.Contains([]gate{open, reopened, suppressing, reserved}, t.gate):
		return fmt.Errorf("unknown position %.40q of the gate", t.gate)
	case !slices.Contains([]phase{idle, prelude, running, afterTool}, t.cycle.phase):
		return fmt.Errorf("unknown phase %.40q", t.cycle.phase)
	case t.turn != nil && (t.turn.id == "" || t.gate.closed()):
		return errors.New("the open turn has no id, or the gate is closed on it")
	case t.gate == reserved && t.inputs.pending.len() == 0:
		return errors.New("the gate is reserved for no input")
	case t.usage.cost != nil && *t.usage.cost < 0 || t.usage.lastCost < 0 || t.usage.drainCost < 0:
		return errors.New("a cost is negative")
	case t.tasks.work.get("") != nil || t.inputs.pending.get("") != nil:
		return errors.New("a task or an input has no id")
	}
	return errors.Join(t.validateItems(), verbatim(io.Discard).Encode(t.save()))
}

func (s *state) validateItems() error {
	if len(s.stream.blocks) > 0 && s.turn == nil {
		return errors.New("streamed text has no turn")
	}
	for o := range s.items.open.rows() {
		inTurn := s.turn != nil && o.in == s.turnScope()
		inTask := o.in.turn == "" && s.tasks.work.get(o.in.task).isAnnounced()
		if !inTurn && !inTask {
			return fmt.Errorf("item %.40q has no open turn or task", o.item.ID)
		}
		if o.item.Tool == nil && strings.HasPrefix(o.ref, callPrefix) || o.item.Status != turns.StatusRunning {
			return fmt.Errorf("item %.40q is no running call", o.item.ID)
		}
	}
	return nil
}
