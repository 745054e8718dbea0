package content

import (
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// stream is the main agent's message that is being streamed. Its blocks are open items of the open turn.
// It is stored in a snapshot as it is.
type stream struct {
	MessageID string   `json:"message_id,omitempty"`
	Blocks    []*block `json:"blocks,omitempty"`
}

type block struct {
	Index  int            `json:"index"`
	ItemID string         `json:"item_id"`
	Kind   turns.ItemKind `json:"kind"`
	// Text is all that buffer holds. That only grows, so events can hold parts of it without a copy.
	Text   string `json:"text"`
	buffer strings.Builder
}

func (b *block) append(text string) {
	b.buffer.WriteString(text)
	b.Text = b.buffer.String()
}

func (b *block) close(out output.Writer, status turns.Status) {
	out.EmitInTurn(&turns.ItemCompleted{Item: turns.Item{ID: b.ItemID, Kind: b.Kind, Status: status, Text: b.Text}})
}

// isOf gives a message with no id the benefit of the doubt.
func (s *stream) isOf(messageID string) bool {
	return s.MessageID == messageID || s.MessageID == "" || messageID == ""
}

func (s *stream) find(d dialect.Delta) *block {
	for _, b := range slices.Backward(s.Blocks) {
		if b.Index == d.Index && b.Kind == d.Kind {
			return b
		}
	}
	return nil
}

// closeFrom completes the blocks from an index on with what was streamed.
func (s *stream) closeFrom(out output.Writer, index int, status turns.Status) {
	gone := func(b *block) bool { return b.Index >= index }
	for _, b := range s.Blocks {
		if gone(b) {
			b.close(out, status)
		}
	}
	s.Blocks = slices.DeleteFunc(s.Blocks, gone)
}

// StartStream withdraws what is left of the message before.
func (l *Ledger) StartStream(out output.Writer, messageID string) {
	l.stream.closeFrom(out, 0, turns.StatusWithdrawn)
	l.stream.MessageID = messageID
}

// AbandonStream withdraws the blocks that the CLI has given up.
func (l *Ledger) AbandonStream(out output.Writer, b *dialect.StreamAbandoned) {
	if l.stream.isOf(b.MessageID) {
		l.stream.closeFrom(out, b.From, turns.StatusWithdrawn)
	}
}

// WithdrawOtherStream is for a whole message of the main agent, which may not be the streamed one.
func (l *Ledger) WithdrawOtherStream(out output.Writer, a *dialect.Assistant) {
	if a.Synthetic || !l.stream.isOf(a.MessageID) {
		l.stream.closeFrom(out, 0, turns.StatusWithdrawn)
	}
}

// ShowDelta opens an item at a block's first text.
func (l *Ledger) ShowDelta(out output.Writer, d dialect.Delta) {
	b := l.stream.find(d)
	if b == nil {
		if !l.hasRoom(out) {
			return
		}
		b = &block{Index: d.Index, ItemID: l.nextID(), Kind: d.Kind}
		l.stream.Blocks = append(l.stream.Blocks, b)
		out.EmitInTurn(&turns.ItemStarted{Item: turns.Item{ID: b.ItemID, Kind: b.Kind, Status: turns.StatusRunning}})
	}
	start := len(b.Text)
	b.append(d.Text)
	out.EmitDelta(b.ItemID, b.Text[start:])
}

// CatchUp adds a delta that was shown before. It reports false if its item is not streaming.
func (l *Ledger) CatchUp(itemID, text string) bool {
	i := slices.IndexFunc(l.stream.Blocks, func(b *block) bool { return b.ItemID == itemID })
	if i >= 0 {
		l.stream.Blocks[i].append(text)
	}
	return i >= 0
}

// showMainAgentText completes the item that the text was streamed as, if it was. A block's
// index is not its place in the whole message, so that is the oldest of its kind.
func (l *Ledger) showMainAgentText(out output.Writer, whole turns.Item) {
	if i := slices.IndexFunc(l.stream.Blocks, func(b *block) bool { return b.Kind == whole.Kind }); i >= 0 {
		streamed := l.stream.Blocks[i]
		l.stream.Blocks = slices.Delete(l.stream.Blocks, i, i+1)
		if strings.HasPrefix(whole.Text, streamed.Text) {
			whole.ID = streamed.ItemID
			out.EmitInTurn(&turns.ItemCompleted{Item: whole})
			return
		}
		streamed.close(out, turns.StatusWithdrawn)
	}
	l.ShowText(out, Owner{Scope: out.Turn}, whole)
}
