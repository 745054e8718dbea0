package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"time"
)

// ThreadInfo is what the store knows of a thread, besides its events and its snapshot.
type ThreadInfo struct {
	Name string
	// ID tells it from an earlier thread of the same name, which was deleted.
	ID int64
	// Seq is the number of its last event.
	Seq int64
	// Owner holds its lease, and is empty if nobody does.
	Owner string
	// RetryAt is when its pending retry is due, or zero.
	RetryAt time.Time
}

// List returns a page of threads, in the byte order of their names, beginning after the given one.
// A limit of zero is no limit.
func (s *Store) List(ctx context.Context, after string, limit int) ([]ThreadInfo, error) {
	most := int64(limit)
	if most <= 0 {
		most = math.MaxInt64
	}
	return s.selectThreads(ctx, `name > $1 ORDER BY name LIMIT $2`, after, most)
}

// Lookup returns those of the named threads that exist, in no order.
func (s *Store) Lookup(ctx context.Context, names ...string) ([]ThreadInfo, error) {
	for _, name := range names {
		if err := checkName(name); err != nil {
			return nil, err
		}
	}
	switch len(names) {
	case 0:
		return nil, nil
	case 1:
		return s.selectThreads(ctx, `name = $1`, names[0])
	}
	list, _ := json.Marshal(names) // strings always encode
	return s.selectThreads(ctx, `name IN (SELECT value FROM {strings of $1})`, string(list))
}

// Due returns the threads that need an owner: first each whose lease has lapsed, and then each
// that has no lease and a retry at or before now, the earliest first.
func (s *Store) Due(ctx context.Context, now time.Time) ([]ThreadInfo, error) {
	lapsed, err := s.selectThreads(ctx, `owner <> '' AND lease_ends <= {now}`)
	if err != nil {
		return nil, err
	}
	retrying, err := s.selectThreads(ctx, `retry_at > 0 AND retry_at <= $1 AND owner = '' ORDER BY retry_at`, now.UnixMilli())
	return append(lapsed, retrying...), err
}

// OwnedBy returns the threads whose latest lease the owner took and has not released.
func (s *Store) OwnedBy(ctx context.Context, owner string) ([]ThreadInfo, error) {
	if err := checkName(owner); err != nil {
		return nil, err
	}
	return s.selectThreads(ctx, `owner <> '' AND owner = $1`, owner)
}

func (s *Store) selectThreads(ctx context.Context, condition string, args ...any) ([]ThreadInfo, error) {
	var threads []ThreadInfo
	scan := func(rows *sql.Rows) error {
		var (
			t       ThreadInfo
			retryAt int64
		)
		err := rows.Scan(&t.Name, &t.ID, &t.Seq, &t.Owner, &retryAt)
		if retryAt > 0 {
			t.RetryAt = time.UnixMilli(retryAt).UTC()
		}
		threads = append(threads, t)
		return err
	}
	err := s.read(ctx, func(c connection) error {
		return c.eachRow(ctx, scan, `
			SELECT name, id, seq, CASE WHEN lease_ends > {now} THEN owner ELSE '' END, retry_at
			FROM claudeturns_threads WHERE `+condition, args...)
	})
	if err != nil {
		return nil, fmt.Errorf("read the threads: %w", err)
	}
	return threads, nil
}
