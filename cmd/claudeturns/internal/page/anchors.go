package page

import (
	"fmt"
	"regexp"
)

// anchors gives each box that is linked to a name of its own.
type anchors struct {
	taken  map[string]bool
	counts map[string]int // by shape
}

func newAnchors() anchors { return anchors{taken: map[string]bool{}, counts: map[string]int{}} }

// plainID has no dot, so it cannot be what [anchors.next] gives.
var plainID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// next gives "task.1", "task.2" and so on.
func (a anchors) next(shape string) string {
	a.counts[shape]++
	return fmt.Sprint(shape, ".", a.counts[shape])
}

// forTurn gives the turn's id. In a file of events that can be anything, so an odd or a repeated one gives way to a number.
func (a anchors) forTurn(id string) string {
	numbered := a.next("turn")
	if a.taken[id] || !plainID.MatchString(id) {
		return numbered
	}
	a.taken[id] = true
	return id
}
