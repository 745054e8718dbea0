package acp

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// conversation is what a CLI goes on with. One that is not saved yet has only an id.
type conversation struct {
	id      string
	history view.Thread
	// translator has read the history.
	translator *translator.Translator
}

func readConversation(id, path string) (conversation, error) {
	c := conversation{id: id, translator: translator.New(translator.Options{})}
	player := record.NewPlayer(c.translator)
	for r, err := range transcript.File(path).Records() {
		if err != nil {
			return conversation{}, err
		}
		for _, e := range player.Apply(r) {
			c.history.Apply(e)
		}
	}
	return c, nil
}

// lastModel is the one with which the CLI goes on, if the history says.
func (c conversation) lastModel() string { return c.history.Session.Model }

// outline reads a session only as far as its folder and its first prompt.
func outline(path string) *view.Thread {
	const enoughTurns = 5 // to get past slash commands
	thread := &view.Thread{OpenOnly: true}
	for e, err := range transcript.File(path).Events() {
		if err != nil {
			break // what is known so far is still of use
		}
		if thread.Apply(e); thread.Session.CWD != "" && (thread.HasTitle || thread.Totals.Turns >= enoughTurns) {
			break
		}
	}
	return thread
}

// ofHistory also shows the prompts and the failures, which a client has of a live session anyway. It leaves out
// the turns that a rewind has abandoned.
func (p *presenter) ofHistory(thread *view.Thread) []update {
	p.cwd = thread.Session.CWD
	updates := p.ofEntries(thread.Before, nil)
	for _, turn := range thread.Turns {
		if !turn.Abandoned {
			updates = append(updates, p.ofTurn(turn)...)
		}
		updates = append(updates, p.ofEntries(turn.After, nil)...)
		for _, e := range turn.Drain {
			updates = append(updates, p.suppressed(e.Item, turn.ID)...)
		}
	}
	usage := turns.UsageUpdated{ContextUsed: thread.Totals.ContextUsed, ContextWindow: thread.Totals.ContextWindow}
	if thread.Totals.HasCost {
		usage.TotalCost = &thread.Totals.Cost
	}
	return append(updates, usageUpdate(&usage)...)
}

func (p *presenter) ofTurn(turn *view.Turn) (updates []update) {
	end := cmp.Or(turn.End, &turns.TurnCompleted{})
	for _, prompt := range turn.Prompts {
		updates = append(updates, p.ofPrompt(prompt, end.Requeued)...)
	}
	return slices.Concat(updates, p.ofEntries(turn.Entries, end.Requeued), p.aside(show.ErrorText(end.Error)))
}

// ofPrompt leaves one that was put back to the turn that has run it.
func (p *presenter) ofPrompt(prompt *view.Prompt, requeued []string) []update {
	if slices.Contains(requeued, prompt.Input) {
		return nil
	}
	return p.say(userChunk, prompt.Input, show.PromptText(prompt))
}

func (p *presenter) ofEntries(entries []*view.Entry, requeued []string) (updates []update) {
	for _, e := range entries {
		switch {
		case e.Kind == view.KindPrompt:
			updates = append(updates, p.ofPrompt(e.Prompt, requeued)...)
		case e.Item != nil:
			updates = append(updates, p.ofItem(e)...)
		case e.Task != nil:
			updates = append(updates, p.taskChanged(e.Task.ID, &e.Task.TaskInfo)...)
			updates = append(updates, p.ofEntries(e.Entries, nil)...)
			updates = append(updates, p.taskEnded(e.Task.ID, &e.Task.TaskInfo)...)
		case e.Kind == view.KindPlan || e.Kind == view.KindNotice || e.Kind == view.KindError:
			updates = append(updates, p.of(*e.Event)...)
		}
	}
	return updates
}

func (p *presenter) ofItem(e *view.Entry) []update {
	started := *e.Item
	started.Status = turns.StatusRunning
	updates := append(p.itemStarted(&started, e.TaskID), p.ofEntries(e.Entries, nil)...)
	if e.Launched != "" && e.Item.Status == turns.StatusCompleted { // its task says how it went
		delete(p.open, e.Item.ID)
		return updates
	}
	return append(updates, p.itemEnded(e.Item)...)
}
