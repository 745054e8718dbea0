package host

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host/internal/clifiles"
	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// This file gives each CLI what it needs of its thread on this machine: the folder, and the conversation's files.

// launcher is the transport of an owner's session.
type launcher struct {
	owner *owner
	// configured is what Configure has said.
	configured bridge.Transport
}

func transportOf(opts bridge.Options) bridge.Transport {
	if opts.Transport == nil {
		return bridge.Program{Path: opts.Path, Dir: opts.Dir, Env: opts.Env}
	}
	return opts.Transport
}

// placeOf is zero for a transport whose files this host cannot see.
func (h *Host) placeOf(name string, transport bridge.Transport) (place clifiles.Place) {
	if program, isLocal := transport.(bridge.Program); isLocal {
		dir, _ := filepath.Abs(program.Dir) // without a working folder no CLI starts
		place = clifiles.PlaceOf(program.Env, dir)
	}
	if h.opts.ConfigDir != nil {
		place.Config = h.opts.ConfigDir(name)
	}
	return place
}

// Start runs once all that the session has done is stored.
func (l launcher) Start(ctx context.Context, args []string) (*bridge.Process, error) {
	o, transport := l.owner, l.configured
	var place clifiles.Place
	err := o.changeSettings(func(s *storedSettings) {
		if program, isLocal := transport.(bridge.Program); isLocal {
			transport = s.inItsFolder(program)
		}
		place = o.host.placeOf(o.name, transport)
		s.notePlace(place)
	})
	if resume := thread.ResumeIn(args); err == nil && resume.SessionID != "" && place.Config != "" {
		err = o.syncConversation(ctx, place, resume)
	}
	if err != nil {
		return nil, err
	}
	return transport.Start(ctx, args)
}

// syncConversation stores what only the files have, and then writes what only the store has. The conversation
// that a thread forks stays another's.
func (o *owner) syncConversation(ctx context.Context, place clifiles.Place, resume thread.Resume) error {
	unlock, err := o.host.sessionLocks.lock(ctx, resume.SessionID)
	if err != nil {
		return err
	}
	defer unlock()
	var (
		stored []dialect.Mirror
		holder int64
	)
	err = o.host.persist(ctx, func() (err error) {
		stored, holder, err = o.host.store.Conversation(ctx, o.writer.lease.ID, resume.SessionID)
		return err
	})
	if err != nil {
		return err
	}
	files, err := place.Find(resume.SessionID, stored)
	if err != nil {
		return fmt.Errorf("look for the conversation: %w", err)
	}
	unstored, err := files.Unstored(stored)
	if err != nil {
		return fmt.Errorf("read the conversation: %w", err)
	}
	whole := slices.Concat(stored, unstored)
	var batch sqlstore.Batch
	switch {
	case holder == o.writer.lease.ID:
		batch.Mirror = unstored
	case resume.Fork:
		batch.Fork = &sqlstore.Fork{Session: resume.SessionID, Source: holder}
	default:
		batch.Mirror = whole
	}
	err = o.changeSettings(func(s *storedSettings) {
		s.HasTakenFileIn = s.HasTakenFileIn || len(stored) == 0 && len(batch.Mirror) > 0
	})
	if err == nil && (len(batch.Mirror) > 0 || batch.Fork != nil) {
		err = o.writer.write(batch)
	}
	if err != nil {
		return err
	}
	return files.Restore(whole)
}

// copyToResume puts another thread's conversation in the batch, since that thread may be deleted before this one runs. The
// copy for a fork is kept apart, so that it hides nothing that the source goes on to say, and only until the fork is made.
func (h *Host) copyToResume(ctx context.Context, id int64, from bridge.Resume, batch *sqlstore.Batch) error {
	stored, holder, err := h.store.Conversation(ctx, id, from.SessionID)
	batch.DropsForkCopy = true // of an earlier Resume
	switch {
	case holder == id:
	case from.Fork:
		batch.Fork = &sqlstore.Fork{Session: from.SessionID, Source: holder, Copy: stored}
	default:
		batch.Mirror = stored
	}
	return err
}

// lastRows returns what the CLI of a host that died has saved on this machine, beyond what that host stored. Without
// it, a prompt that the CLI had taken up in that moment would be sent again.
func (h *Host) lastRows(ctx context.Context, id int64, session string, settings storedSettings) ([]dialect.Mirror, error) {
	if session == "" || len(settings.Places) == 0 {
		return nil, nil
	}
	stored, holder, err := h.store.Conversation(ctx, id, session)
	if err != nil || holder != id && len(stored) > 0 {
		return nil, err
	}
	files, err := settings.Places[len(settings.Places)-1].Find(session, stored)
	if err != nil {
		return nil, nil //nolint:nilerr // the place may be another machine's, and the next CLI's start reports its own
	}
	unstored, _ := files.Unstored(stored) // likewise
	return unstored, nil
}

// awaitFormerCLI is for a thread that this host has taken from its own killed forerunner. That one's CLI goes on writing to
// the conversation's files until it has ended, which takes it up to two seconds. Any other owner's lease has lapsed long since.
func (h *Host) awaitFormerCLI(ctx context.Context, lease *sqlstore.Lease, settings storedSettings) error {
	if lease.TakenFrom != h.opts.Name || len(settings.Places) == 0 || !isFolder(settings.Places[len(settings.Places)-1].Config) {
		return nil
	}
	select {
	case <-time.After(time.Until(h.openedAt.Add(min(h.opts.Lease/6, longestEndOfCLI)))):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// longestEndOfCLI is the bridge's grace before it kills a CLI, with a margin.
var longestEndOfCLI = 2500 * time.Millisecond
