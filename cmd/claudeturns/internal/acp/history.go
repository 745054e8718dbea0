package acp

import (
	"os"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/view"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

func (a *agent) loadSession(c call, w workplace) (opened, error) { return a.reopen(c, w, true) }

func (a *agent) resumeSession(c call, w workplace) (opened, error) { return a.reopen(c, w, false) }

// reopen leaves a session that is open as it is, and only shows its history again.
func (a *agent) reopen(c call, w workplace, showHistory bool) (opened, error) {
	if err := w.check(); err != nil {
		return opened{}, err
	}
	running := a.session(w.ID)
	path, err := transcript.Find(a.opts.ConfigDir, string(w.ID))
	switch {
	case err != nil && running != nil: // it has had no prompt
		return running.describe(), nil
	case err != nil:
		return opened{}, &sdk.RequestError{Code: codeNotFound, Message: err.Error() + ". A session is saved from its first prompt on."}
	case running == nil && a.goesOnAs(w.ID):
		return opened{}, badParams("An open session has gone on under this id since /clear. Use that one, or close it first.")
	}
	if dir := outline(path).Session.CWD; dir != "" && !sameFolder(dir, w.Dir) {
		return opened{}, badParams("The session belongs to the folder " + dir + ".")
	}
	opts, shown := a.opts.CLI, newPresenter(a.abilities())
	opts.Translator, opts.Resume = translator.New(translator.Options{}), bridge.Resume{SessionID: string(w.ID)}
	history, err := readHistory(path, opts.Translator)
	if err != nil {
		return opened{}, err
	}
	if showHistory {
		for _, e := range history {
			a.send(w.ID, shown.ofHistory(e)...)
		}
	}
	if running != nil {
		return running.describe(), nil
	}
	for _, e := range history {
		if now, ok := e.Body.(*turns.SessionUpdated); ok {
			w.lastModel = now.Model
		}
	}
	return a.start(c, w, opts, shown)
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

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || errFirst == nil && errSecond == nil && os.SameFile(first, second)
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
