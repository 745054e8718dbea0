package thread

import (
	"encoding/json"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/control"
	"github.com/claudeturns/claudeturns/turns"
)

// settings is the ledger of what the host has set with control calls and answers, to set again
// in each new process.
type settings struct {
	// preset goes into a process's arguments, and calls overrule it.
	preset Settings
	calls  []dialect.Call
	grants []turns.Suggestion
	// followsMode says that the host has set a mode. From then on the CLI's own changes count
	// too, so that a plan that was approved is not planned again.
	followsMode bool
	lastMode    string
	// isModelConfirmed says that the open turn has taken a model's name.
	isModelConfirmed bool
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

// overrule takes a slash command: "/model haiku" overrules the model that was set before, by a call or an argument.
func (s *settings) overrule(command, argument string) {
	if s.forget(command); command != control.SetModel("").Setting() {
		return
	}
	if s.preset.Model = ""; s.isModelConfirmed && (Settings{Model: argument}).Check(Settings{}) == nil {
		s.preset.Model = argument
	}
}

// forgetPermissions takes a call that restored the mode, the host's own permissions or the grants.
func (s *settings) forgetPermissions(c *Call) {
	if c.restoresGrants {
		s.grants = nil
	} else {
		s.forget(c.request.Setting())
	}
}

// permissions returns the JSON of those that the host has set with a call, or nil.
func (s *settings) permissions() json.RawMessage {
	for _, call := range slices.Backward(s.calls) {
		if permissions := call.Permissions(); permissions != nil {
			return permissions
		}
	}
	return nil
}

func setsMode(call dialect.Call) bool { return call.Setting() == control.SetMode("").Setting() }

// noteGrants takes those of an answer.
func (s *settings) noteGrants(grants []turns.Suggestion) {
	for _, grant := range grants {
		if grant.Kind == turns.SuggestSetMode { // the CLI reports it, and observe takes it from there
			s.followsMode = true
			continue
		}
		grant.Rules, grant.Directories = slices.Clone(grant.Rules), slices.Clone(grant.Directories)
		s.grants = append(s.grants, grant)
	}
}

// grantsRuleOut reports that some grant has a rule that denies a call, or asks about it.
func (s *settings) grantsRuleOut() bool {
	return slices.ContainsFunc(s.grants, func(grant turns.Suggestion) bool { return grant.Behavior != "" && grant.Behavior != "allow" })
}

// observe takes each event, before the inputs do. While restoring, a new process may still report its first mode.
func (s *settings) observe(e turns.Event, inputs *ledger, restoring bool) {
	switch b := e.Body.(type) {
	case *turns.TurnCompleted:
		for _, id := range b.Inputs {
			if b.Status == turns.StatusCompleted {
				s.overrule(inputs.commandWithArgument(id))
			}
		}
		s.isModelConfirmed = false
	case *turns.Notice:
		s.isModelConfirmed = s.isModelConfirmed || control.ConfirmsModel(b.Text)
	case *turns.ItemCompleted:
		s.isModelConfirmed = s.isModelConfirmed || control.ConfirmsModel(b.Item.Text)
	case *turns.SessionUpdated:
		switch {
		case !s.followsMode || restoring || b.PermissionMode == s.lastMode:
		case b.PermissionMode == s.preset.Mode:
			s.forget(control.SetMode("").Setting())
		default:
			s.remember(control.SetMode(b.PermissionMode))
		}
		s.lastMode = b.PermissionMode
	}
}
