package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// The CLI's permission modes.
const (
	modeAsk    = "default"
	modeEdits  = "acceptEdits"
	modeAuto   = "auto"
	modeBypass = "bypassPermissions"
)

// The ids of a session's options.
const (
	optionMode  = "mode"
	optionModel = "model"
)

// settings is the mode and the model, as the client was last told of them.
type settings struct {
	modes, models []choice
	mode, model   string
	// fullNames gives the model that each choice stands for, if the CLI says.
	fullNames map[string]string
	// reported is the CLI's last word on both. It gives a model's full name.
	reported turns.SessionUpdated
	// modelWasSet says that the next change of model is the client's own.
	modelWasSet bool
}

type choice struct{ id, name, description string }

func (s *session) startSettings(info dialect.Info, lastModel string) {
	args := s.agent.opts.CLI.Args
	givenMode, _ := dialect.FlagValue(args, "--permission-mode")
	givenModel, _ := dialect.FlagValue(args, "--model")
	start := settings{mode: cmp.Or(info.Mode, givenMode, modeAsk), model: cmp.Or(givenModel, "default"), modes: []choice{
		{modeAsk, "Ask", "Asks before it edits a file or runs a command"},
		{modeEdits, "Accept edits", "Edits files, and runs commands such as rm and mv, without asking"},
		{"plan", "Plan", "Only reads, until you approve a plan"},
		{modeAuto, "Auto", "Lets a model decide what may run"},
	}}
	if start.mode == modeBypass || slices.Contains(args, "--allow-dangerously-skip-permissions") {
		start.modes = append(start.modes, choice{modeBypass, "Bypass permissions", "Runs anything without asking"})
	}
	start.fullNames = map[string]string{}
	for _, model := range info.Models {
		start.models = append(start.models, choice{model.Name, model.Title, model.Description})
		start.fullNames[model.Name] = model.FullName
	}
	if lastModel != "" && givenModel == "" {
		start.model = start.choiceOf(lastModel)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = start
}

// choiceOf returns the choice that stands for a model, the current one first, or else the model's own name.
func (s *settings) choiceOf(fullName string) string {
	if s.fullNames[s.model] == fullName {
		return s.model
	}
	for _, c := range s.models {
		if c.id != "default" && s.fullNames[c.id] == fullName {
			return c.id
		}
	}
	return fullName
}

// withCurrent adds a value that was not on offer, since a client must find it in the list.
func withCurrent(choices []choice, current string) []choice {
	if slices.ContainsFunc(choices, func(c choice) bool { return c.id == current }) {
		return choices
	}
	return append(slices.Clip(choices), choice{id: current, name: current})
}

func selectOption(id, name, current string, choices []choice) sdk.SessionConfigOption {
	var options sdk.SessionConfigSelectOptionsUngrouped
	for _, c := range withCurrent(choices, current) {
		options = append(options, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(c.id), Name: c.name, Description: &c.description})
	}
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Id: sdk.SessionConfigId(id), Name: name, Category: sdk.Ptr(sdk.SessionConfigOptionCategory(id)),
		CurrentValue: sdk.SessionConfigValueId(current), Options: sdk.SessionConfigSelectOptions{Ungrouped: &options},
	}}
}

func (s *settings) options() []sdk.SessionConfigOption {
	return []sdk.SessionConfigOption{selectOption(optionMode, "Mode", s.mode, s.modes), selectOption(optionModel, "Model", s.model, s.models)}
}

func (s *settings) optionsUpdate() update {
	return update{other: sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: s.options()}}}
}

func (s *settings) changeMode(mode string) []update {
	if mode == s.mode {
		return nil
	}
	s.mode = mode
	return []update{{other: sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(mode)}}}, s.optionsUpdate()}
}

// observe passes on what the CLI has changed, as after a plan's approval or a /model.
func (s *settings) observe(now *turns.SessionUpdated) (updates []update) {
	before := s.reported
	if s.reported = *now; s.modes == nil { // the session is still starting
		return nil
	}
	if now.PermissionMode != before.PermissionMode && now.PermissionMode != "" {
		updates = s.changeMode(now.PermissionMode)
	}
	if now.Model != before.Model {
		canTell := before.Model != "" || s.fullNames[s.model] != "" // or else the first report may only spell the choice out
		if chosen := s.choiceOf(now.Model); canTell && !s.modelWasSet && chosen != s.model {
			s.model = chosen
			updates = append(updates, s.optionsUpdate())
		}
		s.modelWasSet = false
	}
	return updates
}

func (s *session) describe() opened {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(s.settings.mode)}
	for _, c := range withCurrent(s.settings.modes, s.settings.mode) {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(c.id), Name: c.name, Description: &c.description})
	}
	return opened{Modes: state, Options: s.settings.options()}
}

func (s *session) setMode(c call, request sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	return sdk.SetSessionModeResponse{}, s.set(c, optionMode, string(request.ModeId))
}

func (s *session) setOption(c call, request sdk.SetSessionConfigOptionRequest) (response sdk.SetSessionConfigOptionResponse, err error) {
	if request.ValueId == nil {
		return response, badParams("No option is a boolean.")
	}
	err = s.set(c, string(request.ValueId.ConfigId), string(request.ValueId.Value))
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: s.describe().Options}, err
}

func (s *session) set(ctx context.Context, option, value string) error {
	tell := map[string]func(context.Context, string) error{optionMode: s.cli.SetMode, optionModel: s.cli.SetModel}[option]
	if tell == nil || value == "" {
		return badParams("The options are mode and model, and each needs a value.")
	}
	s.mu.Lock()
	wasSet := s.settings.modelWasSet
	if option == optionModel { // first, since the CLI's report can come before its reply is read
		s.settings.modelWasSet = s.settings.wouldBeReported(value)
	}
	s.mu.Unlock()
	err := tell(ctx, value)
	s.mu.Lock()
	defer s.mu.Unlock()
	var refusal *dialect.Refusal
	if err != nil && option == optionModel {
		s.settings.modelWasSet = wasSet
	}
	switch {
	case errors.As(err, &refusal):
		return badParams(refusal.Message)
	case err != nil:
	case option == optionMode:
		s.send(s.settings.changeMode(value)...)
	default:
		s.settings.model = value
	}
	return err
}

// wouldBeReported is false for another name of the present model, since the CLI then reports no change.
func (s *settings) wouldBeReported(model string) bool {
	present := s.reported.Model
	return present == "" || s.choiceOf(present) != model && s.fullNames[model] != present
}

// chosen is the mode and the model that a session has come to.
type chosen struct{ mode, model string }

func (s *session) chosen() *chosen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &chosen{mode: s.settings.mode, model: s.settings.model}
}

// chooseAgain sets the model first, since not every model has every mode. It passes over a
// refusal: the answer to the client's request shows what holds.
func (s *session) chooseAgain(ctx context.Context, before chosen) error {
	apply := func(option, value string) error {
		var refused *sdk.RequestError
		if err := s.set(ctx, option, value); !errors.As(err, &refused) {
			return err
		}
		return nil
	}
	if before.model != s.chosen().model {
		if err := apply(optionModel, before.model); err != nil {
			return err
		}
	}
	return apply(optionMode, before.mode)
}
