package sqlstore

import (
	"context"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// Batch is stored whole or not at all.
type Batch struct {
	// Events must have rising numbers, above those that are stored.
	Events []turns.Event
	// Inputs are those that the events accept.
	Inputs []dialect.Input
	// Mirror goes on with the thread's conversations.
	Mirror []dialect.Mirror
	// DropsForkCopy removes the [Fork.Copy] that the thread has, if any. Fork, if not nil, is stored after that.
	DropsForkCopy bool
	Fork          *Fork
	// Snapshot and Settings, if not empty, replace the thread's. The store does not look into them.
	Snapshot, Settings []byte
	// Card, if not nil, replaces the thread's. Marks are added to those that it has.
	Card  *Card
	Marks []Mark

	// These are stored with a Snapshot. RetryAt is zero if no retry is pending, and WaitingSince if no
	// work waits for a CLI alone. WaitingInputs counts the inputs that no CLI has.
	RetryAt, WaitingSince time.Time
	WaitingInputs         int
}

// Append stores a batch, and renews the lease. An empty batch only renews it.
//
// After an error other than [ErrLeaseLost], the batch may have been stored. Give the same one
// again until it succeeds: it is stored once.
func (l *Lease) Append(ctx context.Context, b Batch) error {
	rows, err := encodeEvents(b.Events, l.seq)
	if err != nil {
		return failedTo("write to thread", l.name, err)
	}
	inputs, last := encodeInputs(b.Inputs), l.seq
	if len(rows) > 0 {
		last = rows[len(rows)-1].seq
	}
	var deadline time.Time
	err = l.store.write(ctx, l.longestStall(), func(ctx context.Context, c connection) error {
		deadline = time.Now().Add(l.term)
		stored, err := l.renew(ctx, c)
		switch {
		case err != nil:
			return err
		case stored != l.seq && stored != last:
			return fmt.Errorf("it ends at event %d, from a batch that was not given again", stored)
		case stored != last:
			err = l.storeEvents(ctx, c, rows, last)
		}
		if err == nil {
			err = l.storeTheRest(ctx, c, b, inputs)
		}
		if err == nil && time.Now().After(deadline) { // this process has stood still since the check
			err = ErrLeaseLost
		}
		return err
	})
	if err == nil {
		l.seq, l.parts = last, l.parts+int64(len(b.Mirror))
		l.deadline.extend(deadline)
	}
	return failedTo("write to thread", l.name, err)
}

func (l *Lease) storeEvents(ctx context.Context, c connection, rows []eventRow, last int64) error {
	if err := insertEvents(ctx, c, l.ID, rows); err != nil {
		return err
	}
	return c.exec(ctx, `UPDATE claudeturns_threads SET seq = $2 WHERE id = $1`, l.ID, last)
}

// storeTheRest does no harm if it is done again.
func (l *Lease) storeTheRest(ctx context.Context, c connection, b Batch, inputs []inputRow) error {
	if err := insertInputs(ctx, c, l.ID, inputs); err != nil {
		return err
	}
	if err := insertMirror(ctx, c, "claudeturns_conversations", l.ID, l.parts, b.Mirror); err != nil {
		return err
	}
	if b.DropsForkCopy {
		if err := c.exec(ctx, `DELETE FROM claudeturns_fork_copies WHERE thread = $1`, l.ID); err != nil {
			return err
		}
	}
	if b.Fork != nil {
		if err := insertFork(ctx, c, l.ID, *b.Fork); err != nil {
			return err
		}
	}
	if len(b.Settings) > 0 {
		err := c.exec(ctx, `
			INSERT INTO claudeturns_settings (thread, settings) VALUES ($1, $2)
			ON CONFLICT (thread) DO UPDATE SET settings = excluded.settings`, l.ID, b.Settings)
		if err != nil {
			return err
		}
	}
	if err := insertMarks(ctx, c, l.ID, b.Marks); err != nil {
		return err
	}
	if b.Card != nil {
		if err := storeCard(ctx, c, l.ID, l.name, *b.Card); err != nil {
			return err
		}
	}
	if len(b.Snapshot) == 0 {
		return nil
	}
	err := c.exec(ctx, `
		UPDATE claudeturns_threads SET retry_at = $2, waiting_since = $3, waiting_inputs = $4
		WHERE id = $1 AND (retry_at <> $2 OR waiting_since <> $3 OR waiting_inputs <> $4)`,
		l.ID, millis(b.RetryAt), millis(b.WaitingSince), int64(b.WaitingInputs))
	if err != nil {
		return err
	}
	return c.exec(ctx, `
		INSERT INTO claudeturns_snapshots (thread, snapshot) VALUES ($1, $2)
		ON CONFLICT (thread) DO UPDATE SET snapshot = excluded.snapshot`, l.ID, b.Snapshot)
}

// millis is zero only for the zero time.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return max(t.UnixMilli(), 1)
}
