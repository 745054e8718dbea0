package bridge

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// settings is the ledger of what the host has set with control calls, to set again in each
// new process.
type settings struct {
	calls []dialect.Call
	// followsMode says that the host has set a mode. From then on the CLI's own changes count
	// too, so that a plan that was approved is not planned again.
	followsMode bool
	lastMode    string
}

// remember takes a call that has succeeded.
func (s *settings) remember(call dialect.Call) {
	name := call.Setting()
	if name == "" {
		return
	}
	s.forget(name)
	s.calls = append(s.calls, call)
	s.followsMode = s.followsMode || name == dialect.SetModeCall("").Setting()
}

func (s *settings) forget(name string) {
	s.calls = slices.DeleteFunc(s.calls, func(call dialect.Call) bool { return call.Setting() == name })
}

func (s *settings) noteAnswer(answer dialect.Answer) {
	setsMode := func(grant turns.Suggestion) bool { return grant.Kind == turns.SuggestSetMode }
	s.followsMode = s.followsMode || answer.Mode != "" || slices.ContainsFunc(answer.Grant, setsMode)
}

// observe takes each event. While restoring, a new process may still report its first mode.
func (s *settings) observe(e turns.Event, restoring bool) {
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		if command := b.Command(); command != "" && b.Text != "/"+command {
			s.forget(command) // "/model haiku" is the later word, and the CLI's to keep
		}
	case *turns.SessionUpdated:
		if s.followsMode && !restoring && b.PermissionMode != s.lastMode {
			s.remember(dialect.SetModeCall(b.PermissionMode))
		}
		s.lastMode = b.PermissionMode
	}
}
