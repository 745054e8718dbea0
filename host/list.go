package host

import (
	"context"
	"fmt"
	"math"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
)

// ListQuery selects threads. The zero value gives the 50 that were active last.
type ListQuery struct {
	// Group keeps the threads whose names begin with it and a slash, such as "acme/ticket-7" for "acme". It has no
	// slash itself. A page of one group costs no more for the threads of others.
	Group string
	// Keep, if set, is asked about each name. The threads that it refuses are read and passed over.
	Keep func(name string) bool
	// After is the Next of the page before.
	After string
	// Limit is the most cards of a page. Zero means 50.
	Limit int
}

// Page is a part of the list of threads.
type Page struct {
	Cards []Card `json:"threads"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

func (q ListQuery) keeps(name string) bool {
	return (q.Group == "" || q.Group == sqlstore.GroupOf(name)) && (q.Keep == nil || q.Keep(name))
}

// List returns a page of the store's threads, the one that was active last first. It reads no history, and starts nothing.
// A thread that is active between two pages moves to the first, where [Host.Watch] reports it.
func (h *Host) List(ctx context.Context, q ListQuery) (Page, error) {
	const defaultLimit = 50
	if q.Limit <= 0 {
		q.Limit = defaultLimit
	}
	rows, err := h.keptRows(ctx, q)
	page := Page{Cards: []Card{}}
	if len(rows) > q.Limit {
		rows = rows[:q.Limit]
		page.Next = fmt.Sprintf("%d-%d", rows[q.Limit-1].ActiveAt, rows[q.Limit-1].ID)
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		var card Card
		card, err = h.cardOf(ctx, rows[i])
		page.Cards = append(page.Cards, card)
	}
	if err != nil {
		return Page{}, err
	}
	return page, nil
}

// keptRows returns more than the limit if there is a further page.
func (h *Host) keptRows(ctx context.Context, q ListQuery) (kept []sqlstore.CardRow, err error) {
	const mostAtOnce = 1000
	activeAt, id := int64(math.MaxInt64), int64(0)
	if q.After != "" {
		activeAt, id, err = parsePair(q.After)
	}
	for size := min(q.Limit, mostAtOnce) + 1; err == nil && len(kept) <= q.Limit; size = min(size*2, mostAtOnce) {
		var rows []sqlstore.CardRow
		rows, err = h.readers.Cards(ctx, q.Group, activeAt, id, size)
		for _, row := range rows {
			if activeAt, id = row.ActiveAt, row.ID; q.keeps(row.Name) {
				kept = append(kept, row)
			}
		}
		if len(rows) < size {
			break
		}
	}
	return kept, err
}
