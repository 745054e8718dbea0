package thread

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/control"
	"github.com/claudeturns/claudeturns/turns"
)

// This file has the settings that need no CLI to be set. Each CLI gets them as arguments, since some modes can be had in no other way.

const (
	flagModel = "--model"
	flagMode  = "--permission-mode"
)

// Settings is bridge.Settings, which says what each field means.
type Settings struct {
	Model  string      `json:"model,omitempty"`
	Mode   string      `json:"mode,omitempty"`
	Budget turns.Money `json:"budget,omitempty"`
}

var modes = []string{"acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"}

// Settings includes what a call has set since, and a mode that the CLI has moved to by itself.
func (t *Thread) Settings() Settings {
	s := t.settings.preset
	for _, call := range t.settings.calls {
		if model, sets := control.ModelSetBy(call); sets {
			s.Model = model
		} else if mode, sets := control.ModeSetBy(call); sets {
			s.Mode = mode
		}
	}
	return s
}

// Set changes them. It returns the calls that tell a CLI which runs. One that the CLI refuses undoes its own part.
func (t *Thread) Set(next Settings) (calls []*Call, err error) {
	now := t.Settings()
	if err := next.Check(now); err != nil {
		return nil, err
	}
	if next.Budget > 0 && !t.isDurable() {
		return nil, errors.New("a budget needs a session with a Store and a Retry")
	}
	s := &t.settings
	s.preset.Budget, t.step.NeedsSnapshot = next.Budget, true
	if next.Model != now.Model {
		ofArgs, _ := dialect.FlagValue(t.config.Args, flagModel)
		calls = t.preset(calls, &s.preset.Model, next.Model, control.SetModel(cmp.Or(next.Model, ofArgs)))
		if next.Model == "" && ofArgs == "" && len(calls) == 0 { // or else the next CLI resumes with the conversation's last model
			s.remember(control.SetModel(""))
		}
	}
	if next.Mode != now.Mode {
		ofArgs, _ := dialect.FlagValue(t.config.Args, flagMode)
		s.followsMode = next.Mode != ""
		calls = t.preset(calls, &s.preset.Mode, next.Mode, control.SetMode(cmp.Or(next.Mode, ofArgs, "default")))
	}
	return calls, nil
}

// Check says why they cannot take the place of others.
func (s Settings) Check(before Settings) error {
	switch {
	case s.Budget < 0:
		return errors.New("a budget cannot be negative")
	case s.Mode != before.Mode && s.Mode != "" && !slices.Contains(modes, s.Mode):
		return fmt.Errorf("the mode %.80q is none of %q", s.Mode, modes)
	case len(s.Model) > 255 || slices.Contains([]byte(s.Model), 0): // no CLI could start
		return fmt.Errorf("%.80q is no model's name", s.Model)
	}
	return nil
}

// preset appends the call that it makes, if a CLI runs.
func (t *Thread) preset(calls []*Call, field *string, value string, request dialect.Call) []*Call {
	before, callsBefore := *field, slices.Clone(t.settings.calls)
	*field = value
	t.settings.forget(request.Setting())
	if t.cli == nil || t.cli.ending {
		return calls
	}
	c := &Call{request: request, undo: func() {
		*field = before
		for _, call := range callsBefore {
			if call.Setting() == request.Setting() {
				t.settings.remember(call)
			}
		}
	}}
	if t.sendOwn(c) {
		calls = append(calls, c)
	}
	return calls
}

// flags are one word each, so that a value cannot pass for a flag.
func (s Settings) flags() (flags []string) {
	if s.Model != "" {
		flags = append(flags, flagModel+"="+s.Model)
	}
	if s.Mode != "" {
		flags = append(flags, flagMode+"="+s.Mode)
	}
	return flags
}
