package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/turns"
)

// Delete stops the thread's CLI, and removes all that is stored of it, and the CLI's own files of its sessions on this
// host, but for what a fork needs. Its followers end, and its name is free. The working folder stays.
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
	own, err := t.sessions(ctx, lease.ID)
	if err != nil {
		return err
	}
	living, deleted, err := t.host.store.Forked(ctx, lease.ID)
	if err != nil {
		return err
	}
	forked := slices.Concat(living, deleted)
	r := removal{host: t.host, leaving: lease.ID, mayLackMirror: settings.predatesMirror() || len(forked) > 0}
	return r.run(ctx, slices.Concat(own, forked), t.name, settings)
}

// sessions lists the ids of all that the thread has had, some more than once: it gets a new one at each /clear and fork.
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
	return sessions, err
}

// finishDeleting leaves a Delete that is under way to do its own work.
func (h *Host) finishDeleting(ctx context.Context) error {
	threads, err := h.store.Unpurged(ctx, h.opts.Lease)
	if err != nil {
		return err
	}
	return h.store.Purge(ctx, threads...)
}
