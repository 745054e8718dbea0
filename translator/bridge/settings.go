package bridge

import (
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// settings is the ledger of what the host has set with control calls and answers, to set again
// in each new process.
type settings struct {
	calls  []dialect.Call
	grants []turns.Suggestion
	// followsMode says that the host has set a mode. From then on the CLI's own changes count
	// too, so that a plan that was approved is not planned again.
	followsMode bool
	lastMode    string
	// commands maps each unfinished input that is a slash command with an argument to its name.
	commands map[string]string
}

// remember takes a call that has succeeded.
func (s *settings) remember(call dialect.Call) {
	name := call.Setting()
	if name == "" {
		return
	}
	s.forget(name)
	s.calls = append(s.calls, call)
	s.followsMode = s.followsMode || setsMode(call)
}

func (s *settings) forget(name string) {
	s.calls = slices.DeleteFunc(s.calls, func(call dialect.Call) bool { return call.Setting() == name })
}

// forgetPermissions takes the call that restored either the mode or the grants.
func (s *settings) forgetPermissions(call dialect.Call) {
	if setsMode(call) {
		s.forget(call.Setting())
	} else {
		s.grants = nil
	}
}

func setsMode(call dialect.Call) bool { return call.Setting() == dialect.SetModeCall("").Setting() }

// noteAnswer leaves out what Always grants: at worst, a new process asks again.
func (s *settings) noteAnswer(answer dialect.Answer) {
	if len(answer.Raw) > 0 {
		return
	}
	s.followsMode = s.followsMode || answer.Mode != ""
	for _, grant := range answer.Grant {
		s.followsMode = s.followsMode || grant.Kind == turns.SuggestSetMode
		grant.Rules, grant.Directories = slices.Clone(grant.Rules), slices.Clone(grant.Directories)
		s.grants = append(s.grants, grant)
	}
}

// observe takes each event. While restoring, a new process may still report its first mode.
func (s *settings) observe(e turns.Event, restoring bool) {
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		if command := b.Command(); command != "" && b.Text != "/"+command {
			s.commands[b.Input] = command
		}
	case *turns.InputDropped:
		delete(s.commands, b.Input)
	case *turns.TurnCompleted:
		for _, id := range b.Inputs {
			if b.Status == turns.StatusCompleted {
				s.forget(s.commands[id]) // "/model haiku" overrules an earlier SetModel
			}
			delete(s.commands, id)
		}
	case *turns.SessionUpdated:
		if s.followsMode && !restoring && b.PermissionMode != s.lastMode {
			s.remember(dialect.SetModeCall(b.PermissionMode))
		}
		s.lastMode = b.PermissionMode
	}
}
