package acp

import (
	"slices"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/view"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// conversation is what a CLI goes on with. One that is not saved yet has only an id.
type conversation struct {
	id      string
	history []turns.Event
	// translator has read the history.
	translator *translator.Translator
}

func readConversation(id, path string) (conversation, error) {
	tr := translator.New(translator.Options{})
	history, err := readHistory(path, tr)
	return conversation{id: id, history: history, translator: tr}, err
}

// lastModel is the one with which the CLI goes on, if the history says.
func (c conversation) lastModel() (model string) {
	for _, e := range c.history {
		if now, ok := e.Body.(*turns.SessionUpdated); ok {
			model = now.Model
		}
	}
	return model
}

// readHistory leaves out the turns that a rewind has abandoned.
func readHistory(path string, tr *translator.Translator) ([]turns.Event, error) {
	var history []turns.Event
	player, abandoned := record.NewPlayer(tr), map[string]bool{}
	for r, err := range transcript.File(path).Records() {
		if err != nil {
			return nil, err
		}
		for _, e := range player.Apply(r) {
			if notice, ok := e.Body.(*turns.Notice); ok {
				for _, turn := range notice.Turns {
					abandoned[turn] = true
				}
			}
			history = append(history, e)
		}
	}
	return slices.DeleteFunc(history, func(e turns.Event) bool { return abandoned[e.Turn] }), nil
}

// outline reads a session only as far as its folder and its first prompt.
func outline(path string) *view.Thread {
	const enoughTurns = 5 // to get past slash commands
	thread := new(view.Thread)
	for e, err := range transcript.File(path).Events() {
		if err != nil {
			break // what is known so far is still of use
		}
		if thread.Add(e); thread.Session.CWD != "" && (thread.HasTitle() || thread.Turns >= enoughTurns) {
			break
		}
	}
	return thread
}
