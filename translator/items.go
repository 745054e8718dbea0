package translator

import (
	"fmt"
	"strconv"

	"github.com/claudeturns/claudeturns/turns"
)

// items is the ledger of open calls and compactions. Streaming text is in stream.
type items struct {
	Open table[openItem] `json:"open"`
	// Count numbers every item, so that no id repeats whatever ids the CLI uses.
	Count int64 `json:"count"`
}

type openItem struct {
	// Key is how the stream refers to the item.
	Key  string     `json:"key"`
	In   scope      `json:"in"`
	Item turns.Item `json:"item"`
}

func (o openItem) key() string { return o.Key }

// owner is where an item goes: its turn or task, and the call above it.
type owner struct {
	scope
	Parent string
}

const (
	itemPrefix    = "i"
	callPrefix    = "call " // before a call's id, in a key
	compactionKey = "compaction"
)

func (l *items) nextID() string {
	l.Count++
	return itemPrefix + strconv.FormatInt(l.Count, 10)
}

func (l *items) call(id string) *openItem {
	if id == "" {
		return nil
	}
	return l.Open.get(callPrefix + id)
}

func (t *Translator) itemsFull() bool {
	return t.full(t.s.Items.Open.len()+len(t.s.Stream.Blocks), "open items")
}

func (t *Translator) startCall(by owner, item turns.Item) {
	switch id := item.Tool.CallID; {
	case id == "":
		t.startItem("", by, item)
	case t.s.Items.call(id) != nil:
		t.diagnose(turns.CodeDuplicateID, fmt.Sprintf("call %.80q is already open", id))
	default:
		t.startItem(callPrefix+id, by, item)
	}
}

// startItem opens an item. With no key, only the end of its owner closes it.
func (t *Translator) startItem(key string, by owner, item turns.Item) {
	if t.itemsFull() {
		return
	}
	item.ID, item.Parent, item.Status = t.s.Items.nextID(), by.Parent, turns.StatusRunning
	if key == "" {
		key = item.ID
	}
	t.s.Items.Open.add(&openItem{Key: key, In: by.scope, Item: item})
	t.emitIn(by.scope, &turns.ItemStarted{Item: copyItem(item)})
}

func (t *Translator) completeItem(open *openItem) {
	t.s.Items.Open.remove(open.Key)
	t.emitIn(open.In, &turns.ItemCompleted{Item: open.Item})
}

// showText starts and completes a text that was not streamed.
func (t *Translator) showText(by owner, item turns.Item) {
	item.ID, item.Parent = t.s.Items.nextID(), by.Parent
	t.emitIn(by.scope, &turns.ItemStarted{Item: turns.Item{ID: item.ID, Kind: item.Kind, Parent: by.Parent, Status: turns.StatusRunning}})
	t.emitIn(by.scope, &turns.ItemCompleted{Item: item})
}

// closeItems interrupts what a turn or task has open, the newest first, so that
// a subagent's items complete before its delegation.
func (t *Translator) closeItems(in scope) {
	left := t.s.Items.Open.where(func(o *openItem) bool { return o.In == in })
	for i := len(left) - 1; i >= 0; i-- {
		left[i].Item.Status = turns.StatusInterrupted
		if tool := left[i].Item.Tool; tool != nil {
			t.s.Tasks.callAbandoned(tool.CallID)
		}
		t.completeItem(left[i])
	}
}

func (t *Translator) closeTurnItems() {
	t.closeStream(0, turns.StatusInterrupted)
	t.s.Stream = stream{}
	t.closeItems(scope{Turn: t.turnID()})
}
