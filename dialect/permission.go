package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file reads and writes changes to the permissions.

// AlwaysGrants returns the narrowest of a request's suggestions that cover its kind of call,
// which is what [Answer.Always] grants. They are the rules that allow it. If there are none,
// the CLI will ask again.
//
// For a change to a file the CLI offers no rule, so they are the mode "acceptEdits" and the file's
// folder. In that mode the CLI also runs commands such as rm and mv there without asking.
func AlwaysGrants(request *turns.RequestOpened) []turns.Suggestion {
	raw := objectOf(request.Raw)
	changesFile := decodeToolCall(raw.peek("tool_name"), "", raw.get("input")).Kind == turns.KindFileChange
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

// GrantsCall gives a new process the rules and folders that answers granted to the session in an
// earlier one, oldest first. It leaves out modes, and what the CLI has saved itself. Its Fields are
// nil if that is all of them.
//
// It replaces any permissions that an earlier call of "apply_flag_settings" has set.
func GrantsCall(grants []turns.Suggestion) Call {
	lists := map[string][]string{}
	for _, grant := range grants {
		update := updateOf(grant)
		name, entries := "additionalDirectories", update.Directories
		if update.Rules != nil {
			name, entries = update.Behavior, spellRules(update.Rules)
		}
		if update.Destination != keptInTheSession || entries == nil {
			continue
		}
		others := slices.DeleteFunc(append([]string{}, lists[name]...), func(entry string) bool { return slices.Contains(entries, entry) })
		switch grant.Kind {
		case turns.SuggestAddRules, turns.SuggestAddDirectories:
			lists[name] = append(others, entries...)
		case turns.SuggestRemoveRules, turns.SuggestRemoveDirectories:
			lists[name] = others
		case turns.SuggestReplaceRules:
			lists[name] = entries
		}
	}
	if len(lists) == 0 {
		return Call{}
	}
	permissions, _ := json.Marshal(lists) // strings always encode
	return callWith("apply_flag_settings", "settings", `{"permissions":`+string(permissions)+`}`)
}

// spellRules writes rules as settings hold them: "Bash(git status)".
func spellRules(rules []permissionRule) []string {
	escape := strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)
	spelt := []string{}
	for _, rule := range rules {
		if rule.Pattern != "" {
			rule.Tool += "(" + escape.Replace(rule.Pattern) + ")"
		}
		spelt = append(spelt, rule.Tool)
	}
	return spelt
}
