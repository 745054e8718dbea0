package thread

import (
	"errors"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// This file says what work is owed after a host has stopped a CLI, or has died, and what the model has to be told of that.

// notRefused sets the CLI right, which words any call that an interrupt has ended as refused by the user.
const notRefused = "The interruption above came from a restart of the host, and not from the user, who has not refused the calls that it ended. " +
	"Make those again, if they are still needed."

// hostStop is what was under way when it became known that the CLI's end is its host's doing.
type hostStop struct {
	agents []string
	// inWake says that the model was reading a report, and had not begun to answer.
	inTurn, inWake bool
	// endedCall says that a call has been interrupted since.
	endedCall bool
}

func (s *hostStop) cutsWork() bool { return s.inTurn || s.inWake || len(s.agents) > 0 }

// noteHostStops comes before the interrupt or the exit that ends the agents.
func (t *Thread) noteHostStops() {
	if t.hostStop != nil {
		return
	}
	state := t.tr.State()
	inWake := state.Busy && state.Turn == "" && len(state.Pending) == 0 && state.Gate == translator.GateOpen
	t.hostStop = &hostStop{agents: t.tr.RunningAgents(), inTurn: state.Turn != "", inWake: inWake}
	t.apply(record.Record{Dir: record.Stop})
}

// observeHandOver takes each event after the planner has.
func (t *Thread) observeHandOver(e turns.Event) {
	if t.cli == nil {
		return
	}
	if t.cli.noteDenial(e); t.hostStop == nil || t.cli.handOver == nil {
		return
	}
	switch b := e.Body.(type) {
	case *turns.ItemCompleted:
		t.hostStop.endedCall = t.hostStop.endedCall || b.Item.Tool != nil && b.Item.Status != turns.StatusCompleted
	case *turns.TurnCompleted:
		if isCut := b.Error != nil && b.Error.Code == turns.CodeHostStopped; isCut && t.hostStop.endedCall && !t.cli.hasUnreadDenial {
			t.missed.addNews(notRefused)
		}
	}
}

// noteDenial keeps track of whether a call that has just ended may really have been refused.
func (c *cli) noteDenial(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.RequestResolved:
		c.hasUnreadDenial = c.hasUnreadDenial || b.Outcome == turns.OutcomeDenied
	case *turns.ItemStarted, *turns.TurnStarted:
		c.hasUnreadDenial = false
	}
}

func (m *missed) addNews(text string) {
	m.lost = append(m.lost, lost{Input: dialect.Input{Text: text}})
}

func (t *Thread) tellOfStoppedAgents(ids []string, because string) {
	for _, id := range ids {
		t.missed.addNews("The background agent " + id + " may not have finished: it was stopped because " + because + ".")
	}
}

// oweCutWork follows the exit. The model has to hear of each agent that was stopped, and of each report that was lost.
// After a deploy the work is not to blame, and has used no attempt.
func (t *Thread) oweCutWork(isDeploy bool) {
	stop := t.hostStop
	if t.hostStop = nil; stop == nil {
		return
	}
	t.tellOfStoppedAgents(stop.agents, "its host restarted")
	if stop.inWake || slices.ContainsFunc(t.missed.lost, func(l lost) bool { return l.ID == "" && !l.IsOld }) {
		t.planner.NoteCutWork(t.stamp())
	}
	if isDeploy && stop.cutsWork() {
		t.planner.Forgive()
	}
}

// WasCut reports that the thread was restored from a moment at which a CLI ran.
func (t *Thread) WasCut() bool {
	state := t.tr.State()
	return t.cut.HasCLI || !state.Settled || state.BackgroundRuns
}

// CloseWhatWasCut ends all that was open in such a thread. In any thread, it drops the deferred inputs that it was not given.
func (t *Thread) CloseWhatWasCut() {
	t.dropDeferredUnless(t.inputs.deferred)
	if !t.WasCut() {
		return
	}
	if t.isDurable() {
		t.noteHostStops()
		t.keepPending(t.cut.MayBlame)
	}
	t.emitUnrecorded(t.tr.Exited(errors.New("its host stopped")))
	if t.isDurable() {
		t.lineUpRequeued()
		t.oweCutWork(false)
	}
	if t.cut.IsUnborn {
		t.conversation.startAfresh()
	}
	t.cut, t.step.NeedsSnapshot = savedCLI{}, true
}
