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
	messageID string
	blocks    []*block
}

type block struct {
	index  int
	itemID string
	kind   turns.ItemKind
	// text only grows, so events can hold parts of it without a copy.
	text strings.Builder
}

// isOf gives a message with no id the benefit of the doubt.
func (s *stream) isOf(messageID string) bool {
	return s.messageID == messageID || s.messageID == "" || messageID == ""
}

func (s *stream) find(d dialect.Delta) *block {
	for _, b := range slices.Backward(s.blocks) {
		if b.index == d.Index && b.kind == d.Kind {
			return b
		}
	}
	return nil
}

func (s *stream) startBlock(out *output, in scope, itemID string, d dialect.Delta) *block {
	b := &block{index: d.Index, itemID: itemID, kind: d.Kind}
	s.blocks = append(s.blocks, b)
	out.emitIn(in, &turns.ItemStarted{Item: turns.Item{ID: itemID, Kind: b.kind, Status: turns.StatusRunning}})
	return b
}

func (b *block) append(out *output, in scope, text string) {
	start := b.text.Len()
	b.text.WriteString(text)
	out.emitDelta(in, b.itemID, b.text.String()[start:])
}

// take removes the block that a whole text was streamed as, if there is one. A
// block's index is not its place in the whole message, so it is the oldest of its kind.
func (s *stream) take(kind turns.ItemKind) *block {
	i := slices.IndexFunc(s.blocks, func(b *block) bool { return b.kind == kind })
	if i < 0 {
		return nil
	}
	b := s.blocks[i]
	s.blocks = slices.Delete(s.blocks, i, i+1)
	return b
}

// closeFrom completes the blocks from an index on with what was streamed.
func (s *stream) closeFrom(out *output, in scope, index int, status turns.Status) {
	gone := func(b *block) bool { return b.index >= index }
	for _, b := range s.blocks {
		if gone(b) {
			b.close(out, in, status)
		}
	}
	s.blocks = slices.DeleteFunc(s.blocks, gone)
}

func (b *block) close(out *output, in scope, status turns.Status) {
	out.emitIn(in, &turns.ItemCompleted{Item: turns.Item{ID: b.itemID, Kind: b.kind, Status: status, Text: b.text.String()}})
}
