package page

import (
	"cmp"
	"iter"
	"slices"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// node is one box of the page, with those that are nested in it.
type node struct {
	// Shape names the template that shows it, and so which fields are set.
	Shape string
	Turn  *view.Turn
	Entry *view.Entry
	Call  show.Call
	show.Remark
	// Diff is a call's, and Work sums up the children of a box that folds.
	Diff []show.Line
	Work work
	// Anchor is set for what the chart or the list of failures links to.
	Anchor   string
	Children []*node
}

// all yields every node below one, in the order of the page.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.walk(yield) }
}

func (n *node) walk(yield func(*node) bool) (wantsMore bool) {
	for _, child := range n.Children {
		if !yield(child) || !child.walk(yield) {
			return false
		}
	}
	return true
}

// outline lays a view out as nodes, in the order of the page.
type outline struct {
	full    bool
	cwd     string
	anchors anchors
}

func (o *outline) of(thread *view.Thread) *node {
	root := &node{Children: o.between("", thread.Before, thread.DrainBefore)}
	for _, turn := range thread.Turns {
		inside := len(turn.Drain)
		if i := slices.IndexFunc(turn.Drain, func(e *view.Entry) bool { return turn.End != nil && e.Seq > turn.EndSeq }); i >= 0 {
			inside = i
		}
		box := &node{Shape: "turn", Turn: turn, Anchor: o.anchors.forTurn(turn.ID)}
		box.Children = o.all(inOrder(turn.Entries, turn.Drain[:inside]))
		for _, child := range box.Children {
			if child.Entry.Source != "" {
				child.Label = "suppressed, " + child.Label
			}
		}
		root.Children = append(append(root.Children, box), o.between(turn.ID, turn.After, turn.Drain[inside:])...)
	}
	return root
}

func inOrder(lists ...[]*view.Entry) []*view.Entry {
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b *view.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return all
}

// between gathers the drain after a turn in one box, with the ends of the tasks that it is the work of.
func (o *outline) between(turn string, after, drain []*view.Entry) (nodes []*node) {
	var box *node
	for _, e := range inOrder(after, drain) {
		if box == nil && e.Source != "" {
			box = &node{Shape: "drain", Remark: show.Remark{Label: show.DrainHeading(turn)}, Anchor: o.anchors.next("drain")}
			nodes = append(nodes, box)
		}
		switch n := o.node(e); {
		case n == nil:
		case box != nil && (e.Source != "" || e.Kind == view.KindTaskEnd):
			box.Children = append(box.Children, n)
		default:
			nodes = append(nodes, n)
		}
	}
	if box != nil {
		box.Work = workIn(box.Children)
	}
	return nodes
}

func (o *outline) all(entries []*view.Entry) (nodes []*node) {
	for _, e := range entries {
		if n := o.node(e); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// node returns nil for what is not to be shown.
func (o *outline) node(e *view.Entry) *node {
	n := &node{Shape: "remark", Entry: e}
	switch {
	case e.Kind == view.KindCall || e.Kind == view.KindCompaction:
		if n.Shape, n.Call = "call", show.CallOf(e, o.cwd); e.Source != "" {
			n.Label = show.Whose(e)
		}
		n.Diff = show.Diff(n.Call.Tool)
	case e.Item != nil && e.Source != "":
		n.Remark = show.SuppressedText(e)
	case e.Item != nil:
		n.Shape = string(e.Kind)
	case e.Kind == view.KindTask:
		n.Shape, n.Label, n.Anchor = "task", show.TaskName(e), o.anchors.next("task")
	default:
		o.remark(n, e)
	}
	if n.Detail && !o.full {
		return nil
	}
	n.Children = o.all(e.Entries)
	n.Work = workIn(n.Children)
	return n
}

func (o *outline) remark(n *node, e *view.Entry) {
	switch n.Remark = show.RemarkOf(e, o.cwd); e.Kind {
	case view.KindPrompt, view.KindPlan:
		n.Shape = string(e.Kind)
	case view.KindNotice:
		if show.IsSummary(e) {
			n.Shape = "summary"
		}
	case view.KindRequest:
		n.Text = text.Join(" → ", n.Text, string(e.Request.Outcome))
	case view.KindSession:
		o.cwd = e.Event.Body.(*turns.SessionUpdated).CWD
	}
}
