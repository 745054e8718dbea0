package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// This file keeps what lets a thread be listed and shown without its history: a card, and marks to begin a view at.
// Both follow from the events, and the store looks into neither.

// Card is a thread's line in a list.
type Card struct {
	// ActiveAt orders the list. It is in milliseconds.
	ActiveAt int64
	Data     []byte
}

// IsDeleted reports that the card only tells of its thread's deletion.
func (c Card) IsDeleted() bool { return c.ActiveAt == 0 }

// NeedsFillIn reports that its thread is from schema version 1, and has had no [Store.FillIn].
func (c Card) NeedsFillIn() bool { return c.Data == nil && !c.IsDeleted() }

// Mark is as of the event with a number.
type Mark struct {
	Seq  int64
	Data []byte
}

// CardRow is a card, and what else is known of its thread.
type CardRow struct {
	Card
	ID   int64
	Name string
	// The rest is zero for a thread that has been deleted. Seq is the number of its last event, and the times are a [Batch]'s.
	Seq, RetryAt, WaitingSince int64
}

// GroupOf returns the part of a name before its first slash, or "" if it has none.
func GroupOf(name string) string {
	if group, _, found := strings.Cut(name, "/"); found {
		return group
	}
	return ""
}

func storeCard(ctx context.Context, c connection, thread int64, name string, card Card) error {
	return c.exec(ctx, `
		INSERT INTO claudeturns_cards AS c (thread, name, name_group, active_at, changed_at, version, card) VALUES ($1, $2, $3, $4, {now}, 1, $5)
		ON CONFLICT (thread) DO UPDATE SET active_at = $4, changed_at = {now}, version = c.version + 1, card = $5`,
		thread, name, GroupOf(name), card.ActiveAt, card.Data)
}

func insertMarks(ctx context.Context, c connection, thread int64, marks []Mark) error {
	for _, mark := range marks {
		err := c.exec(ctx, `INSERT INTO claudeturns_marks (thread, seq, mark) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, thread, mark.Seq, mark.Data)
		if err != nil {
			return err
		}
	}
	return nil
}

// FillIn stores the first card and marks of a thread of schema version 1, with no lease. It does nothing
// if the thread has got a card meanwhile, or has been deleted.
func (s *Store) FillIn(ctx context.Context, thread int64, card []byte, marks []Mark) error {
	return s.write(ctx, s.patience, func(ctx context.Context, c connection) error {
		filled, err := c.change(ctx, `UPDATE claudeturns_cards SET card = $2 WHERE thread = $1 AND card IS NULL AND active_at > 0`, thread, card)
		if err != nil || filled == 0 {
			return err
		}
		return insertMarks(ctx, c, thread, marks)
	})
}

// MarkBefore returns the latest of a thread's that is before an event, or nil.
func (s *Store) MarkBefore(ctx context.Context, thread, seq int64) (mark []byte, err error) {
	err = s.query(ctx, into(&mark), `SELECT mark FROM claudeturns_marks WHERE thread = $1 AND seq < $2 ORDER BY seq DESC LIMIT 1`, thread, seq)
	return mark, err
}

// CardOf returns a row with no ID if the thread has no card.
func (s *Store) CardOf(ctx context.Context, thread string) (CardRow, error) {
	if err := checkName(thread); err != nil {
		return CardRow{}, err
	}
	rows, err := s.selectCards(ctx, `thread = `+idOfThread, thread)
	if len(rows) == 0 {
		return CardRow{}, err
	}
	return rows[0], nil
}

// Cards returns those that come after a thread's place in the list, which begins with the latest to be active.
// With a group, it keeps to that.
func (s *Store) Cards(ctx context.Context, group string, activeAt, thread int64, limit int) ([]CardRow, error) {
	const page = `active_at > 0 AND (active_at, thread) < ($1, $2) ORDER BY active_at DESC, thread DESC LIMIT $3`
	if group == "" {
		return s.selectCards(ctx, page, activeAt, thread, int64(limit))
	}
	if err := checkName(group); err != nil {
		return nil, err
	}
	return s.selectCards(ctx, `name_group = $4 AND `+page, activeAt, thread, int64(limit), group)
}

// CardsOf returns those of the threads with some ids, deleted ones too, in the order of those.
func (s *Store) CardsOf(ctx context.Context, threads []int64) ([]CardRow, error) {
	return s.selectCards(ctx, `thread IN (SELECT CAST(value AS BIGINT) FROM {strings of $1}) ORDER BY thread`, stringsOf(threads))
}

func stringsOf(numbers []int64) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.FormatInt(n, 10)
	}
	list, _ := json.Marshal(texts) // strings always encode
	return string(list)
}

func (s *Store) selectCards(ctx context.Context, condition string, args ...any) (cards []CardRow, err error) {
	err = s.query(ctx, func(rows *sql.Rows) error {
		var row CardRow
		err := rows.Scan(&row.ID, &row.Name, &row.ActiveAt, &row.Data, &row.Seq, &row.RetryAt, &row.WaitingSince)
		cards = append(cards, row)
		return err
	}, `SELECT thread, c.name, active_at, card, coalesce(seq, 0), coalesce(retry_at, 0), coalesce(waiting_since, 0)
		FROM claudeturns_cards AS c LEFT JOIN claudeturns_threads ON id = thread WHERE `+condition, args...)
	if err != nil {
		return nil, fmt.Errorf("read the threads' cards: %w", err)
	}
	return cards, nil
}

// Now returns the time on the database's clock.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	var now int64
	err := s.query(ctx, into(&now), `SELECT {now}`)
	return time.UnixMilli(now), err
}

// CardVersions counts the changes of each card that has had one since a time on that clock, by its thread's id.
func (s *Store) CardVersions(ctx context.Context, since time.Time) (map[int64]int64, error) {
	versions := map[int64]int64{}
	err := s.query(ctx, func(rows *sql.Rows) error {
		var thread, version int64
		err := rows.Scan(&thread, &version)
		versions[thread] = version
		return err
	}, `SELECT thread, version FROM claudeturns_cards WHERE changed_at >= $1`, since.UnixMilli())
	return versions, err
}

// ForgetDeleted removes the names of the threads that were deleted at least so long ago.
func (s *Store) ForgetDeleted(ctx context.Context, age time.Duration) error {
	const old = ` FROM claudeturns_cards WHERE active_at = 0 AND changed_at <= {now} - $1`
	var count int64
	if err := s.query(ctx, into(&count), `SELECT count(*)`+old, age.Milliseconds()); err != nil || count == 0 {
		return err
	}
	return s.write(ctx, s.patience, func(ctx context.Context, c connection) error { return c.exec(ctx, `DELETE`+old, age.Milliseconds()) })
}
