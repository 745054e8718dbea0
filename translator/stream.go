package translator

import (
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// stream is the ledger of the root message that is being streamed. Its blocks
// are open items of the open turn.
type stream struct {
	MessageID string   `json:"message_id,omitempty"`
	Blocks    []*block `json:"blocks,omitempty"`
}

type block struct {
	Index  int            `json:"index"`
	ItemID string         `json:"item_id"`
	Kind   turns.ItemKind `json:"kind"`
	Text   streamedText   `json:"text"`
}

// streamedText only grows, so events can hold parts of it without a copy.
type streamedText struct {
	strings.Builder
}

// MarshalText writes the text so far.
func (s *streamedText) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads it.
func (s *streamedText) UnmarshalText(text []byte) error {
	s.Reset()
	_, err := s.Write(text)
	return err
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

func (t *Translator) streamStart(m *dialect.Message, b *dialect.StreamStart) {
	t.rootOutput(m.Inputs)
	if !t.wake() {
		return // the whole message follows, and is reported then
	}
	t.closeStream(0, turns.StatusWithdrawn)
	t.goOn()
	t.s.Stream.MessageID, t.s.Turn.Answered = b.MessageID, true
}

func (t *Translator) streamAbandoned(b *dialect.StreamAbandoned) {
	if t.s.Stream.isOf(b.MessageID) {
		t.closeStream(b.From, turns.StatusWithdrawn)
	}
}

// delta opens an item at its first text, so an empty block shows nothing.
func (t *Translator) delta(d dialect.Delta) {
	if d.Text == "" || t.s.Turn == nil || !t.s.Turn.Begun {
		return
	}
	b := t.s.Stream.find(d)
	if b == nil {
		if t.itemsFull() {
			return
		}
		b = &block{Index: d.Index, ItemID: t.s.Items.nextID(), Kind: d.Kind}
		t.s.Stream.Blocks = append(t.s.Stream.Blocks, b)
		t.emitInTurn(&turns.ItemStarted{Item: turns.Item{ID: b.ItemID, Kind: b.Kind, Status: turns.StatusRunning}})
	}
	start := b.Text.Len()
	b.Text.WriteString(d.Text)
	t.emitDelta(b.ItemID, b.Text.String()[start:])
}

// completeStreamed completes the block that a whole text was streamed as, and
// reports whether there was one. A block's index is not its place in the whole
// message, so the oldest of the same kind is the one.
func (t *Translator) completeStreamed(whole turns.Item) bool {
	i := slices.IndexFunc(t.s.Stream.Blocks, func(b *block) bool { return b.Kind == whole.Kind })
	if i < 0 {
		return false
	}
	b := t.s.Stream.Blocks[i]
	t.s.Stream.Blocks = slices.Delete(t.s.Stream.Blocks, i, i+1)
	if !strings.HasPrefix(whole.Text, b.Text.String()) {
		t.closeBlock(b, turns.StatusWithdrawn)
		return false
	}
	whole.ID = b.ItemID
	t.emitInTurn(&turns.ItemCompleted{Item: whole})
	return true
}

// closeStream completes the blocks from an index on with what was streamed.
func (t *Translator) closeStream(from int, status turns.Status) {
	gone := func(b *block) bool { return b.Index >= from }
	for _, b := range t.s.Stream.Blocks {
		if gone(b) {
			t.closeBlock(b, status)
		}
	}
	t.s.Stream.Blocks = slices.DeleteFunc(t.s.Stream.Blocks, gone)
}

func (t *Translator) closeBlock(b *block, status turns.Status) {
	t.emitInTurn(&turns.ItemCompleted{Item: turns.Item{ID: b.ItemID, Kind: b.Kind, Status: status, Text: b.Text.String()}})
}
