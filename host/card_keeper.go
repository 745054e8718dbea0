package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

const (
	// eventsPerMark bounds what a view, or a new owner, reads before the part that it wants. Deltas do not count.
	eventsPerMark = 64
	cardTextBytes = 400
	cardRequests  = 5
)

// cardKeeper adds a thread's card and marks to the batches that change them.
type cardKeeper struct {
	thread *view.Thread
	// title is that of the settings. retryAt and isWaiting are as of the latest snapshot.
	title     string
	retryAt   time.Time
	isWaiting bool
	activeAt  int64
	// stored is the card as the store has it, and marks has those that it lacks.
	stored    sqlstore.Card
	marks     []sqlstore.Mark
	sinceMark int
}

func newCardKeeper() *cardKeeper { return &cardKeeper{thread: &view.Thread{OpenOnly: true}} }

func loadCardKeeper(ctx context.Context, from *sqlstore.Store, row sqlstore.CardRow, title string) (*cardKeeper, error) {
	stored := history{from, row}
	thread, err := stored.viewBefore(ctx, row.Seq+1)
	if err != nil {
		return nil, err
	}
	thread.OpenOnly = true
	k := &cardKeeper{thread: thread, title: title, isWaiting: row.WaitingSince > 0, stored: row.Card}
	if row.RetryAt > 0 {
		k.retryAt = time.UnixMilli(row.RetryAt)
	}
	err = stored.read(ctx, thread.Seq, row.Seq+1, func(e turns.Event) bool {
		k.take(e)
		return true
	})
	k.activeAt = row.ActiveAt
	return k, err
}

func (k *cardKeeper) take(e turns.Event) {
	switch e.Type() {
	case turns.TypeItemDelta:
		return
	case turns.TypeInputAccepted, turns.TypeTurnStarted, turns.TypeTurnCompleted, turns.TypeRequestOpened:
		k.activeAt = max(k.activeAt, e.At.UnixMilli())
	default:
		k.activeAt = cmp.Or(k.activeAt, e.At.UnixMilli())
	}
	k.thread.Apply(e)
	if k.sinceMark++; k.sinceMark >= eventsPerMark {
		data, _ := json.Marshal(k.thread.Mark()) // it holds only what events do, which are stored as JSON too
		k.marks, k.sinceMark = append(k.marks, sqlstore.Mark{Seq: e.Seq, Data: data}), 0
	}
}

// complete must be given each batch once, in order. A nil keeper adds nothing.
func (k *cardKeeper) complete(b sqlstore.Batch) sqlstore.Batch {
	if k == nil || len(b.Snapshot)+len(b.Settings) == 0 { // any event but a delta comes with a snapshot
		return b
	}
	for _, e := range b.Events {
		k.take(e)
	}
	if len(b.Snapshot) > 0 {
		k.retryAt, k.isWaiting = b.RetryAt, !b.WaitingSince.IsZero()
	}
	if len(b.Settings) > 0 {
		var settings storedSettings
		_ = json.Unmarshal(b.Settings, &settings) // they have just been encoded
		k.title, k.activeAt = settings.Title, cmp.Or(k.activeAt, time.Now().UnixMilli())
	}
	// A thread with neither events nor settings is about to be deleted, since its first call was refused.
	card := sqlstore.Card{ActiveAt: k.activeAt, Data: k.encode()}
	if card.ActiveAt > 0 && (card.ActiveAt != k.stored.ActiveAt || !bytes.Equal(card.Data, k.stored.Data)) {
		b.Card, k.stored = &card, card
	}
	b.Marks, k.marks = k.marks, nil
	return b
}

// encode leaves out what the card's row has: the name, the id and the time.
func (k *cardKeeper) encode() []byte {
	t := k.thread
	card := Card{Title: cmp.Or(k.title, t.Title), State: k.state(), Turns: t.Totals.Turns, Cost: t.Totals.Cost, Queued: len(t.Queued), Tasks: len(t.Tasks)}
	if card.Title == "" && len(t.Queued) > 0 {
		card.Title = t.Queued[0].Title()
	}
	card.Title = cut(card.Title)
	for _, request := range t.Requests[:min(len(t.Requests), cardRequests)] {
		card.Requests = append(card.Requests, askedOf(request))
	}
	if t.Outcome.Error != nil && t.OpenTurn() == nil {
		failure := *t.Outcome.Error
		failure.Message = cut(failure.Message)
		card.Error = &failure
	}
	if !k.retryAt.IsZero() && !k.triesCLIAgain() {
		card.RetryAt = k.retryAt.Truncate(time.Millisecond).UTC()
	}
	data, _ := json.Marshal(card) // as for a mark
	return data
}

// triesCLIAgain reports that the time to open the thread again is not that of a retry, since a prompt that waits
// rules one out. It is when a CLI that did not come up is started once more.
func (k *cardKeeper) triesCLIAgain() bool { return !k.retryAt.IsZero() && k.thread.HasPromptToStart() }

func (k *cardKeeper) state() State {
	t, hasRetry := k.thread, !k.retryAt.IsZero()
	switch {
	case len(t.Requests) > 0:
		return StateWaitsForAnswer
	case k.isWaiting || k.triesCLIAgain():
		return StateWaitsForCLI
	case t.OpenTurn() != nil || len(t.Queued) > 0 && !hasRetry:
		return StateRunning
	case hasRetry:
		return StateWaitsForRetry
	case t.Outcome.Error != nil:
		return StateFailed
	case slices.ContainsFunc(t.Tasks, func(task *view.Task) bool { return !task.Ambient }):
		return StateBackground
	}
	return StateIdle
}

func askedOf(request *view.Request) Asked {
	asked := Asked{Request: request.Request, Kind: request.Kind}
	if tool := request.Tool; tool != nil {
		asked.Tool, asked.About = cut(tool.Name), cut(cmp.Or(tool.Command, tool.Path, tool.URL, tool.Query, tool.Plan))
		if len(tool.Questions) > 0 {
			asked.About = cut(tool.Questions[0].Text)
		}
	}
	return asked
}

func cut(text string) string {
	if len(text) <= cardTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:cardTextBytes-len("…")], "") + "…"
}
