package host

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/turns"
)

// Card is what a list shows of a thread. It is stored with the events, so it costs the same however long the thread is.
// Its texts are cut at 400 bytes.
type Card struct {
	Name string `json:"name"`
	// ID tells the thread from an earlier one of the same name.
	ID int64 `json:"id"`
	// Title is that of the [Settings], or else the start of the first prompt.
	Title string `json:"title"`
	State State  `json:"state"`
	// ActiveAt is when it last got an input, began or ended a turn, or asked something. Until then, it is when it was made.
	ActiveAt time.Time   `json:"active_at,omitzero"`
	Turns    int         `json:"turns"`
	Cost     turns.Money `json:"cost_usd"`
	// Queued counts the inputs that are in no turn yet, and Tasks the work in the background.
	Queued int `json:"queued,omitempty"`
	Tasks  int `json:"tasks,omitempty"`
	// Requests has the oldest few of those that wait for an answer.
	Requests []Asked `json:"requests,omitempty"`
	// Error is what the last turn that asked a model has failed on, until another starts.
	Error *turns.Error `json:"error,omitempty"`
	// RetryAt is when the pending retry is due, if there is one.
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// Asked is a request, in brief. Read it whole in the thread's [View] before you ask a person to allow it.
type Asked struct {
	Request string            `json:"request"`
	Kind    turns.RequestKind `json:"kind"`
	// Tool is the name of the tool, and About the call's command, path or question.
	Tool  string `json:"tool,omitempty"`
	About string `json:"about,omitempty"`
}

// State says what a thread is doing or waiting for. Later releases may add states.
type State string

// The states. A thread has the first that holds.
const (
	StateDeleted        State = "deleted"          // only in [Host.Watch]; the card has only its name and id
	StateWaitsForAnswer State = "waits_for_answer" // a request is open
	StateWaitsForCLI    State = "waits_for_cli"    // it has work, and no CLI is free or has come up
	StateRunning        State = "running"          // a turn is open, or its CLI has an input to start
	StateWaitsForRetry  State = "waits_for_retry"  // see RetryAt
	StateFailed         State = "failed"           // see Error; no retry is planned
	StateBackground     State = "background"       // an agent or a command runs in the background, and a turn may follow
	StateIdle           State = "idle"             // none of these
)

// Card returns what a list shows of the thread. It starts nothing, and works whichever host runs the thread.
func (t *Thread) Card(ctx context.Context) (Card, error) {
	row, err := t.cardRow(ctx)
	if err != nil {
		return Card{}, err
	}
	return t.host.cardOf(ctx, row)
}

func (t *Thread) cardRow(ctx context.Context) (sqlstore.CardRow, error) {
	row, err := t.host.readers.CardOf(ctx, t.name)
	if err == nil && row.ID == 0 {
		err = fmt.Errorf("%w: %q", ErrNoThread, t.name)
	}
	return row, err
}

func (h *Host) cardOf(ctx context.Context, row sqlstore.CardRow) (card Card, err error) {
	if row.IsDeleted() {
		return Card{Name: row.Name, ID: row.ID, State: StateDeleted}, nil
	}
	if row.NeedsFillIn() {
		row.Data, err = h.fillIn(ctx, row)
	}
	if err == nil {
		err = json.Unmarshal(row.Data, &card)
	}
	if err != nil {
		return Card{}, fmt.Errorf("the card of thread %q: %w", row.Name, err)
	}
	card.Name, card.ID, card.ActiveAt = row.Name, row.ID, time.UnixMilli(row.ActiveAt).UTC()
	return card, nil
}

// fillIn reads a thread of an earlier release whole, once. Such a thread has no title of its own.
func (h *Host) fillIn(ctx context.Context, row sqlstore.CardRow) ([]byte, error) {
	keeper, err := loadCardKeeper(ctx, h.readers, row, "")
	if err != nil {
		return nil, err
	}
	card := keeper.encode()
	if err := h.readers.FillIn(ctx, row.ID, card, keeper.marks); err != nil && ctx.Err() == nil {
		h.opts.Log.Warn("claudeturns: a thread's card is not stored, so it will be read whole again", "thread", row.Name, "error", err)
	}
	return card, nil
}
