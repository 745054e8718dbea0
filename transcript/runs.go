package transcript

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// runs finds where one process ends and another begins in plain output, which does not say,
// and puts an exit there. Each process counts its cost by itself, and has its own tasks.
//
// There are four signs. A resumed CLI reports an agent that it found unfinished. A session id
// changes though nothing was cleared. A cycle starts while the last one is in mid-work. Or a CLI
// that counts from zero after a resume gives totals that cannot have gone on from the last ones.
type runs struct {
	next func(*entry) error
	// complete says that the input is a file, so that looking ahead keeps nobody waiting.
	complete bool

	session string // empty after a reset, which changes it
	// tokens is the last running total of a CLI that counts from zero after a resume.
	tokens         int64
	restartsTotals bool
	work           work
	// hadAgent says that an agent has run since the last result. That can hold a result back,
	// so a missing one proves nothing.
	hadAgent bool
	agents   []string // those that run

	held     backlog
	question question
	// ahead is the work after the held lines. mainAgentEnd counts those up to the main agent's last.
	ahead        work
	mainAgentEnd int
}

// question is what the held lines wait to know.
type question int

const (
	// wasItClear is for a new session id. Older CLIs print no reset for /clear.
	wasItClear question = iota
	wasItKilled
	didTotalsRestart
)

func (r *runs) add(e *entry) error {
	if task, ok := e.message.Body.(*dialect.Task); ok && task.Orphaned && slices.Contains(r.agents, task.ID) {
		if err := r.release(false); err != nil {
			return err
		}
		if err := r.endRun(); err != nil {
			return err
		}
		r.session = ""
	}
	if r.question == didTotalsRestart && !r.held.isEmpty() && r.ahead.isUnfinished() && roleOf(e).role == initLine {
		if err := r.passKilledCycle(); err != nil {
			return err
		}
	}
	if r.held.isEmpty() {
		if !r.raisesQuestion(e) {
			return r.pass(e)
		}
		r.ahead = idle
	}
	r.held.hold(e)
	if next, moved := r.ahead.after(&e.message); moved {
		r.ahead, r.mainAgentEnd = next, len(r.held.entries)
	}
	if isNewRun, known := r.answer(e); known || r.held.isFull() {
		return r.release(isNewRun && known)
	}
	return nil
}

// passKilledCycle lets go of a held cycle that will have no result. What follows its last
// line may be the next process's, and is asked about again.
func (r *runs) passKilledCycle() error {
	rest := r.held.entries[r.mainAgentEnd:]
	r.held.entries = r.held.entries[:r.mainAgentEnd]
	if err := r.release(false); err != nil {
		return err
	}
	return (&backlog{entries: rest}).release(r.add)
}

// raisesQuestion looks at the lines that can be the first of a process.
func (r *runs) raisesQuestion(e *entry) bool {
	switch b := e.message.Body.(type) {
	case *dialect.Lifecycle:
		if b.Stage != dialect.Queued {
			return false
		}
	case *dialect.Session:
		if !b.Init {
			return false
		}
	case *dialect.Compaction: // a /compact starts before its init
		if b.Stage != dialect.Started || r.work != idle {
			return false
		}
	default:
		return false
	}
	before := r.session
	r.session = cmp.Or(sessionOf(e), before)
	switch {
	case before != "" && before != r.session:
		r.question = wasItClear
	case r.work == inCall && r.complete, !r.hadAgent && r.work.isUnfinished():
		r.question = wasItKilled
	case r.complete && r.restartsTotals && r.tokens > 0:
		r.question = didTotalsRestart
	default:
		return false
	}
	return true
}

func (r *runs) answer(e *entry) (isNewRun, known bool) {
	if e.message.Child() {
		return false, false
	}
	if r.question == wasItKilled {
		_, moved := r.work.after(&e.message)
		return roleOf(e).role == initLine, moved
	}
	switch b := e.message.Body.(type) {
	case *dialect.Reset:
		return false, true
	case *dialect.Notice:
		tookPrompt := r.question == wasItClear && b.Kind == turns.NoticeHookBlocked
		return tookPrompt, tookPrompt
	case *dialect.StreamStart:
		return r.question == wasItClear, r.question == wasItClear
	case *dialect.Assistant:
		calledModel := r.question == wasItClear && (!b.Synthetic || b.Failure != nil)
		return calledModel, calledModel
	case *dialect.Result:
		if r.question == wasItClear {
			return !b.Unstarted || b.Failure != nil, true
		}
		return b.Usage != nil && total(b.Models)-r.tokens < b.Usage.Total(), total(b.Models) > 0
	}
	return false, false
}

// release passes the held lines on, which may be the first of a new run.
func (r *runs) release(isNewRun bool) error {
	if isNewRun {
		if err := r.endRun(); err != nil {
			return err
		}
	}
	return r.held.release(r.pass)
}

func (r *runs) endRun() error {
	r.work, r.hadAgent, r.agents, r.tokens = idle, false, nil, 0
	return r.next(&entry{Record: record.Record{Dir: record.Exit}})
}

// end takes a new session that never got as far as a result for a new run.
func (r *runs) end() error { return r.release(!r.held.isEmpty() && r.question == wasItClear) }

func (r *runs) pass(e *entry) error {
	r.work, _ = r.work.after(&e.message)
	switch b := e.message.Body.(type) {
	case *dialect.Reset:
		r.session, r.tokens = "", 0
	case *dialect.Session:
		if b.Init {
			r.session, r.restartsTotals = cmp.Or(b.SessionID, r.session), b.RestartsTotals
		}
	case *dialect.Task:
		r.followTask(b)
	case *dialect.Result:
		r.tokens, r.hadAgent = cmp.Or(total(b.Models), r.tokens), len(r.agents) > 0
	}
	return r.next(e)
}

func (r *runs) followTask(task *dialect.Task) {
	const maxAgents = 256
	switch {
	case task.Stage == dialect.Reported:
		r.agents = slices.DeleteFunc(r.agents, func(id string) bool { return id == task.ID })
	case task.Stage == dialect.Started && task.Info.Kind != "command":
		r.hadAgent, r.agents = true, append(r.agents[max(0, len(r.agents)+1-maxAgents):], task.ID)
	}
}

func total(models map[string]turns.Usage) (tokens int64) {
	for _, used := range models {
		tokens += used.Total()
	}
	return tokens
}
