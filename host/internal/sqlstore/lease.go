package sqlstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// OwnedError means that another owner holds the thread's lease.
type OwnedError struct {
	Thread, Owner string
}

func (e *OwnedError) Error() string {
	return fmt.Sprintf("thread %q is owned by %q", e.Thread, e.Owner)
}

// Lease is the right to write to one thread, for a time. It is not safe for concurrent use.
type Lease struct {
	store    *Store
	name     string
	id       int64
	token    string
	term     time.Duration
	seq      int64
	deadline time.Time
}

// Acquire takes a thread's lease for a term, and creates the thread if there is none. The error is
// an [*OwnedError] if another owner's lease is running. One under the same owner's name is ended,
// so that a process that restarts need not wait for its own.
func (s *Store) Acquire(ctx context.Context, thread, owner string, term time.Duration) (*Lease, error) {
	if err := cmp.Or(checkName(thread), checkName(owner)); err != nil {
		return nil, err
	}
	l := &Lease{store: s, name: thread, token: rand.Text(), term: term}
	var holder string
	err := s.write(ctx, l.patience(), func(c connection) error {
		l.deadline = time.Now().Add(term)
		err := c.eachRow(ctx, into(&l.id, &l.seq), `
			INSERT INTO claudeturns_threads AS t (name, owner, lease, lease_ends) VALUES ($1, $2, $3, {now} + $4)
			ON CONFLICT (name) DO UPDATE SET owner = $2, lease = $3, lease_ends = {now} + $4
			WHERE t.owner = $2 OR t.lease_ends <= {now}
			RETURNING id, seq`, thread, owner, l.token, term.Milliseconds())
		if err != nil || l.id != 0 {
			return err
		}
		return c.eachRow(ctx, into(&holder), `SELECT owner FROM claudeturns_threads WHERE name = $1`, thread)
	})
	switch {
	case err != nil:
		return nil, failedTo("take the lease on thread", thread, err)
	case l.id == 0:
		return nil, &OwnedError{Thread: thread, Owner: holder}
	}
	return l, nil
}

// patience ends a stalled transaction before the lease that it has just renewed does.
func (l *Lease) patience() time.Duration { return l.term / 2 }

// Deadline returns when the lease lapses unless it is renewed, on this process's monotonic clock.
// That is no later than on the database's.
func (l *Lease) Deadline() time.Time { return l.deadline }

// Batch is stored whole or not at all.
type Batch struct {
	// Events must have rising numbers, above those that are stored.
	Events []turns.Event
	// Snapshot, if not empty, replaces the thread's. The store does not look into it.
	Snapshot []byte
	// RetryAt is stored with a Snapshot, and is zero if no retry is pending. See [Store.Due].
	RetryAt time.Time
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
	last := l.seq
	if len(rows) > 0 {
		last = rows[len(rows)-1].seq
	}
	var deadline time.Time
	err = l.store.write(ctx, l.patience(), func(c connection) error {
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
		if err == nil && len(b.Snapshot) > 0 {
			err = l.storeSnapshot(ctx, c, b)
		}
		if err == nil && time.Now().After(deadline) { // this process has stood still since the check
			err = ErrLeaseLost
		}
		return err
	})
	if err == nil {
		l.seq, l.deadline = last, deadline
	}
	return failedTo("write to thread", l.name, err)
}

// renew checks the lease, locks the thread, and returns the number of its last event.
func (l *Lease) renew(ctx context.Context, c connection) (seq int64, err error) {
	var id int64
	err = c.eachRow(ctx, into(&id, &seq), `
		UPDATE claudeturns_threads SET lease_ends = {now} + $3
		WHERE id = $1 AND lease = $2 AND lease_ends > {now} RETURNING id, seq`, l.id, l.token, l.term.Milliseconds())
	if err == nil && id == 0 {
		err = ErrLeaseLost
	}
	return seq, err
}

func (l *Lease) storeEvents(ctx context.Context, c connection, rows []eventRow, last int64) error {
	if err := insertEvents(ctx, c, l.id, rows); err != nil {
		return err
	}
	return c.exec(ctx, `UPDATE claudeturns_threads SET seq = $2 WHERE id = $1`, l.id, last)
}

func (l *Lease) storeSnapshot(ctx context.Context, c connection, b Batch) error {
	var retryAt int64
	if !b.RetryAt.IsZero() {
		retryAt = max(b.RetryAt.UnixMilli(), 1)
	}
	if err := c.exec(ctx, `UPDATE claudeturns_threads SET retry_at = $2 WHERE id = $1 AND retry_at <> $2`, l.id, retryAt); err != nil {
		return err
	}
	return c.exec(ctx, `
		INSERT INTO claudeturns_snapshots (thread, snapshot) VALUES ($1, $2)
		ON CONFLICT (thread) DO UPDATE SET snapshot = excluded.snapshot`, l.id, b.Snapshot)
}

// Release ends the lease, so that anyone can take the thread at once.
func (l *Lease) Release(ctx context.Context) error {
	return l.end(ctx, "release thread", `UPDATE claudeturns_threads SET owner = '', lease = '', lease_ends = 0 WHERE id = $1`)
}

// Abandon makes the lease lapse now. Unlike Release, it leaves the thread among the [Store.Due], for
// an owner that can do what this one could not.
func (l *Lease) Abandon(ctx context.Context) error {
	return l.end(ctx, "abandon thread", `UPDATE claudeturns_threads SET lease_ends = 0 WHERE id = $1`)
}

// Delete removes the thread with all that is stored of it, and so ends the lease.
func (l *Lease) Delete(ctx context.Context) error {
	return l.end(ctx, "delete thread",
		`DELETE FROM claudeturns_events WHERE thread = $1`,
		`DELETE FROM claudeturns_inputs WHERE thread = $1`,
		`DELETE FROM claudeturns_snapshots WHERE thread = $1`,
		`DELETE FROM claudeturns_threads WHERE id = $1`)
}

func (l *Lease) end(ctx context.Context, action string, statements ...string) error {
	return failedTo(action, l.name, l.store.write(ctx, l.patience(), func(c connection) error {
		_, err := l.renew(ctx, c)
		for i := 0; i < len(statements) && err == nil; i++ {
			err = c.exec(ctx, statements[i], l.id)
		}
		return err
	}))
}
