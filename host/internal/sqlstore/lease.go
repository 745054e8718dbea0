package sqlstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// OwnedError means that another owner holds the thread's lease.
type OwnedError struct {
	Thread, Owner string
}

func (e *OwnedError) Error() string {
	return fmt.Sprintf("thread %q is owned by %q", e.Thread, e.Owner)
}

// Lease is the right to write to one thread, for a time. Only its Deadline is safe for concurrent use.
type Lease struct {
	// ID is the thread's. TakenFrom is the owner that had not released it, if any.
	ID        int64
	TakenFrom string

	store *Store
	name  string
	token string
	term  time.Duration
	// seq and parts are the numbers of the last event, and of the last part of a conversation.
	seq, parts int64
	deadline   *deadline
}

// deadline only moves on.
type deadline struct {
	mu sync.Mutex
	at time.Time
}

func (d *deadline) extend(to time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if to.After(d.at) {
		d.at = to
	}
}

// Acquire takes a thread's lease for a term, and creates the thread if there is none. The error is
// an [*OwnedError] if another owner's lease is running. One under the same owner's name is ended,
// so that a process that restarts need not wait for its own.
func (s *Store) Acquire(ctx context.Context, thread, owner string, term time.Duration) (*Lease, error) {
	if err := cmp.Or(checkName(thread), checkName(owner)); err != nil {
		return nil, err
	}
	l := &Lease{store: s, name: thread, token: rand.Text(), term: term, deadline: new(deadline)}
	var holder string
	err := s.write(ctx, l.longestStall(), func(ctx context.Context, c connection) error {
		l.deadline.extend(time.Now().Add(term))
		err := c.eachRow(ctx, into(&l.ID, &l.seq, &l.TakenFrom), `
			INSERT INTO claudeturns_threads AS t (name, owner, lease, lease_ends) VALUES ($1, $2, $3, {now} + $4)
			ON CONFLICT (name) DO UPDATE SET former_owner = t.owner, owner = $2, lease = $3, lease_ends = {now} + $4
			WHERE t.owner = $2 OR t.lease_ends <= {now}
			RETURNING id, seq, former_owner`, thread, owner, l.token, term.Milliseconds())
		switch {
		case err != nil:
			return err
		case l.ID == 0:
			return c.eachRow(ctx, into(&holder), `SELECT owner FROM claudeturns_threads WHERE name = $1`, thread)
		}
		return c.eachRow(ctx, into(&l.parts), `SELECT coalesce(max(part), 0) FROM claudeturns_conversations WHERE thread = $1`, l.ID)
	})
	switch {
	case err != nil:
		return nil, failedTo("take the lease on thread", thread, err)
	case l.ID == 0:
		return nil, &OwnedError{Thread: thread, Owner: holder}
	}
	return l, nil
}

// longestStall ends a stalled transaction before the lease that it has just renewed does.
func (l *Lease) longestStall() time.Duration { return l.term / 2 }

// Deadline returns when the lease lapses unless it is renewed, on this process's monotonic clock.
// That is no later than on the database's.
func (l *Lease) Deadline() time.Time {
	l.deadline.mu.Lock()
	defer l.deadline.mu.Unlock()
	return l.deadline.at
}

// Renew renews an owner's leases for a term, in one statement and on a connection that nothing else uses. It
// passes over one that is lost, and one that is being written under. Others may use the leases meanwhile.
func (s *Store) Renew(ctx context.Context, owner string, term time.Duration, leases []*Lease) error {
	byToken := map[string]*Lease{}
	for _, l := range leases {
		byToken[l.token] = l
	}
	tokens, _ := json.Marshal(slices.Collect(maps.Keys(byToken))) // strings always encode
	var (
		renewed []string
		until   time.Time
	)
	err := s.transact(ctx, s.pool.leases, term/2, func(ctx context.Context, c connection) error {
		until = time.Now().Add(term)
		return c.eachRow(ctx, onto(&renewed), `UPDATE claudeturns_threads SET lease_ends = {now} + $3 WHERE id IN (
				SELECT id FROM claudeturns_threads
				WHERE owner <> '' AND owner = $2 AND lease_ends > {now} AND lease IN (SELECT value FROM {strings of $1}) {unless locked})
			RETURNING lease`, string(tokens), owner, term.Milliseconds())
	})
	if err != nil {
		return fmt.Errorf("renew the leases: %w", err)
	}
	for _, token := range renewed {
		byToken[token].deadline.extend(until)
	}
	return nil
}

// renew checks the lease, locks the thread, and returns the number of its last event.
func (l *Lease) renew(ctx context.Context, c connection) (seq int64, err error) {
	var id int64
	err = c.eachRow(ctx, into(&id, &seq), `
		UPDATE claudeturns_threads SET lease_ends = {now} + $3
		WHERE id = $1 AND lease = $2 AND lease_ends > {now} RETURNING id, seq`, l.ID, l.token, l.term.Milliseconds())
	if err == nil && id == 0 {
		err = ErrLeaseLost
	}
	return seq, err
}

// Release ends the lease, so that anyone can take the thread at once.
func (l *Lease) Release(ctx context.Context) error {
	return l.end(ctx, "release thread", `UPDATE claudeturns_threads SET owner = '', lease = '', lease_ends = 0 WHERE id = $1`)
}

// Abandon makes the lease lapse now. Unlike Release, it leaves the thread among the [Lapsed], for
// an owner that can do what this one could not.
func (l *Lease) Abandon(ctx context.Context) error {
	return l.end(ctx, "abandon thread", `UPDATE claudeturns_threads SET lease_ends = 0 WHERE id = $1`)
}

// Delete ends the lease, and frees the thread's name. What is stored of it can no longer be read, and waits for [Store.Purge].
// Its card keeps the name, to tell of the deletion, until [Store.ForgetDeleted].
func (l *Lease) Delete(ctx context.Context) error {
	return l.end(ctx, "delete thread",
		`INSERT INTO claudeturns_deleted (thread, deleted_at) VALUES ($1, {now})`,
		`UPDATE claudeturns_cards SET active_at = 0, changed_at = {now}, version = version + 1, card = NULL WHERE thread = $1`,
		`DELETE FROM claudeturns_threads WHERE id = $1`)
}

func (l *Lease) end(ctx context.Context, action string, statements ...string) error {
	return failedTo(action, l.name, l.store.write(ctx, l.longestStall(), func(ctx context.Context, c connection) error {
		_, err := l.renew(ctx, c)
		for i := 0; i < len(statements) && err == nil; i++ {
			err = c.exec(ctx, statements[i], l.ID)
		}
		return err
	}))
}
