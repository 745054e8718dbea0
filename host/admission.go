package host

import "time"

// This file says which threads may start a CLI on this host. Any other accepts its inputs, and is let go. It waits
// in the store, where it costs nothing, and where any host with room can take it.

// room counts the CLIs that could start at once, in the place of idle ones too. It is called with the host's lock held.
// Owners that have been in Configure for longer than patience take none, up to so many of them. It is negative by those that wait for a slot.
func (h *Host) room(patience time.Duration, mostStuck int) int {
	room, stuck := h.opts.MaxCLIs, 0
	for _, o := range h.owners {
		switch {
		case !o.isAdmitted || o.wasIdle:
		case !isClosed(o.ready) && time.Since(o.lastUsed) >= patience && stuck < mostStuck:
			stuck++
		default:
			room--
		}
	}
	return room
}

// roomForBacklog lets no more than so many threads pile up in a Configure that hangs.
func (h *Host) roomForBacklog() int { return h.room(h.opts.Lease, h.opts.MaxCLIs) }

// admitIfRoom is for an owner that has a session. Unless threads wait in the store, as many again as there are CLIs may wait here for a slot.
func (o *owner) admitIfRoom() {
	h := o.host
	h.mu.Lock()
	defer h.mu.Unlock()
	if o.isAdmitted {
		return
	}
	room := h.room(h.sweepInterval(), len(h.owners)) // a call's thread is held up by no other's Configure
	if waiting := -room; room > 0 || !h.hasBacklog && waiting < h.opts.MaxCLIs {
		o.isAdmitted, o.wasIdle = true, false
		o.applyAdmission()
	} else {
		h.hasBacklog = true
	}
}

// admit is for a call that waits for a CLI.
func (o *owner) admit() {
	o.host.mu.Lock()
	defer o.host.mu.Unlock()
	o.isAdmitted = true
	o.applyAdmission()
}

// applyAdmission is called with the host's lock held. A session opens suspended.
func (o *owner) applyAdmission() {
	switch {
	case !isClosed(o.ready):
	case o.host.closing:
		o.session.WindDown()
	case o.isAdmitted:
		o.session.Proceed()
	}
}

// stopIfUnwanted is for a thread that needs no CLI. It reports that no call wants it either.
func (o *owner) stopIfUnwanted() bool {
	o.host.mu.Lock()
	defer o.host.mu.Unlock()
	if o.users > 0 || o.isAdmitted {
		return false
	}
	o.stop()
	return true
}

func (h *Host) hasRoom() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.roomForBacklog() > 0
}

func (h *Host) setBacklog(hasBacklog bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hasBacklog = hasBacklog
}

func (h *Host) sweepIfRoomForBacklog() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.hasBacklog && h.roomForBacklog() > 0 {
		signal(h.sweepNow)
	}
}
