package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// idOfThread is the id of the thread whose name is the first argument.
const idOfThread = `(SELECT id FROM claudeturns_threads WHERE name = $1)`

// Find returns one page of a thread's events, as [turns.Log.Find] does.
func (s *Store) Find(ctx context.Context, thread string, q turns.Query) ([]turns.Event, error) {
	if err := checkName(thread); err != nil {
		return nil, err
	}
	statement, args := selectEvents(thread, q)
	page, err := s.queryEvents(ctx, statement, args...)
	return page, failedTo("read the events of thread", thread, err)
}

// EventsAt returns those with some numbers, of the thread with an id, in order.
func (s *Store) EventsAt(ctx context.Context, thread int64, seqs []int64) ([]turns.Event, error) {
	return s.queryEvents(ctx, `
		SELECT event FROM claudeturns_events WHERE thread = $2 AND seq IN (SELECT CAST(value AS BIGINT) FROM {strings of $1}) ORDER BY seq`,
		stringsOf(seqs), thread)
}

func (s *Store) queryEvents(ctx context.Context, statement string, args ...any) ([]turns.Event, error) {
	var lines [][]byte
	err := s.query(ctx, onto(&lines), statement, args...)
	page := slices.Grow([]turns.Event(nil), len(lines))[:len(lines)]
	for i := 0; i < len(lines) && err == nil; i++ { // not while it holds a connection
		err = page[i].UnmarshalJSON(lines[i])
	}
	if err != nil {
		return nil, err
	}
	return page, nil
}

// selectEvents takes a page of each type, and then the page of those.
func selectEvents(thread string, q turns.Query) (statement string, args []any) {
	before, limit, direction := q.Before, int64(q.Limit), "ASC"
	if before == 0 {
		before = math.MaxInt64
	}
	if limit <= 0 {
		limit = math.MaxInt64
	}
	if q.Descending {
		direction = "DESC"
	}
	args = []any{thread, q.After, before, limit}
	from := `FROM claudeturns_events WHERE thread = ` + idOfThread
	if len(q.Types) == 0 {
		return `SELECT event ` + from + ` AND seq > $2 AND seq < $3 ORDER BY seq ` + direction + ` LIMIT $4`, args
	}
	var pages []string
	for _, t := range slices.Compact(slices.Sorted(slices.Values(q.Types))) {
		args = append(args, string(t))
		pages = append(pages, fmt.Sprintf(
			`SELECT * FROM (SELECT seq, event %s AND type = $%d AND seq + 0 > $2 AND seq + 0 < $3 ORDER BY seq + 0 %s LIMIT $4) AS page`,
			from, len(args), direction))
	}
	return `SELECT event FROM (` + strings.Join(pages, " UNION ALL ") + `) AS pages ORDER BY seq ` + direction + ` LIMIT $4`, args
}

// The bounds of a [Store.Page]. It has at least one event, however large.
const (
	PageEvents = 256
	PageBytes  = 128 << 10
)

// Line is an event as JSON.
type Line struct {
	Seq  int64
	JSON []byte
}

const (
	selectLines = `SELECT seq, event FROM claudeturns_events WHERE thread = $1 AND seq > $2 AND $4 > 0 ORDER BY seq LIMIT $3`
	// selectLinesThatFit is for a server, which would send all the rows before it learns that the page is full.
	selectLinesThatFit = `
		SELECT seq, event FROM (
			SELECT seq, event, sum(octet_length(event)) OVER (ORDER BY seq ROWS UNBOUNDED PRECEDING) - octet_length(event) AS bytes_before
			FROM (SELECT seq, event FROM claudeturns_events WHERE thread = $1 AND seq > $2 ORDER BY seq LIMIT $3) AS most) AS counted
		WHERE bytes_before < $4 ORDER BY seq`
)

// Page returns the next events of the thread with an id.
func (s *Store) Page(ctx context.Context, thread, after int64) (page []Line, err error) {
	size := 0
	err = s.query(ctx, func(rows *sql.Rows) error {
		var line Line
		if err := rows.Scan(&line.Seq, &line.JSON); err != nil {
			return err
		}
		if page, size = append(page, line), size+len(line.JSON); size >= PageBytes {
			return errEnough
		}
		return nil
	}, s.pool.engine.selectPage, thread, after, int64(PageEvents), int64(PageBytes))
	if err != nil {
		return nil, fmt.Errorf("read a page of events: %w", err)
	}
	return page, nil
}

// Snapshot returns the latest that was stored with a [Batch] of the thread, or nil.
func (s *Store) Snapshot(ctx context.Context, thread string) ([]byte, error) {
	return s.bytesOf(ctx, thread, "read the snapshot of thread", `SELECT snapshot FROM claudeturns_snapshots WHERE thread = `+idOfThread)
}

// Settings is [Store.Snapshot] for a batch's Settings.
func (s *Store) Settings(ctx context.Context, thread string) ([]byte, error) {
	return s.bytesOf(ctx, thread, "read the settings of thread", `SELECT settings FROM claudeturns_settings WHERE thread = `+idOfThread)
}

func (s *Store) bytesOf(ctx context.Context, thread, action, statement string) (data []byte, err error) {
	if err := checkName(thread); err != nil {
		return nil, err
	}
	err = s.query(ctx, into(&data), statement, thread)
	return data, failedTo(action, thread, err)
}

// eventRow is an event as it is stored.
type eventRow struct {
	seq        int64
	kind, json string
}

func encodeEvents(events []turns.Event, after int64) ([]eventRow, error) {
	rows := make([]eventRow, len(events))
	for i, e := range events {
		if e.Seq <= after {
			return nil, fmt.Errorf("event %d cannot follow event %d", e.Seq, after)
		}
		line, err := e.MarshalJSON()
		if err != nil {
			return nil, err
		}
		after, rows[i] = e.Seq, eventRow{seq: e.Seq, kind: string(e.Type()), json: string(line)}
	}
	return rows, nil
}

// rowsPerInsert saves round trips, and keeps the kinds of statement few enough for a driver's cache.
const rowsPerInsert = 32

func insertEvents(ctx context.Context, c connection, thread int64, rows []eventRow) error {
	for chunk := range slices.Chunk(rows, rowsPerInsert) {
		args, values := []any{thread}, make([]string, len(chunk))
		for i, row := range chunk {
			values[i] = fmt.Sprintf("($1, $%d, $%d, $%d)", len(args)+1, len(args)+2, len(args)+3)
			args = append(args, row.seq, row.kind, row.json)
		}
		if err := c.exec(ctx, `INSERT INTO claudeturns_events (thread, seq, type, event) VALUES `+strings.Join(values, ", "), args...); err != nil {
			return err
		}
	}
	return nil
}
