package translator

import (
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// CatchUp gives a restored translator the item.delta events that were stored after its snapshot,
// so that its numbering and its streaming texts go on from those. Call it before anything else.
//
// It stops with an error at an event that is no delta of an open text, or not the next in number.
func (t *Translator) CatchUp(deltas []turns.Event) error {
	for _, e := range deltas {
		delta, isDelta := e.Body.(*turns.ItemDelta)
		if !isDelta || e.Seq != t.out.seq+1 {
			return fmt.Errorf("catch up: event %d (%s) is not the delta that follows event %d", e.Seq, e.Type(), t.out.seq)
		}
		i := slices.IndexFunc(t.stream.blocks, func(b *block) bool { return b.itemID == delta.ItemID })
		if i < 0 {
			return fmt.Errorf("catch up: event %d is for item %.80q, which is not streaming", e.Seq, delta.ItemID)
		}
		t.stream.blocks[i].text.WriteString(clean(delta.Text))
		t.out.seq = e.Seq
	}
	return nil
}
