package host

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/claudeturns/claudeturns/host/internal/clifiles"
	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/internal/thread"
)

// removal removes the CLI's files of some sessions from this machine, but for what other threads need in the same place:
//
//   - a thread that goes on with a session, or has yet to fork it, needs all of them;
//   - a fork that has been made needs the plans and the large outputs that its conversation names.
//
// What stays for a fork is looked at again when that is made, and when it is deleted.
type removal struct {
	host *Host
	// leaving is the id of the thread that is being deleted, or zero.
	leaving int64
	// mayLackMirror says that a file may be the only copy of some thread's conversation, which is slow to find out.
	mayLackMirror bool
}

// removeDeletedSources is for a thread that has no fork left to make.
func (h *Host) removeDeletedSources(ctx context.Context, name string, id int64) error {
	ctx, cancel := context.WithTimeout(ctx, h.opts.Lease) // its thread waits
	defer cancel()
	_, deleted, err := h.store.Forked(ctx, id)
	if err != nil || len(deleted) == 0 {
		return err
	}
	settings, err := readSettings(ctx, h.store, name)
	if err != nil {
		return err
	}
	return removal{host: h, mayLackMirror: true}.run(ctx, deleted, name, settings)
}

// run removes them from the places of the thread with that name and those settings.
func (r removal) run(ctx context.Context, sessions []string, name string, settings storedSettings) error {
	if len(sessions) == 0 {
		return nil
	}
	places := r.host.placesOf(ctx, name, settings)
	sessions = slices.Compact(slices.Sorted(slices.Values(sessions))) // so that no two removals wait for each other
	for _, session := range sessions {
		unlock, err := r.host.sessionLocks.lock(ctx, session)
		if err != nil {
			return err
		}
		defer unlock()
	}
	for _, place := range places {
		if err := r.runIn(ctx, place, sessions); err != nil {
			return err
		}
	}
	return nil
}

func (r removal) runIn(ctx context.Context, place clifiles.Place, sessions []string) error {
	if place.Config == "" {
		return nil
	}
	var (
		doomed, spared []string
		madeForks      []int64
	)
	for _, session := range sessions {
		made, isAwaited, err := r.forksIn(ctx, place, session)
		if err != nil {
			return err
		}
		madeForks = append(madeForks, made...)
		switch isShared, err := r.goesOnIn(ctx, place, session); {
		case err != nil:
			return err
		case isShared || isAwaited:
			spared = append(spared, session)
		default:
			doomed = append(doomed, session)
		}
	}
	var failure error
	err := place.Remove(doomed, spared, func(text string) bool {
		return slices.ContainsFunc(madeForks, func(id int64) bool {
			isNamed, err := r.host.store.Mentions(ctx, id, text)
			failure = errors.Join(failure, err)
			return isNamed || err != nil
		})
	})
	return errors.Join(failure, err)
}

// forksIn returns the threads in a place that have forked a session, and whether one there has yet to.
func (r removal) forksIn(ctx context.Context, place clifiles.Place, session string) (made []int64, isAwaited bool, err error) {
	h := r.host
	forkers, err := h.store.Forkers(ctx, r.leaving, session)
	if err == nil && len(forkers) > 0 && r.leaving != 0 {
		err = h.store.ClaimForks(ctx, r.leaving, session) // or else they would take it for a person's, and leave its files
	}
	if err != nil {
		return nil, false, err
	}
	for _, f := range forkers {
		switch isHere, isMade, err := h.stateOfFork(ctx, f, place, session); {
		case err != nil:
			return nil, false, err
		case isHere && isMade:
			made = append(made, f.ID)
		case isHere:
			isAwaited = true
		}
	}
	return made, isAwaited, nil
}

func (h *Host) stateOfFork(ctx context.Context, f sqlstore.Forker, place clifiles.Place, session string) (isHere, isMade bool, err error) {
	settings, err := readSettings(ctx, h.store, f.Name)
	if err != nil || !hasPlace(h.placesOf(ctx, f.Name, settings), place) {
		return false, false, err
	}
	t, err := h.restoreToRead(ctx, f.Name)
	return true, err == nil && !t.IsToResume(session), err
}

// goesOnIn reports that a thread which stays has that session, and keeps its files in that place.
func (r removal) goesOnIn(ctx context.Context, place clifiles.Place, session string) (bool, error) {
	h := r.host
	others, err := h.store.OthersWithSession(ctx, r.leaving, session)
	if err != nil {
		return false, err
	}
	for _, name := range others {
		settings, err := readSettings(ctx, h.store, name)
		if err != nil || hasPlace(settings.Places, place) {
			return err == nil, err
		}
	}
	if !r.mayLackMirror {
		return false, nil
	}
	return h.store.IsNamedWithNoMirror(ctx, r.leaving, session)
}

func hasPlace(places []clifiles.Place, place clifiles.Place) bool {
	return slices.ContainsFunc(places, func(other clifiles.Place) bool { return other.Config == place.Config })
}

// placesOf asks Configure about a thread that has not run since there are settings. If that fails, as it may for a
// thread that the program has forgotten, nobody can know where its files are.
func (h *Host) placesOf(ctx context.Context, name string, settings storedSettings) []clifiles.Place {
	if len(settings.Places) > 0 {
		return settings.Places
	}
	opts, err := h.opts.configure(ctx, name, settings.with(thread.Settings{}))
	if err != nil {
		h.opts.Log.Warn("claudeturns: the CLI's files of a deleted thread may be left", "thread", name, "error", err)
		return nil
	}
	h.closeRecording(name, opts.Record)
	return []clifiles.Place{h.placeOf(name, transportOf(opts))}
}

// sessionLocks keeps a removal from falling between its look at who needs a session, and another thread's restoring of it.
type sessionLocks struct {
	// held maps a session's id to a channel that is closed when it is free.
	held sync.Map
}

func (l *sessionLocks) lock(ctx context.Context, session string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		other, isHeld := l.held.LoadOrStore(session, mine)
		if !isHeld {
			return func() {
				l.held.Delete(session)
				close(mine)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
