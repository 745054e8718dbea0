package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// namedFiles is how many of the edited files a folded box names.
const namedFiles = 3

// work sums up the calls in a box, at any depth, for the line that shows while it is folded.
type work struct {
	edits, added, removed int
	// paths has the first files that were edited, and one more than are named if there is one.
	paths          []string
	failed, denied int
}

// workIn takes nodes whose own Work is set.
func workIn(nodes []*node) (sum work) {
	for _, n := range nodes {
		if n.Shape == "call" {
			sum.add(workOf(n))
		}
		sum.add(n.Work)
	}
	return sum
}

func workOf(call *node) work {
	switch verdict, item := call.Call.Verdict(), call.Entry.Item; {
	case call.Call.Tool.Denied:
		return work{denied: 1}
	case verdict.Tone == text.Bad:
		return work{failed: 1}
	case item.Kind == turns.KindFileChange && item.Status == turns.StatusCompleted:
		added, removed := show.CountChanges(call.Diff)
		return work{edits: 1, added: added, removed: removed, paths: []string{call.Call.Tool.Path}}
	}
	return work{}
}

func (w *work) add(more work) {
	w.edits, w.added, w.removed = w.edits+more.edits, w.added+more.added, w.removed+more.removed
	w.failed, w.denied = w.failed+more.failed, w.denied+more.denied
	for _, path := range more.paths {
		if len(w.paths) <= namedFiles && !slices.Contains(w.paths, path) {
			w.paths = append(w.paths, path)
		}
	}
}

// Facts gives the likes of "1 call failed" and "2 edits (+3 -1): a.go, b.go".
func (w work) Facts() (facts []show.Line) {
	if w.failed > 0 {
		facts = append(facts, show.Line{Tone: text.Bad, Text: text.Count(w.failed, "call") + " failed"})
	}
	if w.denied > 0 {
		facts = append(facts, show.Line{Tone: text.Warning, Text: text.Count(w.denied, "call") + " denied"})
	}
	if w.edits > 0 {
		edits := fmt.Sprintf("%s (+%d -%d)", text.Count(w.edits, "edit"), w.added, w.removed)
		facts = append(facts, show.Line{Tone: text.Quiet, Text: text.Join(": ", edits, w.files())})
	}
	return facts
}

func (w work) files() string {
	const widest = 80
	var names []string
	for _, path := range w.paths[:min(len(w.paths), namedFiles)] {
		_, base := text.SplitPath(path)
		names = append(names, text.BriefPath(base, widest))
	}
	if len(w.paths) > namedFiles {
		return strings.Join(names, ", ") + " and more"
	}
	return strings.Join(names, ", ")
}
