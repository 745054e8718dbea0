package thread

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/decoded"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file passes the CLI's mirror on to the store. Only what that has is sure to be in the next CLI's conversation.

func (t *Thread) asksForMirror() bool {
	return t.config.Mirror && t.isDurable() && !t.conversation.unsaved && !t.lacksMirror
}

// takeMirror reports whether the line was one. It is recorded only if the host's own arguments ask for it.
func (t *Thread) takeMirror(line []byte) bool {
	if !t.asksForMirror() {
		return false
	}
	m := dialect.DecodeMirror(line)
	if m == nil {
		return false
	}
	if slices.Contains(t.config.Args, dialect.MirrorFlag) {
		t.apply(record.Record{Dir: record.Out, Line: line})
	}
	if len(m.Rows) == 0 {
		return true
	}
	t.step.Mirror, t.step.NeedsSnapshot = append(t.step.Mirror, *m), true
	t.cli.hasMirroredMessage = t.cli.hasMirroredMessage || m.HasMessage()
	t.noteMirrored(m)
	return true
}

// TakeIn is for a restored thread, before [Thread.CloseWhatWasCut]. It takes rows that the last CLI saved in its file,
// and that its host did not live to store. A pending input among them has been started, so it is not written again.
func (t *Thread) TakeIn(m dialect.Mirror) {
	t.cut.IsUnborn = t.cut.IsUnborn && !m.HasMessage()
	ids, pending := m.IDs(), t.tr.State().Pending
	for i, id := range slices.Backward(pending) {
		if slices.Contains(ids, id) {
			t.emitUnrecorded(decoded.Of(t.tr).Receive(dialect.Message{Body: &dialect.Requesting{}})) // or else a cycle would seem to be put back
			for _, started := range pending[:i+1] {                                                  // it may have merged them
				t.emitUnrecorded(decoded.Of(t.tr).Receive(dialect.Message{Body: &dialect.Lifecycle{Input: started, Stage: dialect.Started}}))
			}
			break
		}
	}
	t.noteMirrored(&m)
}

// HasUnsavedInputs reports that [Thread.TakeIn] could change what is sent again.
func (t *Thread) HasUnsavedInputs() bool {
	for _, a := range t.inputs.open {
		if !a.isSaved && !a.isDeferred {
			return true
		}
	}
	return len(t.missed.lost) > 0
}

func (t *Thread) noteMirrored(m *dialect.Mirror) {
	t.missed.reports.forgetIf(m.HasReport)
	if !t.HasUnsavedInputs() && len(t.missed.inputs) == 0 {
		return
	}
	for _, id := range m.IDs() {
		saved := []string{id}
		if i := slices.Index(t.inputs.running, id); i >= 0 { // prompts that were merged have the last one's id
			saved = t.inputs.running[:i+1]
		}
		for _, id := range saved {
			if a := t.inputs.open[id]; a != nil && !a.isSaved {
				a.isSaved, a.carried = true, nil
				t.planner.NoteSaved(id)
				t.conversation.noteSaved() // or else the next CLI would rewind or fork again, to before this input
			}
			t.missed.noteSaved(id)
		}
	}
}

// checkForOldCLI takes a line of the standard error. Such a CLI exits at once, and the next does without.
func (t *Thread) checkForOldCLI(line string) {
	if t.asksForMirror() && dialect.RefusesMirror(line) {
		t.lacksMirror, t.cli.isBlameless = true, true
	}
}

// mayHaveSavedMessage is false while the mirror shows that the CLI has saved none, and for what closes the work of a CLI that is gone.
func (t *Thread) mayHaveSavedMessage() bool {
	if t.missed.awaitsMirror {
		return t.cli != nil && t.cli.hasMirroredMessage
	}
	return !t.cut.HasCLI
}

// isUnborn reports that the CLI has begun a conversation, and that there would be none to resume if it ended now.
func (t *Thread) isUnborn(c *cli, lostByThen []lost) bool {
	if t.missed.awaitsMirror {
		return !t.config.Setup.Resumes && !c.hasMirroredMessage
	}
	return c.opensWith != "" && slices.ContainsFunc(lostByThen, func(l lost) bool { return l.ID == c.opensWith })
}
