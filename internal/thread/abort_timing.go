package thread

import (
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/translator"
)

// This file writes an abort at a moment at which it does the CLI no harm.

// The longest that an abort waits: for a hook of the host's, whose call it can end safely, or for
// inputs to join a turn; and for anything else. That is more than the CLI gives a project's hook by default.
const (
	ownHookGrace = 1500 * time.Millisecond
	startGrace   = time.Minute
)

// abortRisk is what an abort does to a CLI whose call of the host's prompt hook has no answer yet.
type abortRisk int

const (
	mayExit abortRisk = iota // it has not shown which kind it is
	survives
	exits
)

func (t *Thread) noteAbortRisk(exitsAtAbort bool) {
	t.cli.abortRisk = survives
	if exitsAtAbort {
		t.cli.abortRisk = exits
	}
}

// writeAbort calls write, for one line. An older CLI takes an abort badly while it calls its prompt hooks: it exits
// if one is the host's, and passes over a project's, which may be a guard. So that line waits until a cycle which is about to
// begin has done so. Another may have begun by the time it is read, so it also takes the host's hook off.
func (t *Thread) writeAbort(write func()) {
	t.waitIfInputsJoin()
	if t.cli == nil || t.cli.abortRisk == survives {
		write()
		return
	}
	state := t.tr.State()
	cycleBegins := !state.Busy && (state.Turn != "" || len(state.Pending) > 0)
	if t.cli.abortRisk == exits && cycleBegins && t.cli.awaitsStart == nil {
		t.cli.awaitsStart = &startWait{pending: state.Pending, since: t.now}
	}
	mayCallHook := cycleBegins || len(state.Pending) > 0 || state.WakeMayFollow
	if !t.config.Setup.HasPromptHook() || !mayCallHook {
		write()
		return
	}
	before, after := t.config.Setup.AroundAbort()
	queue := t.cli.queue(false)
	first := len(*queue)
	t.sendOwn(&Call{request: before})
	write()
	t.sendOwn(&Call{request: after})
	*queue = append((*queue)[:first], inOneWrite((*queue)[first:]))
}

// noteJoining takes the text of a prompt hook's call. In mid-cycle that is for an input which is about to join.
func (t *Thread) noteJoining(prompt string) {
	state := t.tr.State()
	i := slices.IndexFunc(state.Pending, func(id string) bool {
		a := t.inputs.open[id]
		return a != nil && strings.Contains(prompt, a.Text)
	})
	t.cli.joining = t.stillQueued(t.cli.joining)
	if !state.Busy {
		t.cli.joining = nil
	} else if i >= 0 && !slices.Contains(t.cli.joining, state.Pending[i]) {
		t.cli.joining = append(t.cli.joining, state.Pending[i])
	}
}

// waitIfInputsJoin holds an abort back while an input is past its hooks, and the CLI is still at the next one's. It
// would leave the first both in the conversation and in the queue, so the model would hear that twice.
func (t *Thread) waitIfInputsJoin() {
	if t.cli == nil || t.cli.awaitsStart != nil {
		return
	}
	joining := t.stillQueued(t.cli.joining)
	if len(joining) > 1 || len(joining) == 1 && len(t.cli.promptHooks) == 0 {
		t.cli.awaitsStart = &startWait{pending: joining, since: t.now, toJoin: true}
	}
}

func (t *Thread) stillQueued(ids []string) []string {
	if len(ids) == 0 {
		return nil
	}
	pending := t.tr.State().Pending
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !slices.Contains(pending, id) || t.tr.HasStarted(id) })
}

// inOneWrite names no input, since only a retry's is followed to its writing, and no retry is for "now".
func inOneWrite(lines []Line) (one Line) {
	for _, line := range lines {
		one.Bytes = append(one.Bytes, line.Bytes...)
	}
	return one
}

// startWait is an abort's wait for the cycle of the open turn, or of one of some pending inputs.
type startWait struct {
	pending []string
	// toJoin says that it waits instead for those to join the cycle that runs.
	toJoin bool
	since  time.Time
}

func (t *Thread) startWaitIsOver(state translator.State) bool {
	inputs := t.cli.awaitsStart.pending
	switch {
	case !t.now.Before(t.abortDeadline()):
		return true
	case t.cli.awaitsStart.toJoin:
		return len(t.stillQueued(inputs)) == 0 || !state.Busy
	}
	stillPending := slices.ContainsFunc(inputs, func(id string) bool { return slices.Contains(state.Pending, id) })
	return state.Busy || state.Turn == "" && !stillPending
}

func (t *Thread) abortDeadline() time.Time {
	switch {
	case t.cli == nil || t.cli.awaitsStart == nil:
		return time.Time{}
	case len(t.cli.promptHooks) > 0 || t.cli.awaitsStart.toJoin:
		return t.cli.awaitsStart.since.Add(ownHookGrace)
	}
	return t.cli.awaitsStart.since.Add(startGrace)
}
