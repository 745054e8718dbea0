package host

import (
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// This file says which owners have nothing to do.

// sighting is an owner at one moment.
type sighting struct {
	owner *owner
	demand
	// progress is that of its session, if it has one.
	hasSession bool
	progress   bridge.Progress
}

// survey asks the sessions after it has let the host's lock go, so that a busy one delays no call on another thread.
func (h *Host) survey() (all []sighting) {
	h.mu.Lock()
	for _, o := range h.owners {
		all = append(all, sighting{owner: o, demand: o.demand, hasSession: isClosed(o.ready)})
	}
	h.mu.Unlock()
	for i, s := range all {
		if s.hasSession {
			all[i].progress = s.owner.session.Progress()
		}
	}
	return all
}

// isIdle waits for no background shell if the host is shutting down.
func (s sighting) isIdle(shuttingDown bool) bool {
	return s.progress.Quiet && s.users == 0 && !s.owner.isStopping() && (shuttingDown || !s.progress.BackgroundRuns)
}

func (s sighting) idleSince() time.Time {
	if s.progress.LastBusy.After(s.lastUsed) {
		return s.progress.LastBusy
	}
	return s.lastUsed
}

// retriesSoon is false for a retry that is not due yet. That one waits in the store, and not here.
func (s sighting) retriesSoon() bool {
	return s.isAdmitted && s.progress.NoRetry == "" && time.Until(s.progress.Retry.At) < s.owner.host.sweepInterval()
}

// letIdleThreadsGo stops the owners that have nothing to do, and as many more as are wanted for
// their slots, the longest idle first.
func (h *Host) letIdleThreadsGo() {
	var (
		spare        []sighting
		slotsWanted  int
		shuttingDown = h.isClosing()
	)
	for _, s := range h.survey() {
		hasCLI := s.progress.CLI == bridge.HasCLI
		isKept := s.retriesSoon() || hasCLI && time.Since(s.idleSince()) < h.opts.IdleAfter
		h.noteIdle(s, s.hasSession && s.isIdle(false) && !s.retriesSoon())
		if s.isIdle(shuttingDown) && (shuttingDown || !isKept) {
			h.stopUnlessUsedSince(s)
		}
		switch {
		case s.makesRoom || hasCLI && s.owner.isStopping():
			slotsWanted--
		case s.progress.CLI == bridge.WaitsForSlot:
			slotsWanted++
		case hasCLI && s.isIdle(shuttingDown):
			spare = append(spare, s)
		}
	}
	slices.SortFunc(spare, func(a, b sighting) int { return a.idleSince().Compare(b.idleSince()) })
	for _, s := range spare[:min(max(slotsWanted, 0), len(spare))] {
		h.stopUnlessUsedSince(s)
	}
}

func (h *Host) stopUnlessUsedSince(s sighting) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.owner.calls == s.calls {
		s.owner.stop()
		s.owner.makesRoom = s.progress.CLI == bridge.HasCLI
	}
}

func (h *Host) noteIdle(s sighting, isIdle bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.owner.wasIdle = isIdle && s.owner.calls == s.calls
}

// isInUse reports that it has a call, a CLI or work. Any other can be stopped at no cost. The host's lock is held, since no
// call may come between this and the stop. That is brief, since the session is asked only if it has no caller.
func (o *owner) isInUse() bool {
	if o.isStopping() {
		return false
	}
	if !isClosed(o.ready) || o.users > 0 {
		return true
	}
	progress := o.session.Progress()
	return progress.CLI != bridge.NoCLI || !progress.Quiet
}
