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

// Need is a reason for which a thread needs an owner.
type Need struct {
	// condition may use the time, which is $4. The threads that meet it are taken in the order of a column.
	condition, order string
}

// The needs.
var (
	// Lapsed is that of a thread whose owner is gone. It names $4 only because a statement must use each of its arguments.
	Lapsed = Need{`owner <> '' AND lease_ends <= {now} AND CAST($4 AS BIGINT) > 0`, "lease_ends"}
	// Waiting is that of a thread with no owner whose work waits only for a CLI.
	Waiting = Need{`waiting_since > 0 AND owner = '' AND waiting_since <= $4`, "waiting_since"}
	// Retrying is that of any other thread with no owner whose retry is due.
	Retrying = Need{`retry_at > 0 AND retry_at <= $4 AND waiting_since = 0 AND owner = ''`, "retry_at"}
)

// DueThread is one that has some [Need], and its place among those that do. The zero value is before the first.
type DueThread struct {
	Name   string
	at, id int64
}

// Due returns a page of the threads that have a need, the one that has had it longest first.
func (s *Store) Due(ctx context.Context, need Need, now time.Time, after DueThread, limit int) (due []DueThread, err error) {
	statement := fmt.Sprintf(`
		SELECT name, %[1]s, id FROM claudeturns_threads
		WHERE %[2]s AND %[1]s >= $1 AND (%[1]s > $1 OR id > $2) ORDER BY %[1]s, id LIMIT $3`, need.order, need.condition)
	err = s.query(ctx, func(rows *sql.Rows) error {
		var t DueThread
		err := rows.Scan(&t.Name, &t.at, &t.id)
		due = append(due, t)
		return err
	}, statement, after.at, after.id, int64(limit), now.UnixMilli())
	if err != nil {
		return nil, fmt.Errorf("look for threads that need an owner: %w", err)
	}
	return due, nil
}

// Backlog counts, over all threads, the inputs that wait in the store for a CLI, and the retries that are pending.
func (s *Store) Backlog(ctx context.Context) (inputs, retries int, err error) {
	err = s.query(ctx, into(&inputs, &retries), `SELECT
		(SELECT CAST(coalesce(sum(waiting_inputs), 0) AS BIGINT) FROM claudeturns_threads WHERE waiting_since > 0 OR retry_at > 0),
		(SELECT count(*) FROM claudeturns_threads WHERE retry_at > 0)`)
	if err != nil {
		return 0, 0, fmt.Errorf("count the work that waits: %w", err)
	}
	return inputs, retries, nil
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
	err := s.query(ctx, scan, `
		SELECT name, id, seq, CASE WHEN lease_ends > {now} THEN owner ELSE '' END, retry_at
		FROM claudeturns_threads WHERE `+condition, args...)
	if err != nil {
		return nil, fmt.Errorf("read the threads: %w", err)
	}
	return threads, nil
}
