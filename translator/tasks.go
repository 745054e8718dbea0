package translator

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// maxRetired bounds the memory of work that has ended. It only has to last
// until a late report on the work, or until its agent is resumed.
const maxRetired = 64

// tasks is the ledger of all the work that the CLI has started. Work is
// announced as a task only once it is known to run in the background.
type tasks struct {
	Work table[work] `json:"work"`
	// ByCall finds work by the calls that its lines name as their parent.
	ByCall  map[string]string `json:"by_call,omitempty"`
	Retired []retired         `json:"retired,omitempty"`
}

type work struct {
	ID     string `json:"id"`
	CallID string `json:"call_id,omitempty"`
	// FirstCall launched an agent that CallID resumed. Its lines still name it.
	FirstCall  string         `json:"first_call,omitempty"`
	Background bool           `json:"background,omitempty"`
	Announced  bool           `json:"announced,omitempty"`
	Info       turns.TaskInfo `json:"info"`
	Failure    *turns.Error   `json:"failure,omitempty"`
}

type retired struct {
	ID        string `json:"id"`
	FirstCall string `json:"first_call,omitempty"`
}

func (w work) key() string { return w.ID }

func (w work) ended() bool { return w.Info.Status != turns.StatusRunning }

func (l *tasks) add(w *work) {
	w.FirstCall = w.CallID
	if i := l.retiredAt(w.ID); i >= 0 {
		w.FirstCall = l.Retired[i].FirstCall
		l.Retired = slices.Delete(l.Retired, i, i+1)
	}
	l.Work.add(w)
	if l.ByCall == nil {
		l.ByCall = map[string]string{}
	}
	l.ByCall[w.CallID], l.ByCall[w.FirstCall] = w.ID, w.ID
	delete(l.ByCall, "")
}

func (l *tasks) retire(w *work) {
	l.Work.remove(w.ID)
	delete(l.ByCall, w.CallID)
	delete(l.ByCall, w.FirstCall)
	l.Retired = append(l.Retired, retired{w.ID, w.FirstCall})
	l.Retired = slices.Delete(l.Retired, 0, max(0, len(l.Retired)-maxRetired))
}

func (l *tasks) retiredAt(id string) int {
	return slices.IndexFunc(l.Retired, func(r retired) bool { return r.ID == id })
}

func (l *tasks) ofCall(id string) *work { return l.Work.get(l.ByCall[id]) }

// of finds the work that printed a line.
func (l *tasks) of(m *dialect.Message) *work {
	if w := l.Work.get(m.Agent); w != nil {
		return w
	}
	return l.ofCall(m.Parent)
}

// callAbandoned forgets foreground work whose call will never be seen to return.
func (l *tasks) callAbandoned(callID string) {
	if w := l.ofCall(callID); w != nil && !w.Background {
		l.retire(w)
	}
}

func (l *tasks) running() []string {
	return keysOf(l.Work.where(func(w *work) bool { return w.Announced && !w.ended() }))
}
