package host

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// View is a thread's present state, with its latest turns. All its parts are as of one moment.
type View struct {
	Card   Card         `json:"card"`
	Thread *view.Thread `json:"view"`
	// Cursor is where to follow the thread from. Give each later event to the Thread's Apply.
	Cursor Cursor `json:"cursor"`
	// Earlier is for [Thread.TurnsBefore]. It is zero if the view begins with the thread's first turn.
	Earlier int64 `json:"earlier,omitempty"`
}

// TurnPage is some of a thread's turns, oldest first.
type TurnPage struct {
	Turns []*view.Turn `json:"turns"`
	// Earlier is as in a [View].
	Earlier int64 `json:"earlier,omitempty"`
}

// View returns the thread with its latest count turns, or with all for zero. Its cost follows those turns,
// and not the length of the thread. It starts nothing, and works whichever host runs the thread.
func (t *Thread) View(ctx context.Context, count int) (v View, err error) {
	err = t.withHistory(ctx, func(stored history, card Card) error {
		v.Card, v.Cursor = card, Cursor{ID: card.ID, Seq: stored.row.Seq}
		v.Thread, v.Earlier, err = stored.lastTurnsBefore(ctx, stored.row.Seq+1, count)
		if err != nil {
			return err
		}
		v.Thread.Seq = stored.row.Seq
		return stored.addStreamedText(ctx, v.Thread)
	})
	return v, err
}

// TurnsBefore returns count turns from before a [View] or a [TurnPage], given its Earlier. They are as they stand now, so
// for a task that they have left running it reads on to that one's end.
func (t *Thread) TurnsBefore(ctx context.Context, earlier int64, count int) (page TurnPage, err error) {
	err = t.withHistory(ctx, func(stored history, _ Card) error {
		var thread *view.Thread
		earlier = min(max(earlier, 1), stored.row.Seq+1)
		if thread, page.Earlier, err = stored.lastTurnsBefore(ctx, earlier, count); err != nil {
			return err
		}
		page.Turns = slices.Clone(thread.Turns)
		return stored.finish(ctx, thread, earlier)
	})
	return page, err
}

// withHistory fails if the thread is deleted meanwhile, since what was read may then be part of it, or its namesake's.
func (t *Thread) withHistory(ctx context.Context, read func(history, Card) error) error {
	row, err := t.cardRow(ctx)
	if err != nil {
		return err
	}
	card, err := t.host.cardOf(ctx, row)
	if err == nil {
		err = read(history{t.host.readers, row}, card)
	}
	if err != nil {
		return err
	}
	now, err := t.End(ctx)
	if err == nil && now.ID != row.ID {
		err = fmt.Errorf("%w: %q has been deleted", ErrNoThread, t.name)
	}
	return err
}

// history reads a thread's events into a view, up to the last that its row names.
type history struct {
	store *sqlstore.Store
	row   sqlstore.CardRow
}

// viewBefore returns the view at the latest mark that is before an event.
func (h history) viewBefore(ctx context.Context, seq int64) (*view.Thread, error) {
	var (
		mark   view.Mark
		needed []turns.Event
	)
	data, err := h.store.MarkBefore(ctx, h.row.ID, seq)
	if data != nil {
		err = json.Unmarshal(data, &mark)
	}
	if err == nil && len(mark.Needs) > 0 {
		needed, err = h.store.EventsAt(ctx, h.row.ID, mark.Needs)
	}
	if err != nil {
		return nil, fmt.Errorf("read a mark of thread %q: %w", h.row.Name, err)
	}
	return view.From(mark, needed), nil
}

// read gives the events between two numbers, but for the deltas, until take wants no more.
func (h history) read(ctx context.Context, after, before int64, take func(turns.Event) (wantsMore bool)) error {
	types := slices.DeleteFunc(turns.Types(), func(t turns.Type) bool { return t == turns.TypeItemDelta })
	for q := (turns.Query{Types: types, After: after, Before: before, Limit: 512}); q.After+1 < before; {
		page, err := h.store.Find(ctx, h.row.Name, q)
		for _, e := range page {
			if q.After = e.Seq; !take(e) {
				return nil
			}
		}
		if len(page) < q.Limit {
			return err
		}
	}
	return nil
}

// lastTurnsBefore returns the view as it was just before an event. earlier is as in a [View].
func (h history) lastTurnsBefore(ctx context.Context, seq int64, count int) (thread *view.Thread, earlier int64, err error) {
	if count > 0 && int64(count) < seq {
		starts, err := h.store.Find(ctx, h.row.Name, turns.Query{Types: []turns.Type{turns.TypeTurnStarted}, Before: seq, Descending: true, Limit: count + 1})
		if err != nil {
			return nil, 0, err
		}
		if len(starts) > count {
			earlier = starts[count-1].Seq
		}
	}
	if thread, err = h.viewBefore(ctx, earlier); err != nil {
		return nil, 0, err
	}
	err = h.read(ctx, thread.Seq, seq, func(e turns.Event) bool {
		thread.Apply(e)
		return true
	})
	if earlier > 0 {
		thread.KeepLast(count)
	}
	return thread, earlier, err
}

// addStreamedText gives each text that is still open its deltas.
func (h history) addStreamedText(ctx context.Context, thread *view.Thread) error {
	for entry := range thread.All() {
		if entry.IsRunning() && (entry.Kind == view.KindMessage || entry.Kind == view.KindReasoning) {
			deltas, err := h.store.Find(ctx, h.row.Name, turns.Query{Types: []turns.Type{turns.TypeItemDelta}, After: entry.Seq, Before: h.row.Seq + 1})
			for _, e := range deltas {
				thread.Apply(e)
			}
			return err // those were the deltas of any later text too
		}
	}
	return nil
}

// finish reads on from an event until what the view's turns have left open has ended, as a task may many turns later.
func (h history) finish(ctx context.Context, thread *view.Thread, from int64) error {
	var open []*view.Entry
	for entry := range thread.All() {
		open = append(open, entry)
	}
	isOver := func(entry *view.Entry) bool {
		return !entry.IsRunning() && (entry.Request == nil || entry.Request.Outcome != "")
	}
	if open = slices.DeleteFunc(open, isOver); len(open) == 0 {
		return nil
	}
	return h.read(ctx, from-1, h.row.Seq+1, func(e turns.Event) bool {
		thread.Apply(e)
		thread.KeepLast(1)
		open = slices.DeleteFunc(open, isOver)
		return len(open) > 0
	})
}
