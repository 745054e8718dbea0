package dialect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file decides what "always" means for a request.

// AlwaysGrants returns what [Answer.Always] grants: rules that allow the request's kind of call, for
// the session. They change no mode, and are saved in no file. If there are none, the CLI will ask again.
//
// They are the rules that the CLI suggests. For a change to a file it suggests none, so they allow
// edits and writes in that file's folder and below it. There are none for a request that is OnlyOnce.
func AlwaysGrants(request *turns.RequestOpened) []turns.Suggestion {
	raw := objectOf(request.Raw)
	if isOnlyOnce(raw) {
		return nil
	}
	offered := decodeSuggestions(raw.get("permission_suggestions"))
	var grants []turns.Suggestion
	for _, s := range offered {
		if s.Kind == turns.SuggestAddRules && s.Behavior == "allow" {
			grants = append(grants, allowInSession(s.Rules))
		}
	}
	call := decodeToolCall(raw.peek("tool_name"), "", raw.get("input"))
	if grants != nil || call.Kind != turns.KindFileChange || !rulesCanAllow(raw, offered) {
		return grants
	}
	if rules := editRules(call.Tool.Path, offered); rules != nil {
		return []turns.Suggestion{allowInSession(rules)}
	}
	return nil
}

// isOnlyOnce leaves out a plan and a question, which always need a person, and whose answer may still set a mode.
func isOnlyOnce(request object) bool {
	tool := request.peek("tool_name")
	return request.is("suppress_always_allow_rule") || request.is("requires_user_interaction") && tool != planTool && tool != questionTool
}

// rulesCanAllow is false where the CLI would ask whatever is granted: by an "ask" rule, for which
// it suggests nothing, or about a sensitive file such as .git/config.
func rulesCanAllow(request object, offered []turns.Suggestion) bool {
	return len(offered) > 0 && request.peek("decision_reason_type") != "safetyCheck"
}

func allowInSession(rules []turns.Rule) turns.Suggestion {
	return turns.Suggestion{Kind: turns.SuggestAddRules, Behavior: "allow", Rules: rules, Destination: keptInTheSession}
}

// editRules also covers the folders that the CLI suggests, which are where a link to the file's folder leads.
// A rule for Edit holds for every tool that changes a file.
func editRules(file string, offered []turns.Suggestion) []turns.Rule {
	folders := []string{path.Dir(asInRules(file))}
	for _, s := range offered {
		if s.Kind == turns.SuggestAddDirectories {
			for _, folder := range s.Directories {
				folders = append(folders, path.Clean(asInRules(folder)))
			}
		}
	}
	slices.Sort(folders)
	var rules []turns.Rule
	for _, folder := range slices.Compact(folders) {
		// Some CLIs take these for wildcards even when they are escaped, and a rule for the root would cover everything.
		if !path.IsAbs(folder) || folder == "/" || strings.ContainsAny(folder, "*?\\\n") {
			return nil
		}
		escaped := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(folder)
		rules = append(rules, turns.Rule{Tool: "Edit", Pattern: "/" + escaped + "/**"})
	}
	return rules
}

var windowsDrive = regexp.MustCompile(`^[A-Za-z]:[\\/]`)

// asInRules spells C:\work as /c/work.
func asInRules(file string) string {
	if !windowsDrive.MatchString(file) {
		return file
	}
	return "/" + strings.ToLower(file[:1]) + strings.ReplaceAll(file[2:], `\`, "/")
}
