package timeline

import (
	"fmt"

	"github.com/claudeturns/claudeturns/turns"
)

// totals is what the summary line says.
type totals struct {
	turns, completed, failed, interrupted int
	dropped, suppressed, skipped          int
	usage                                 *turns.UsageUpdated
}

func (t *totals) add(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.TurnStarted:
		t.turns++
	case *turns.TurnCompleted:
		switch b.Status {
		case turns.StatusFailed:
			t.failed++
		case turns.StatusInterrupted:
			t.interrupted++
		default:
			t.completed++
		}
	case *turns.InputDropped:
		t.dropped++
	case *turns.DrainSuppressed:
		t.suppressed++
	case *turns.Diagnostic:
		t.skipped++
	case *turns.UsageUpdated:
		t.usage = b
	}
}

func (t *totals) String() string {
	some := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", n, what)
	}
	outcomes := join(", ", some(t.completed, "completed"), some(t.failed, "failed"), some(t.interrupted, "interrupted"))
	return join(" · ", join(": ", count(t.turns, "turn"), outcomes),
		some(t.dropped, "dropped"), some(t.suppressed, "suppressed"), some(t.skipped, "skipped"), t.spent())
}

func (t *totals) spent() string {
	if t.usage == nil {
		return ""
	}
	var notes []string
	if t.usage.DrainCost > 0 {
		notes = append(notes, dollars(t.usage.DrainCost)+" in drain")
	}
	if t.usage.Partial {
		notes = append(notes, "partial")
	}
	amount := t.amount()
	if amount == "" || len(notes) == 0 {
		return amount
	}
	return amount + " (" + join(", ", notes...) + ")"
}

// amount falls back on tokens, for a file that gives no cost.
func (t *totals) amount() string {
	if t.usage.TotalCost != nil {
		return dollars(*t.usage.TotalCost)
	}
	var sum int64
	for _, used := range t.usage.Models {
		sum += used.Total()
	}
	if sum == 0 {
		return ""
	}
	return tokens(sum) + " tokens"
}
