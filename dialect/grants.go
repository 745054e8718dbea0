package dialect

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file gives a new process the grants of an earlier one. They can only go into the "permissions"
// of a call of "apply_flag_settings", and each such call replaces all that the one before it set there.

const applySettings = "apply_flag_settings"

// Permissions returns the JSON of the permissions that a call sets, or nil if it leaves them as they are.
func (c Call) Permissions() json.RawMessage {
	if c.Subtype != applySettings {
		return nil
	}
	return settingsOf(c)["permissions"]
}

// PermissionsCall sets these permissions, and no other setting. They may be nil.
func PermissionsCall(permissions json.RawMessage) Call {
	if permissions == nil {
		permissions = json.RawMessage("{}")
	}
	return callWith(applySettings, "settings", `{"permissions":`+string(permissions)+`}`)
}

// WithGrants adds the rules and folders that answers have granted to the session, oldest first, to the
// permissions that a call sets. It leaves out modes, and what the CLI has saved itself. It reports false,
// and changes nothing, if that is all of them, or if the call sets no permissions.
func (c Call) WithGrants(grants []turns.Suggestion) (Call, bool) {
	granted := foldGrants(grants)
	var permissions map[string]json.RawMessage
	if len(granted) == 0 || json.Unmarshal(c.Permissions(), &permissions) != nil {
		return c, false
	}
	if permissions == nil { // it was null
		permissions = map[string]json.RawMessage{}
	}
	own := objectOf(c.Permissions())
	for name, entries := range granted {
		permissions[name], _ = json.Marshal(append(append([]string{}, own.strings(name)...), entries...)) // strings always encode
	}
	// All of the rest was read as JSON a moment ago.
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(c.Fields, &fields)
	settings := settingsOf(c)
	settings["permissions"], _ = json.Marshal(permissions)
	fields["settings"], _ = json.Marshal(settings)
	c.Fields, _ = json.Marshal(fields)
	return c, true
}

func settingsOf(c Call) (settings map[string]json.RawMessage) {
	_ = json.Unmarshal(objectOf(c.Fields).get("settings").raw(), &settings) // what is no object sets nothing
	return settings
}

// foldGrants returns each list that the grants have touched, by its name in the settings.
func foldGrants(grants []turns.Suggestion) map[string][]string {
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
	return lists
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
