package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/transcript"
)

func (a *agent) loadSession(c call, request openRequest) (opened, error) {
	return a.reopen(c, request, true)
}

func (a *agent) resumeSession(c call, request openRequest) (opened, error) {
	return a.reopen(c, request, false)
}

// reopen makes all its checks before it touches a session that is open.
func (a *agent) reopen(c call, request openRequest, showHistory bool) (opened, error) {
	w, err := request.workplace()
	if err != nil {
		return opened{}, err
	}
	running := a.session(c.session)
	saved, err := a.findConversation(c.session, running, w)
	if err != nil {
		return opened{}, err
	}
	shown := newPresenter(a.abilities())
	if showHistory {
		a.send(c.session, shown.ofHistory(&saved.history)...)
	}
	switch {
	case running == nil:
		return a.start(c, launch{id: c.session, workplace: w, conversation: saved, shown: shown})
	case running.workplace.addsTheSame(w):
		return running.describe(), nil
	}
	return a.restart(c, running, w)
}

// findConversation returns what is saved under an id, if that may be opened here. running may be nil.
func (a *agent) findConversation(id sdk.SessionId, running *session, w workplace) (conversation, error) {
	path, err := transcript.Find(a.opts.ConfigDir, string(id))
	switch {
	case err != nil && running != nil: // it has had no prompt
		return conversation{id: string(id)}, w.checkBelongs(running.workplace.dir)
	case err != nil:
		return conversation{}, &sdk.RequestError{Code: codeNotFound, Message: err.Error() + ". A session is saved from its first prompt on."}
	case running == nil && a.goesOnAs(id):
		return conversation{}, badParams("An open session has gone on under this id since /clear. Use that one, or close it first.")
	}
	if err := w.checkBelongs(outline(path).Session.CWD); err != nil {
		return conversation{}, err
	}
	return readConversation(string(id), path)
}

// restart goes on with a session in another CLI, since a running one may keep a folder by a grant
// as well as by its arguments. The mode and the model are carried over, and the grants are not.
func (a *agent) restart(c call, old *session, w workplace) (opened, error) {
	old.cancelBeforeClosing()
	a.discard(old) // first, so that its file is whole
	current := conversation{id: old.conversationID()}
	if path, err := transcript.Find(a.opts.ConfigDir, current.id); err == nil {
		if current, err = readConversation(current.id, path); err != nil {
			return opened{}, err
		}
	}
	return a.start(c, launch{id: old.id, workplace: w, conversation: current, shown: newPresenter(a.abilities()), chosen: old.chosen()})
}

// conversationID is the id under which the CLI saves. After /clear it is not the session's.
func (s *session) conversationID() string {
	if reported := s.cli.State().SessionID; reported != s.idInHistory {
		return reported
	}
	return s.firstConversation
}
