package turns

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Checker checks one thread's events against the grammar:
//
//  0. Events are numbered from 1, with no gaps, and each has a body.
//  1. One turn is open at a time. It starts once and completes once, and no
//     event is scoped to it outside that span.
//  2. Each accepted input ends in exactly one turn, or is dropped. One that a turn
//     lists as requeued is pending again. A turn has inputs at its start exactly
//     when its initiator is an input.
//  3. After a failed or interrupted turn, the next turn starts for an input. If
//     that one is [TurnCompleted.Local], so does the one after it.
//  4. An item starts once, takes deltas only while it is open, and completes
//     once, before its turn or task. Its text starts with what was streamed.
//  5. A task or request closes once for each time that it opens.
//  6. When the process exits, nothing is open, and just the inputs that it lists
//     as requeued are pending.
//
// The zero value is ready for a thread's first event. It remembers every turn
// and item id, so it grows with the thread.
type Checker struct {
	// AllowGaps lets sequence numbers skip, for a store that leaves out deltas.
	AllowGaps bool

	seq        int64
	turn       string
	inputs     []string
	gateClosed bool
	pending    map[string]int
	items      map[string]*checkedItem
	owned      map[scope]int // how many open items
	tasks      map[string]bool
	requests   map[string]bool
	usedTurns  map[string]bool
	usedItems  map[string]bool
	violation  *Violation
}

type scope struct{ turn, task string }

type checkedItem struct {
	owner    scope
	streamed strings.Builder
}

// Violation is the error for an event that breaks the grammar.
type Violation struct {
	// Seq is the event's number, and Rule the rule's, as listed at [Checker].
	Seq     int64
	Rule    int
	Problem string
}

// Error names the event, the rule and the problem.
func (v *Violation) Error() string {
	return fmt.Sprintf("event %d breaks rule %d: %s", v.Seq, v.Rule, v.Problem)
}

// Check takes the next event, and returns a [*Violation] for the first rule
// that it breaks. The event counts either way, so checking can go on.
func (c *Checker) Check(e Event) error {
	if c.pending == nil {
		c.pending, c.items, c.owned = map[string]int{}, map[string]*checkedItem{}, map[scope]int{}
		c.tasks, c.requests = map[string]bool{}, map[string]bool{}
		c.usedTurns, c.usedItems = map[string]bool{}, map[string]bool{}
	}
	previous := c.seq
	c.seq, c.violation = e.Seq, nil
	if e.Seq <= previous || e.Seq > previous+1 && !c.AllowGaps {
		c.fail(0, fmt.Sprintf("it follows event %d", previous))
	}
	c.checkScope(e)
	c.checkBody(e)
	if c.violation != nil {
		return c.violation
	}
	return nil
}

func (c *Checker) fail(rule int, problem string) {
	if c.violation == nil {
		c.violation = &Violation{Seq: c.seq, Rule: rule, Problem: problem}
	}
}

func (c *Checker) checkScope(e Event) {
	t := e.Type()
	switch {
	case t == "":
		c.fail(0, "it has no type")
	case e.Turn == "" && (t == TypeTurnStarted || t == TypeTurnCompleted || t == TypeInputJoined):
		c.fail(1, "it names no turn")
	case e.Turn != "" && e.Turn != c.turn && t != TypeTurnStarted:
		c.fail(1, fmt.Sprintf("turn %q is not open", e.Turn))
	case e.Task == "" && (t == TypeTaskStarted || t == TypeTaskUpdated || t == TypeTaskCompleted):
		c.fail(5, "it names no task")
	case e.Task != "" && !c.tasks[e.Task] && t != TypeTaskStarted:
		c.fail(5, fmt.Sprintf("task %q is not open", e.Task))
	}
}

func (c *Checker) checkBody(e Event) {
	owner := scope{e.Turn, e.Task}
	switch b := e.Body.(type) {
	case *InputAccepted:
		c.pending[b.Input]++
	case *InputDropped:
		c.settle(b.Input)
	case *InputJoined:
		c.settle(b.Input)
		c.inputs = append(c.inputs, b.Input)
	case *TurnStarted:
		c.startTurn(e.Turn, b)
	case *TurnCompleted:
		c.completeTurn(e.Turn, b)
	case *ItemStarted:
		c.startItem(b.Item.ID, owner)
	case *ItemDelta:
		if item := c.openItem(b.ItemID, owner); item != nil {
			item.streamed.WriteString(b.Text)
		}
	case *ItemCompleted:
		c.completeItem(b.Item, owner)
	case *TaskStarted:
		c.toggle(c.tasks, "task", e.Task, true)
	case *TaskCompleted:
		c.toggle(c.tasks, "task", e.Task, false)
		c.noneOpenIn(scope{task: e.Task})
	case *RequestOpened:
		c.toggle(c.requests, "request", b.Request, true)
	case *RequestResolved:
		c.toggle(c.requests, "request", b.Request, false)
	case *ProcessExited:
		c.nothingLeft(b.Requeued)
	}
}

func (c *Checker) settle(input string) {
	if c.pending[input] == 0 {
		c.fail(2, fmt.Sprintf("input %q is not pending", input))
	}
	if c.pending[input]--; c.pending[input] <= 0 {
		delete(c.pending, input)
	}
}

func (c *Checker) startTurn(id string, b *TurnStarted) {
	switch {
	case c.turn != "":
		c.fail(1, fmt.Sprintf("turn %q is still open", c.turn))
	case c.usedTurns[id]:
		c.fail(1, fmt.Sprintf("turn %q starts twice", id))
	case (len(b.Inputs) > 0) != (b.Initiator == InitiatorInput):
		c.fail(2, fmt.Sprintf("initiator %q with inputs %q", b.Initiator, b.Inputs))
	case c.gateClosed && len(b.Inputs) == 0:
		c.fail(3, "phantom turn: it has no input, and follows a failed or interrupted turn, or local ones after it")
	}
	for _, input := range b.Inputs {
		c.settle(input)
	}
	c.turn, c.inputs, c.usedTurns[id] = id, slices.Clone(b.Inputs), true
}

func (c *Checker) completeTurn(id string, b *TurnCompleted) {
	slices.Sort(c.inputs)
	if listed := slices.Concat(b.Inputs, b.Requeued); !slices.Equal(c.inputs, slices.Sorted(slices.Values(listed))) {
		c.fail(2, fmt.Sprintf("it lists inputs %q, but the turn took up %q", listed, c.inputs))
	}
	for _, input := range b.Requeued {
		c.pending[input]++
	}
	c.noneOpenIn(scope{turn: id})
	c.turn, c.inputs = "", nil
	c.gateClosed = b.Status == StatusFailed || b.Status == StatusInterrupted || b.Local && c.gateClosed
}

func (c *Checker) startItem(id string, owner scope) {
	switch {
	case (owner.turn == "") == (owner.task == ""):
		c.fail(4, fmt.Sprintf("item %q must belong to one turn or one task", id))
	case c.usedItems[id]:
		c.fail(4, fmt.Sprintf("item %q starts twice", id))
	default:
		c.usedItems[id], c.items[id] = true, &checkedItem{owner: owner}
		c.owned[owner]++
	}
}

func (c *Checker) openItem(id string, owner scope) *checkedItem {
	item := c.items[id]
	if item == nil || item.owner != owner {
		c.fail(4, fmt.Sprintf("item %q is not open here", id))
		return nil
	}
	return item
}

func (c *Checker) completeItem(done Item, owner scope) {
	item := c.openItem(done.ID, owner)
	if item == nil {
		return
	}
	if !strings.HasPrefix(done.Text, item.streamed.String()) {
		c.fail(4, fmt.Sprintf("the text of item %q does not start with what was streamed", done.ID))
	}
	delete(c.items, done.ID)
	c.owned[owner]--
}

func (c *Checker) noneOpenIn(owner scope) {
	if n := c.owned[owner]; n > 0 {
		c.fail(4, fmt.Sprintf("%d of its items are still open", n))
		maps.DeleteFunc(c.items, func(_ string, item *checkedItem) bool { return item.owner == owner })
	}
	delete(c.owned, owner)
}

func (c *Checker) toggle(open map[string]bool, noun, id string, opens bool) {
	switch {
	case opens && open[id]:
		c.fail(5, fmt.Sprintf("%s %q is already open", noun, id))
	case opens:
		open[id] = true
	case !open[id]:
		c.fail(5, fmt.Sprintf("%s %q is not open", noun, id))
	default:
		delete(open, id)
	}
}

func (c *Checker) nothingLeft(requeued []string) {
	unlisted := maps.Clone(c.pending)
	for _, input := range requeued {
		if unlisted[input] == 0 {
			c.fail(6, fmt.Sprintf("input %q is requeued, and is not pending", input))
		}
		delete(unlisted, input)
	}
	left := slices.Concat(
		slices.Sorted(maps.Keys(unlisted)), slices.Sorted(maps.Keys(c.tasks)), slices.Sorted(maps.Keys(c.requests)))
	if c.turn != "" {
		left = append(left, c.turn)
	}
	if len(left) > 0 {
		c.fail(6, fmt.Sprintf("still open or pending: %q", left))
	}
}
