package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/host/internal/clifiles"
	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/turns"
)

// Delete stops the thread's CLI, and removes all that is stored of it, and the CLI's own files of its sessions on this
// host. Its followers end, and its name is free. The working folder stays.
//
// If the context ends while a long thread's rows are being removed, the thread is gone, and some host removes the rest.
func (t *Thread) Delete(ctx context.Context) error {
	h := t.host
	if _, err := t.mustExist(ctx, h.store); err != nil {
		return err
	}
	var id int64
	err := h.whileStopped(ctx, t.name, evenInUse, func(lease *sqlstore.Lease) error {
		if err := t.removeFiles(ctx, lease); err != nil { // first, since only the store knows them
			return fmt.Errorf("delete the CLI's files of thread %q: %w", t.name, err)
		}
		id = lease.ID
		return lease.Delete(ctx)
	})
	if err != nil {
		return err
	}
	h.feeds.deleted(t.name, id)
	return h.store.Purge(ctx, id)
}

func (t *Thread) removeFiles(ctx context.Context, lease *sqlstore.Lease) error {
	settings, err := readSettings(ctx, t.host.store, t.name)
	if err == nil {
		err = t.host.awaitFormerCLI(ctx, lease, settings)
	}
	if err != nil {
		return err
	}
	sessions, err := t.sessions(ctx, lease.ID)
	if sessions = append(sessions, settings.Forked...); err != nil || len(sessions) == 0 {
		return err
	}
	places := settings.Places
	if len(places) == 0 {
		places = t.configuredPlaces(ctx, settings)
	}
	for _, place := range places {
		var doomed, spared []string
		for _, session := range sessions {
			switch isShared, err := t.host.isUsedByOthers(ctx, lease.ID, settings, session, place); {
			case err != nil:
				return err
			case isShared:
				spared = append(spared, session)
			default:
				doomed = append(doomed, session)
			}
		}
		if err := place.Remove(doomed, spared); err != nil {
			return err
		}
	}
	return nil
}

// isUsedByOthers reports that a thread but the one with the id has that session, and keeps its files in that place.
func (h *Host) isUsedByOthers(ctx context.Context, id int64, own storedSettings, session string, place clifiles.Place) (bool, error) {
	if own.predatesMirror() && place.Config != "" {
		if isNamed, err := h.store.IsNamedWithNoMirror(ctx, id, session); isNamed || err != nil {
			return isNamed, err
		}
	}
	others, err := h.store.OthersWithSession(ctx, id, session)
	if err != nil {
		return false, err
	}
	for _, name := range others {
		settings, err := readSettings(ctx, h.store, name)
		if err != nil || slices.ContainsFunc(settings.Places, func(other clifiles.Place) bool { return other.Config == place.Config }) {
			return err == nil, err
		}
	}
	return false, nil
}

// sessions lists the ids of all that the thread has had: it gets a new one at each /clear and fork.
func (t *Thread) sessions(ctx context.Context, id int64) ([]string, error) {
	sessions, err := t.host.store.Sessions(ctx, id)
	q := turns.Query{Types: []turns.Type{turns.TypeSessionUpdated}, Limit: 64}
	for err == nil {
		var page []turns.Event
		if page, err = t.host.store.Find(ctx, t.name, q); len(page) == 0 {
			break
		}
		for _, e := range page {
			sessions, q.After = append(sessions, e.Body.(*turns.SessionUpdated).SessionID), e.Seq
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(sessions))), err
}

// configuredPlaces is for a thread that has not run since there are settings. If Configure fails, as it may for a
// thread that the program has forgotten, nobody can know where its files are.
func (t *Thread) configuredPlaces(ctx context.Context, settings storedSettings) []clifiles.Place {
	h := t.host
	opts, err := h.opts.configure(ctx, t.name, settings.with(thread.Settings{}))
	if err != nil {
		h.opts.Log.Warn("claudeturns: the CLI's files of a deleted thread may be left", "thread", t.name, "error", err)
		return nil
	}
	h.closeRecording(t.name, opts.Record)
	return []clifiles.Place{h.placeOf(t.name, transportOf(opts))}
}

// finishDeleting leaves a Delete that is under way to do its own work.
func (h *Host) finishDeleting(ctx context.Context) error {
	threads, err := h.store.Unpurged(ctx, h.opts.Lease)
	if err != nil {
		return err
	}
	return h.store.Purge(ctx, threads...)
}
