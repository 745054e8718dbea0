package page

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// failure is a row of the list at the top of the page.
type failure struct {
	Anchor string
	Tone   text.Tone
	// Name is the link's text. About says what the work was, and Reason what it ended on.
	Name, Verdict, About, Reason string
}

// failures is that list. The rows in More are folded.
type failures struct {
	First, More []failure
}

// findFailures anchors each node that it lists. Interruptions come last, since a person mostly meant those.
func findFailures(root *node, names anchors) failures {
	const unfolded = 12
	var failed, interrupted []failure
	for n := range root.all() {
		row, isListed := failureOf(n)
		if !isListed {
			continue
		}
		if n.Anchor == "" {
			n.Anchor = names.next("failure")
		}
		if row.Anchor = n.Anchor; row.Tone == text.Bad {
			failed = append(failed, row)
		} else {
			interrupted = append(interrupted, row)
		}
	}
	all := slices.Concat(failed, interrupted)
	cut := min(unfolded, len(all))
	return failures{First: all[:cut], More: all[cut:]}
}

// failureOf passes over a call that merely returned an error, which the model has read and dealt with.
func failureOf(n *node) (row failure, isListed bool) {
	switch e := n.Entry; {
	case n.Turn != nil:
		return turnFailure(n.Turn)
	case e == nil:
	case e.Task != nil:
		return taskFailure(e, e.Task.TaskInfo)
	case e.Item != nil && e.Item.Error != nil && e.Launched == "" && n.Shape == "call":
		return failure{Tone: text.Bad, Name: n.Call.Tool.Name, Verdict: "failed", About: n.Call.Tool.Description, Reason: show.ErrorText(e.Item.Error)}, true
	case e.Event != nil:
		return eventFailure(e)
	}
	return failure{}, false
}

func turnFailure(t *view.Turn) (row failure, isListed bool) {
	row = failure{Tone: show.ToneOf(t.Status), Name: cmp.Or(t.ID, "turn"), Verdict: show.Verdict(t), About: show.Prompts(t)}
	if t.End != nil && t.End.Error != nil {
		row.Reason = t.End.Error.Message
	}
	return row, t.Status == turns.StatusFailed || t.Status == turns.StatusInterrupted
}

func taskFailure(e *view.Entry, task turns.TaskInfo) (row failure, isListed bool) {
	row = failure{Tone: text.Bad, Name: show.TaskName(e), Verdict: "failed", About: task.Description, Reason: cmp.Or(show.ErrorText(task.Error), task.Summary)}
	return row, task.Status == turns.StatusFailed
}

func eventFailure(e *view.Entry) (row failure, isListed bool) {
	switch b := e.Event.Body.(type) {
	case *turns.TaskCompleted:
		if e.TaskNumber == 0 { // any other is listed where it began
			return taskFailure(e, b.TaskInfo)
		}
	case *turns.Notice:
		row = failure{Tone: text.Bad, Name: text.Words(b.Kind), Reason: cmp.Or(show.ErrorText(b.Error), b.Text)}
		return row, b.Kind == turns.NoticeLateFailure || b.Kind == turns.NoticeTaskEnded && b.Error != nil
	}
	return failure{}, false
}
