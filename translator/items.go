package translator

import (
	"strconv"

	"github.com/claudeturns/claudeturns/turns"
)

// items is the ledger of open calls and compactions. Streaming text is in stream.
type items struct {
	open table[openItem]
	// count numbers every item, so that no id repeats whatever ids the CLI uses.
	count int64
}

type openItem struct {
	// ref is how the stream refers to the item.
	ref  string
	in   scope
	item turns.Item
}

func (o openItem) key() string { return o.ref }

// owner is where an item goes: its turn or task, and the call above it.
type owner struct {
	scope
	parent string
}

const (
	itemPrefix    = "i"
	callPrefix    = "call " // before a call's id, in a ref
	compactionRef = "compaction"
)

func (l *items) nextID() string {
	l.count++
	return itemPrefix + strconv.FormatInt(l.count, 10)
}

func (l *items) call(id string) *openItem {
	if id == "" {
		return nil
	}
	return l.open.get(callPrefix + id)
}

// start opens an item. With no ref, only the end of its owner closes it.
func (l *items) start(out *output, ref string, by owner, item turns.Item) {
	item.ID, item.Parent, item.Status = l.nextID(), by.parent, turns.StatusRunning
	if ref == "" {
		ref = item.ID
	}
	l.open.add(&openItem{ref: ref, in: by.scope, item: item})
	out.emitIn(by.scope, &turns.ItemStarted{Item: copyItem(item)})
}

func (l *items) complete(out *output, done *openItem) {
	l.open.remove(done.ref)
	out.emitIn(done.in, &turns.ItemCompleted{Item: done.item})
}

// showText starts and completes a text that was not streamed.
func (l *items) showText(out *output, by owner, item turns.Item) {
	item.ID, item.Parent = l.nextID(), by.parent
	out.emitIn(by.scope, &turns.ItemStarted{Item: turns.Item{ID: item.ID, Kind: item.Kind, Parent: by.parent, Status: turns.StatusRunning}})
	out.emitIn(by.scope, &turns.ItemCompleted{Item: item})
}
