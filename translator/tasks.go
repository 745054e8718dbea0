package translator

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// maxRetired bounds the memory of work that has ended. It only has to last
// until a late report on the work, or until its agent is resumed.
const maxRetired = 64

// tasks is the ledger of all the work that the CLI has started.
type tasks struct {
	work table[work]
	// byCall finds work by the calls that its lines name as their parent.
	byCall  map[string]string
	retired []retired
}

// standing is how far work has come towards being a task. It only moves on.
type standing int

const (
	// foreground work is part of the call that waits for it.
	foreground standing = iota
	// unannounced work is in the background, and the closed gate keeps it from being shown.
	unannounced
	// announced work is an open task.
	announced
)

type work struct {
	id, callID string
	// firstCall launched an agent that callID resumed. Its lines still name it.
	firstCall string
	standing  standing
	info      turns.TaskInfo
	failure   *turns.Error
}

type retired struct {
	id, firstCall string
}

func (w work) key() string { return w.id }

func (w *work) ended() bool { return w.info.Status != turns.StatusRunning }

// isAnnounced may be called on nil.
func (w *work) isAnnounced() bool { return w != nil && w.standing == announced }

func (w *work) moveToBackground() { w.standing = max(w.standing, unannounced) }

func (l *tasks) add(w *work) {
	w.firstCall = w.callID
	if i := l.retiredAt(w.id); i >= 0 {
		w.firstCall = l.retired[i].firstCall
		l.retired = slices.Delete(l.retired, i, i+1)
	}
	l.work.add(w)
	if l.byCall == nil {
		l.byCall = map[string]string{}
	}
	l.byCall[w.callID], l.byCall[w.firstCall] = w.id, w.id
	delete(l.byCall, "")
}

func (l *tasks) retire(w *work) {
	l.work.remove(w.id)
	delete(l.byCall, w.callID)
	delete(l.byCall, w.firstCall)
	l.retired = append(l.retired, retired{id: w.id, firstCall: w.firstCall})
	l.retired = slices.Delete(l.retired, 0, max(0, len(l.retired)-maxRetired))
}

func (l *tasks) retiredAt(id string) int {
	return slices.IndexFunc(l.retired, func(r retired) bool { return r.id == id })
}

func (l *tasks) ofCall(id string) *work { return l.work.get(l.byCall[id]) }

// of finds the work that printed a line.
func (l *tasks) of(m *dialect.Message) *work {
	if w := l.work.get(m.Agent); w != nil {
		return w
	}
	return l.ofCall(m.Parent)
}

// callAbandoned forgets foreground work whose call will never be seen to return.
func (l *tasks) callAbandoned(callID string) {
	if w := l.ofCall(callID); w != nil && w.standing == foreground {
		l.retire(w)
	}
}

func (l *tasks) running() []string {
	return keysOf(l.work.where(func(w *work) bool { return w.isAnnounced() && !w.ended() }))
}
