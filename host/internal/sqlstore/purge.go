package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// This file removes what was stored of a thread that has been deleted.

// A purge deletes as many rows at a time as take about purgeSlice, so that no other write waits for long.
const (
	purgeSlice               = 2 * time.Millisecond
	fewestPurged, mostPurged = 4, 4096
)

var errLogInUse = errors.New("a reader keeps SQLite's log from being emptied")

// Unpurged returns the ids of some threads that were deleted at least so long ago, and are not purged yet.
func (s *Store) Unpurged(ctx context.Context, age time.Duration) (threads []int64, err error) {
	err = s.query(ctx, onto(&threads), `SELECT thread FROM claudeturns_deleted WHERE deleted_at <= {now} - $1 ORDER BY thread DESC LIMIT 100`, age.Milliseconds())
	return threads, err
}

// Purge removes all that was stored of threads after their [Lease.Delete], from SQLite's log too. If it fails, call it again.
func (s *Store) Purge(ctx context.Context, threads ...int64) error {
	for _, thread := range threads {
		for _, table := range [][2]string{
			{"events", "seq"}, {"conversations", "part"}, {"fork_copies", "part"}, {"forks", "session"},
			{"marks", "seq"}, {"inputs", "id"}, {"snapshots", "thread"}, {"settings", "thread"},
		} {
			if err := s.purgeTable(ctx, thread, "claudeturns_"+table[0], table[1]); err != nil {
				return fmt.Errorf("remove a deleted thread's %s: %w", table[0], err)
			}
		}
	}
	if s.pool.engine.isFile && len(threads) > 0 {
		if err := s.emptyLog(ctx); err != nil {
			return fmt.Errorf("remove the last copy of a deleted thread: %w", err)
		}
	}
	for _, thread := range threads {
		err := s.write(ctx, s.patience, func(ctx context.Context, c connection) error {
			return c.exec(ctx, `DELETE FROM claudeturns_deleted WHERE thread = $1`, thread)
		})
		if err != nil {
			return fmt.Errorf("finish deleting a thread: %w", err)
		}
	}
	return nil
}

func (s *Store) purgeTable(ctx context.Context, thread int64, table, key string) error {
	statement := fmt.Sprintf(`DELETE FROM %[1]s WHERE thread = $1 AND %[2]s <= (
		SELECT max(%[2]s) FROM (SELECT %[2]s FROM %[1]s WHERE thread = $1 ORDER BY %[2]s LIMIT $2) AS first_rows)`, table, key)
	for count := int64(fewestPurged); ; {
		var (
			deleted int64
			took    time.Duration
		)
		err := s.write(ctx, s.patience, func(ctx context.Context, c connection) (err error) {
			start := time.Now()
			deleted, err = c.change(ctx, statement, thread, count)
			took = time.Since(start)
			return err
		})
		switch {
		case err != nil || deleted < count:
			return err
		case took < purgeSlice:
			count = min(count*2, mostPurged)
		case took > 2*purgeSlice:
			count = max(count/2, fewestPurged)
		}
		time.Sleep(took) // another process's writer is in no queue, and needs a gap
	}
}

// emptyLog keeps the writers out while it waits for the readers, so it waits only briefly, and tries again.
func (s *Store) emptyLog(ctx context.Context) error {
	const pause = 50 * time.Millisecond
	for giveUpAt := time.Now().Add(s.patience); ; time.Sleep(pause) {
		var isBusy bool
		err := s.withConn(ctx, s.pool.writes, func(ctx context.Context, _ *sql.Conn, c connection) error {
			if err := c.exec(ctx, `PRAGMA busy_timeout = 10`); err != nil {
				return err
			}
			err := c.eachRow(ctx, into(&isBusy, new(int64), new(int64)), `PRAGMA wal_checkpoint(TRUNCATE)`)
			return errors.Join(err, c.exec(ctx, c.engine.beforeUse))
		})
		switch {
		case err != nil || !isBusy:
			return err
		case time.Now().After(giveUpAt):
			return errLogInUse
		}
	}
}

// wipeFreePagesOfVersion1 rewrites a SQLite file that is about to be migrated. That version left what
// it had deleted or replaced in the file, where no later purge would find it.
func (s *Store) wipeFreePagesOfVersion1(ctx context.Context) error {
	var isVersion1 bool
	err := s.query(ctx, into(&isVersion1), `
		SELECT count(*) = 1 AND max(name) = 'claudeturns_threads' FROM sqlite_master WHERE name IN ('claudeturns_threads', 'claudeturns_deleted')`)
	if err != nil || !isVersion1 {
		return err
	}
	const longestRewrite = time.Hour
	return s.ForOwners(longestRewrite).withConn(ctx, s.pool.writes, func(ctx context.Context, _ *sql.Conn, c connection) error {
		return c.exec(ctx, `VACUUM`)
	})
}
