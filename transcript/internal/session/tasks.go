package session

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// report is a notification about a task.
type report struct {
	id, call, status, summary, outputFile string
	usage                                 agentUsage
	key                                   recent.Key // of its whole text
	at                                    time.Time
}

type agentUsage struct{ tokens, calls, milliseconds int64 }

// endsTask is false for an event of a task that goes on.
func (r report) endsTask() bool {
	return r.id != "" && !strings.HasPrefix(r.id, orphanMark) && slices.Contains([]string{"completed", "failed", "killed", "stopped"}, r.status)
}

// oldTags gives the notifications of old CLIs the present tag.
var oldTags = strings.NewReplacer("<bash-notification>", "<task-notification>", "<agent-notification>", "<task-notification>")

// reportsIn returns at least one report, which may say nothing.
func reportsIn(text string) []report {
	parts := strings.Split(oldTags.Replace(text), "<task-notification>")
	var reports []report
	for _, one := range parts[min(1, len(parts)-1):] {
		r := report{
			id: cmp.Or(tag(one, "task-id"), tag(one, "shell-id"), tag(one, "agent-id")), call: tag(one, "tool-use-id"),
			status: tag(one, "status"), summary: tag(one, "summary"), outputFile: tag(one, "output-file"),
		}
		r.usage = usageIn(one)
		if r.status != "failed" { // then the summary has the cause, and the result is only how far the agent got
			r.summary = cmp.Or(tag(one, "result"), r.summary)
		}
		r.key = recent.KeyOf(r.id, r.call, r.status, r.summary)
		reports = append(reports, r)
		for _, id := range furtherTasks(one) {
			r.id, r.key = id, recent.KeyOf(id, r.call, r.status, r.summary)
			reports = append(reports, r)
		}
	}
	return reports
}

// usageIn gives zero for a command's report.
func usageIn(report string) agentUsage {
	usage := report[max(0, strings.LastIndex(report, "<usage>")):]
	count := func(name string) int64 {
		n, _ := strconv.ParseInt(tag(usage, name), 10, 64)
		return n
	}
	return agentUsage{cmp.Or(count("total_tokens"), count("subagent_tokens")), count("tool_uses"), count("duration_ms")}
}

// orphanMark begins the ids that are no task's, in a report on all that an earlier process has left.
const orphanMark = "__orphan_summary"

// furtherTasks returns the ids that directly follow a report's first. One in its result is only quoted.
func furtherTasks(report string) (ids []string) {
	_, rest, _ := strings.Cut(report, "</task-id>")
	for {
		next, found := strings.CutPrefix(strings.TrimSpace(rest), "<task-id>")
		if !found {
			return ids
		}
		var id string
		id, rest, _ = strings.Cut(next, "</task-id>")
		ids = append(ids, id)
	}
}

// tasks is the ledger of background work.
type tasks struct {
	known recent.Map[task]
	// running has the ids of those that run.
	running []string
	// queued has the reports that the queue has shown, until the main agent's rows reach their time.
	queued []report
	// written has those of them that have ended a task, until a row repeats them.
	written recent.Set
}

type task struct {
	isCommand   bool
	description string
}

func (l *tasks) get(id string) task {
	t, _ := l.known.Get(recent.KeyOf(id))
	return t
}

func (l *tasks) start(id string, t task) {
	l.stop(id)
	l.known.Put(recent.KeyOf(id), t)
	l.running = append(l.running[max(0, len(l.running)+1-maxQueued):], strings.Clone(id))
}

func (l *tasks) isRunning(id string) bool { return slices.Contains(l.running, id) }

func (l *tasks) stop(id string) {
	l.running = slices.DeleteFunc(l.running, func(other string) bool { return other == id })
}

// withUnnamed adds a report for each task that a report on an earlier process stands for, and has no room to name. Such a report has
// the id "__orphan_summary__:shell", or another kind, and "__orphan_summary_live__:ID" for each task that it is not about.
func (l *tasks) withUnnamed(reports []report) []report {
	i := slices.IndexFunc(reports, func(r report) bool { return strings.HasPrefix(r.id, orphanMark+"__:") })
	if i < 0 {
		return reports
	}
	unnamed, ofCommands, named := reports[i], reports[i].id == orphanMark+"__:shell", map[string]bool{}
	for _, r := range reports {
		named[strings.TrimPrefix(r.id, orphanMark+"_live__:")] = true
	}
	for _, id := range l.running {
		if !named[id] && l.get(id).isCommand == ofCommands {
			unnamed.id = id
			reports = append(reports, unnamed)
		}
	}
	return reports
}

func (l *tasks) queue(at time.Time, reports []report) {
	for _, r := range reports {
		if r.endsTask() && len(l.queued) < maxQueued {
			r.at, r.summary = at, strings.Clone(r.summary)
			l.queued = append(l.queued, r)
		}
	}
}

func (l *tasks) takeQueued() report {
	r := l.queued[0]
	l.queued = slices.Delete(l.queued, 0, 1)
	return r
}

// wasWritten is for a report in a row. It reports true once for each that the queue had first.
func (l *tasks) wasWritten(r report) bool {
	written := l.written.Has(r.key)
	l.written.Delete(r.key)
	return written
}
