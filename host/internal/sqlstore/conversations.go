package sqlstore

import (
	"context"
	"database/sql"

	"github.com/claudeturns/claudeturns/dialect"
)

func insertMirror(ctx context.Context, c connection, table string, thread, lastPart int64, parts []dialect.Mirror) error {
	for i, m := range parts {
		err := c.exec(ctx, `
			INSERT INTO `+table+` (thread, part, project, session, file, lines) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT DO NOTHING`, thread, lastPart+1+int64(i), m.Project, m.Session, m.File, m.Rows)
		if err != nil {
			return err
		}
	}
	return nil
}

// Conversation returns a session's mirror as the thread with an id has it, in order. If that has none, it is
// the latest other thread's, or empty if nobody has one. In both cases isOwn is false.
func (s *Store) Conversation(ctx context.Context, thread int64, session string) (parts []dialect.Mirror, isOwn bool, err error) {
	if checkName(session) != nil { // no CLI has such a session
		return nil, false, nil //nolint:nilerr // and so none is stored
	}
	var from int64
	err = s.forLargeRows().query(ctx, func(rows *sql.Rows) error {
		m := dialect.Mirror{Session: session}
		err := rows.Scan(&from, &m.Project, &m.File, &m.Rows)
		parts = append(parts, m)
		return err
	}, `SELECT thread, project, file, lines FROM claudeturns_conversations WHERE session = $2 AND thread = (
			SELECT id FROM claudeturns_threads WHERE id IN (SELECT thread FROM claudeturns_conversations WHERE session = $2)
			ORDER BY id = $1 DESC, id DESC LIMIT 1)
		ORDER BY part`, thread, session)
	if err != nil {
		return nil, false, failedTo("read conversation", session, err)
	}
	return parts, from == thread, nil
}

func replaceForkSource(ctx context.Context, c connection, thread int64, parts []dialect.Mirror) error {
	if err := c.exec(ctx, `DELETE FROM claudeturns_fork_sources WHERE thread = $1`, thread); err != nil {
		return err
	}
	return insertMirror(ctx, c, "claudeturns_fork_sources", thread, 0, parts)
}

// ForkSource returns the [Batch.ForkSource] of the thread with an id, if that is of the session.
func (s *Store) ForkSource(ctx context.Context, thread int64, session string) (parts []dialect.Mirror, err error) {
	if checkName(session) != nil {
		return nil, nil //nolint:nilerr // no CLI has such a session
	}
	err = s.forLargeRows().query(ctx, func(rows *sql.Rows) error {
		m := dialect.Mirror{Session: session}
		err := rows.Scan(&m.Project, &m.File, &m.Rows)
		parts = append(parts, m)
		return err
	}, `SELECT project, file, lines FROM claudeturns_fork_sources WHERE thread = $1 AND session = $2 ORDER BY part`, thread, session)
	return parts, failedTo("read conversation", session, err)
}

// Sessions returns the ids of those that the thread with an id has mirrored.
func (s *Store) Sessions(ctx context.Context, thread int64) (sessions []string, err error) {
	err = s.query(ctx, onto(&sessions), `SELECT DISTINCT session FROM claudeturns_conversations WHERE thread = $1`, thread)
	return sessions, err
}

// OthersWithSession returns the names of the threads, but for the one with an id, that have mirrored a session.
func (s *Store) OthersWithSession(ctx context.Context, thread int64, session string) (names []string, err error) {
	if checkName(session) != nil {
		return nil, nil //nolint:nilerr // no CLI has such a session
	}
	err = s.query(ctx, onto(&names), `SELECT name FROM claudeturns_threads WHERE id <> $1 AND id IN (SELECT thread FROM claudeturns_conversations WHERE session = $2)`, thread, session)
	return names, err
}

// IsNamedWithNoMirror reports that a thread, but for the one with an id, goes on with a session and has mirrored nothing
// yet. It reads the snapshot of every such thread, so it is slow.
func (s *Store) IsNamedWithNoMirror(ctx context.Context, thread int64, session string) (isNamed bool, err error) {
	err = s.forLargeRows().query(ctx, func(*sql.Rows) error {
		isNamed = true
		return nil
	}, `SELECT 1 FROM claudeturns_snapshots AS s
		WHERE thread <> $1 AND NOT EXISTS (SELECT 1 FROM claudeturns_conversations WHERE thread = s.thread) AND {place of $2 in snapshot} > 0
		LIMIT 1`, thread, []byte(`"`+session+`"`))
	return isNamed, err
}
