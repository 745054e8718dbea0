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

// Conversation returns a session's mirror for the thread with an id, in order, and the id of the thread that holds it.
// It is the first of these that there is: its [Fork.Copy], if the source is deleted; its own; the latest other thread's.
// The holder is zero if the mirror is empty.
func (s *Store) Conversation(ctx context.Context, thread int64, session string) (parts []dialect.Mirror, holder int64, err error) {
	if checkName(session) != nil { // no CLI has such a session
		return nil, 0, nil //nolint:nilerr // and so none is stored
	}
	scan := func(rows *sql.Rows) error {
		m := dialect.Mirror{Session: session}
		err := rows.Scan(&holder, &m.Project, &m.File, &m.Rows, new(int64))
		parts = append(parts, m)
		return err
	}
	err = s.forLargeRows().query(ctx, scan, `
		WITH copied AS (
			SELECT source, project, file, lines, part FROM claudeturns_forks JOIN claudeturns_fork_copies USING (thread, session)
			WHERE thread = $1 AND session = $2 AND NOT EXISTS (SELECT 1 FROM claudeturns_threads WHERE id = source))
		SELECT * FROM copied
		UNION ALL
		SELECT thread, project, file, lines, part FROM claudeturns_conversations WHERE NOT EXISTS (SELECT 1 FROM copied) AND session = $2 AND thread = (
			SELECT id FROM claudeturns_threads WHERE id IN (SELECT thread FROM claudeturns_conversations WHERE session = $2)
			ORDER BY id = $1 DESC, id DESC LIMIT 1)
		ORDER BY part`, thread, session)
	if err != nil {
		return nil, 0, failedTo("read conversation", session, err)
	}
	return parts, holder, nil
}

// Mentions reports that a text is in some conversation of the thread with an id.
func (s *Store) Mentions(ctx context.Context, thread int64, text string) (isFound bool, err error) {
	err = s.forLargeRows().query(ctx, into(&isFound), `
		SELECT EXISTS (SELECT 1 FROM claudeturns_conversations WHERE thread = $1 AND {place of $2 in lines} > 0)`, thread, []byte(text))
	return isFound, err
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
	if checkName(session) != nil {
		return false, nil //nolint:nilerr // no CLI has such a session
	}
	err = s.forLargeRows().query(ctx, func(*sql.Rows) error {
		isNamed = true
		return nil
	}, `SELECT 1 FROM claudeturns_snapshots AS s
		WHERE thread <> $1 AND NOT EXISTS (SELECT 1 FROM claudeturns_conversations WHERE thread = s.thread)
			AND NOT EXISTS (SELECT 1 FROM claudeturns_forks WHERE thread = s.thread AND session = $3) AND {place of $2 in snapshot} > 0
		LIMIT 1`, thread, []byte(`"`+session+`"`), session)
	return isNamed, err
}
