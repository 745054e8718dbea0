package chat

import (
	"cmp"
	"math"
	"slices"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// reply is an assistant's message: a turn, or the stretch of one between the prompts that joined it.
type reply struct {
	id      string
	turn    *view.Turn
	prompts []*view.Prompt
	// It has the turn's own entries from one event to before another, with all that those hold.
	from, to int64
}

const openEnd = math.MaxInt64

func repliesOf(name string, thread *view.Thread) (replies []reply) {
	for _, turn := range thread.Turns {
		replies = append(replies, repliesIn(name, turn)...)
	}
	return replies
}

func repliesIn(name string, turn *view.Turn) []reply {
	replies := []reply{{id: name + "-" + turn.ID, turn: turn, prompts: turn.Prompts, from: turn.Seq, to: openEnd}}
	for _, entry := range turn.Entries {
		if entry.Kind == view.KindPrompt {
			replies[len(replies)-1].to = entry.Seq
			replies = append(replies, reply{id: name + "-" + turn.ID + "-" + entry.ID, turn: turn, prompts: []*view.Prompt{entry.Prompt}, from: entry.Seq, to: openEnd})
		}
	}
	return replies
}

func isUsers(prompt *view.Prompt) bool { return prompt.RetryOf == "" }

func (r reply) followsUser() bool { return slices.ContainsFunc(r.prompts, isUsers) }

// HasUserMessage reports that a view reaches back to one.
func HasUserMessage(thread *view.Thread) bool {
	return slices.ContainsFunc(repliesOf("", thread), reply.followsUser)
}

// IsBlocked reports that the open turn can take up no prompt until a request has its answer.
func IsBlocked(thread *view.Thread) bool {
	return thread.OpenTurn() != nil && slices.ContainsFunc(thread.Requests, func(r *view.Request) bool { return r.Tool != nil && r.TaskID == "" })
}

func (r reply) isOpen() bool { return r.to == openEnd && r.turn.End == nil }

// failure is nil unless the turn has failed in this reply.
func (r reply) failure() *turns.Error {
	if r.to != openEnd || r.turn.End == nil {
		return nil
	}
	return r.turn.End.Error
}

// entries returns them in the order in which they began, which is that of a stream.
func (r reply) entries() (all []*view.Entry) {
	all = slices.DeleteFunc(slices.Concat(r.turn.Entries, r.turn.After, r.turn.Drain), func(e *view.Entry) bool { return e.Seq < r.from || e.Seq >= r.to })
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Entries...)
	}
	slices.SortFunc(all, func(a, b *view.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return all
}

func (r reply) metadata() *Metadata {
	m := &Metadata{Turn: r.turn.ID, Status: r.turn.Status, Cause: "prompt"}
	switch {
	case len(r.prompts) == 0:
		m.Cause = "wake"
	case !r.followsUser():
		m.Cause = "retry"
	}
	if r.to != openEnd {
		m.Status = turns.StatusCompleted
	} else if end := r.turn.End; end != nil {
		m.Cost, m.Usage = end.Cost, end.Usage
	}
	return m
}

// requestToAsk returns the one that a thread's last reply is to stop at, or nil.
//
// It asks one at a time, since a client sends no answer until it has all. It lets a text end first, which a
// client could not go on with. A request that was left open before the turn began lets the turn answer, unless
// that has a call open, which may be waiting for the one who asks.
func (r reply) requestToAsk(thread *view.Thread) *view.Request {
	i := slices.IndexFunc(thread.Requests, func(asked *view.Request) bool {
		return asked.Tool != nil && (asked.Seq > r.turn.Seq || r.turn.End != nil || slices.ContainsFunc(r.turn.Entries, isOpenCall))
	})
	if i < 0 || slices.ContainsFunc(r.turn.Entries, func(e *view.Entry) bool { return isText(e) && e.IsRunning() }) {
		return nil
	}
	return thread.Requests[i]
}

func isOpenCall(e *view.Entry) bool { return e.Kind == view.KindCall && e.IsRunning() }
