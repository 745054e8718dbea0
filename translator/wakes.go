package translator

import "github.com/claudeturns/claudeturns/turns"

// wakes is what the CLI may still wake the main agent for.
type wakes struct {
	// unheard counts the background work that has ended, and has had no wake.
	unheard int
	// offered is the part of it that had ended by the latest root tool result. The model
	// hears of that as the cycle goes on, with no wake.
	offered int
	// stopped says that an agent was stopped since the last cycle began. That wakes the
	// CLI only sometimes, so it is no evidence of whose the next cycle is.
	stopped bool
	// endedInCycle says that some work has ended since the last cycle began.
	endedInCycle bool
	// order is where the latest report on such work stands among the inputs.
	order reportOrder
}

// reportOrder is evidence for whether the next cycle is a wake or an input's.
type reportOrder string

const (
	noReport reportOrder = ""
	// reportAfterInput came between cycles, while an input was waiting.
	reportAfterInput reportOrder = "after_input"
	// reportBeforeInput came between cycles with no input waiting, or is about the
	// work of an earlier process, which the CLI deals with before it reads its input.
	reportBeforeInput reportOrder = "before_input"
)

func (w *wakes) workEnded(status turns.Status) {
	if status == turns.StatusInterrupted {
		w.stopped = true
	} else {
		w.unheard, w.endedInCycle = w.unheard+1, true
	}
}

func (w *wakes) cycleBegan() { w.order, w.stopped, w.endedInCycle = noReport, false, false }

func (w *wakes) cycleEnded() { w.offered = 0 }

func (w *wakes) mayFollow() bool { return w.unheard > 0 || w.stopped }

// followsThisCycle is surer than mayFollow, whose count can stay too high after one wake for several reports.
func (w *wakes) followsThisCycle() bool { return w.unheard > 0 && w.endedInCycle }

func (w *wakes) reported(order reportOrder) {
	w.unheard = max(w.unheard, 1)
	if w.order != reportBeforeInput {
		w.order = order
	}
}

func (w *wakes) woke() { w.unheard = max(w.unheard-1, 0) }

func (w *wakes) offer() { w.offered = w.unheard }

func (w *wakes) offerTaken() { w.unheard, w.offered = max(w.unheard-w.offered, 0), 0 }
