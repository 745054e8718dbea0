package dialect

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// This file reads and writes changes to the permissions.

// AlwaysGrants returns those of a request's suggestions that cover only its own kind
// of call, which is what [Answer.Always] grants. They are the rules that allow it. For a
// change to a file, for which the CLI offers no rule, they are the mode "acceptEdits" and
// the file's folder. If there are none, the CLI will ask again.
func AlwaysGrants(request *turns.RequestOpened) []turns.Suggestion {
	raw := objectOf(request.Raw)
	changesFile := decodeCall(raw.peek("tool_name"), "", raw.get("input")).Kind == turns.KindFileChange
	offered := decodeSuggestions(raw.get("permission_suggestions"))
	rules := slices.DeleteFunc(slices.Clone(offered), func(s turns.Suggestion) bool {
		return s.Kind != turns.SuggestAddRules || s.Behavior != "allow"
	})
	if len(rules) > 0 || !changesFile {
		return rules
	}
	return slices.DeleteFunc(offered, func(s turns.Suggestion) bool {
		return s.Kind != turns.SuggestAddDirectories && (s.Kind != turns.SuggestSetMode || s.Mode != modeForEdits)
	})
}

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
	Rules       []permissionRule `json:"rules,omitempty"`
	Behavior    string           `json:"behavior,omitempty"`
	Mode        string           `json:"mode,omitempty"`
	Directories []string         `json:"directories,omitempty"`
	Destination string           `json:"destination"`
}

type permissionRule struct {
	Tool    string `json:"toolName"`
	Pattern string `json:"ruleContent,omitempty"`
}

func updateOf(s turns.Suggestion) permissionUpdate {
	update := permissionUpdate{
		Type: cmp.Or(updateTypes[s.Kind], string(s.Kind)), Behavior: s.Behavior, Mode: s.Mode,
		Directories: s.Directories, Destination: cmp.Or(s.Destination, keptInTheSession),
	}
	for _, rule := range s.Rules {
		update.Rules = append(update.Rules, permissionRule(rule))
	}
	if len(update.Rules) > 0 {
		update.Behavior = cmp.Or(update.Behavior, "allow")
	}
	return update
}
