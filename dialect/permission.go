package dialect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// This file reads and writes changes to the permissions.

// updateTypes pairs each kind of suggestion with the CLI's word for it.
var updateTypes = map[turns.SuggestionKind]string{
	turns.SuggestAddRules:          "addRules",
	turns.SuggestReplaceRules:      "replaceRules",
	turns.SuggestRemoveRules:       "removeRules",
	turns.SuggestSetMode:           "setMode",
	turns.SuggestAddDirectories:    "addDirectories",
	turns.SuggestRemoveDirectories: "removeDirectories",
}

func decodeSuggestions(list value) []turns.Suggestion {
	var suggestions []turns.Suggestion
	for element := range list.elements {
		o := element.object()
		s := turns.Suggestion{
			Kind: suggestionKind(o.str("type")), Behavior: o.str("behavior"), Mode: o.str("mode"),
			Directories: o.strings("directories"), Destination: o.str("destination"),
		}
		for element := range o.get("rules").elements {
			rule := element.object()
			s.Rules = append(s.Rules, turns.Rule{Tool: rule.str("toolName"), Pattern: rule.str("ruleContent")})
		}
		suggestions = append(suggestions, s)
	}
	return suggestions
}

func suggestionKind(updateType string) turns.SuggestionKind {
	for kind, word := range updateTypes {
		if word == updateType {
			return kind
		}
	}
	return turns.SuggestionKind(updateType)
}

type permissionUpdate struct {
	Type        string           `json:"type"`
	Rules       []permissionRule `json:"rules,omitzero"`
	Behavior    string           `json:"behavior,omitempty"`
	Mode        string           `json:"mode,omitempty"`
	Directories []string         `json:"directories,omitempty"`
	Destination string           `json:"destination"`
}

type permissionRule struct {
	Tool    string `json:"toolName"`
	Pattern string `json:"ruleContent,omitempty"`
}

// checkGrant finds the mistakes that the CLI would pass over in silence.
func checkGrant(s turns.Suggestion) error {
	modes := []string{"default", modeForEdits, "plan", "auto", "dontAsk", "bypassPermissions"}
	switch {
	case s.Kind == "":
		return errors.New("a grant has no Kind")
	case s.Kind == turns.SuggestSetMode && !slices.Contains(modes, s.Mode):
		return fmt.Errorf("the mode %q is none of %q", s.Mode, modes)
	}
	return nil
}

func updateOf(s turns.Suggestion) permissionUpdate {
	update := permissionUpdate{
		Type: cmp.Or(updateTypes[s.Kind], string(s.Kind)), Behavior: s.Behavior, Mode: s.Mode,
		Directories: s.Directories, Destination: cmp.Or(s.Destination, keptInTheSession),
	}
	for _, rule := range s.Rules {
		update.Rules = append(update.Rules, permissionRule(rule))
	}
	if s.Kind == turns.SuggestReplaceRules && update.Rules == nil {
		update.Rules = []permissionRule{}
	}
	if update.Rules != nil {
		update.Behavior = cmp.Or(update.Behavior, "allow")
	}
	return update
}
