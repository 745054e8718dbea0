package sqlstore

import (
	"context"
	"database/sql"

	"github.com/claudeturns/claudeturns/dialect"
)

// Fork says that a thread forks a session which is not its own. That is kept for as long as the thread.
type Fork struct {
	Session string
	// Source is the id of the thread that has the session. It is zero if none is known to, as for one from a terminal.
	Source int64
	// Copy is the source's mirror. It is kept until [Batch.DropsForkCopy].
	Copy []dialect.Mirror
}

// insertFork also takes on the source's own forks, since the conversation goes back to those sessions too.
func insertFork(ctx context.Context, c connection, thread int64, f Fork) error {
	if checkName(f.Session) != nil {
		return nil //nolint:nilerr // no CLI has such a session
	}
	err := c.exec(ctx, `
		INSERT INTO claudeturns_forks (thread, session, source) VALUES ($1, $2, $3)
		ON CONFLICT (thread, session) DO UPDATE SET source = excluded.source WHERE excluded.source <> 0`, thread, f.Session, f.Source)
	if err != nil {
		return err
	}
	err = c.exec(ctx, `
		INSERT INTO claudeturns_forks (thread, session, source) SELECT CAST($1 AS BIGINT), session, source FROM claudeturns_forks WHERE thread = $2
		ON CONFLICT DO NOTHING`, thread, f.Source)
	if err != nil {
		return err
	}
	return insertMirror(ctx, c, "claudeturns_fork_copies", thread, 0, f.Copy)
}

// ClaimForks makes the thread with an id the source of each fork of a session that has no source yet.
func (s *Store) ClaimForks(ctx context.Context, thread int64, session string) error {
	return s.write(ctx, s.patience, func(ctx context.Context, c connection) error {
		return c.exec(ctx, `UPDATE claudeturns_forks SET source = $1 WHERE session = $2 AND source = 0`, thread, session)
	})
}

// Forked returns the sessions of other threads that the thread with an id has forked, by whether that source is deleted.
func (s *Store) Forked(ctx context.Context, thread int64) (living, deleted []string, err error) {
	err = s.query(ctx, func(rows *sql.Rows) error {
		var (
			session string
			lives   bool
		)
		err := rows.Scan(&session, &lives)
		if lives {
			living = append(living, session)
		} else {
			deleted = append(deleted, session)
		}
		return err
	}, `SELECT session, EXISTS (SELECT 1 FROM claudeturns_threads WHERE id = source) FROM claudeturns_forks WHERE thread = $1 AND source <> 0`, thread)
	return living, deleted, err
}

// Forker is a thread that has forked a session, or is to.
type Forker struct {
	ID   int64
	Name string
}

// Forkers returns those of a session, but for the thread with an id.
func (s *Store) Forkers(ctx context.Context, thread int64, session string) (forkers []Forker, err error) {
	if checkName(session) != nil {
		return nil, nil //nolint:nilerr // no CLI has such a session
	}
	err = s.query(ctx, func(rows *sql.Rows) error {
		var f Forker
		err := rows.Scan(&f.ID, &f.Name)
		forkers = append(forkers, f)
		return err
	}, `SELECT id, name FROM claudeturns_threads WHERE id <> $1 AND id IN (SELECT thread FROM claudeturns_forks WHERE session = $2)`, thread, session)
	return forkers, err
}
