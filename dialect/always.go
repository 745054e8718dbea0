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
// edits and writes in that file's folder and below it, or, outside the working folders, to that file
// alone. There are none for a request that is OnlyOnce.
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
	for _, grant := range grants {
		if slices.ContainsFunc(grant.Rules, func(rule turns.Rule) bool { return widensAGlob(rule, call.Tool.Command) }) {
			return nil
		}
	}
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

// widensAGlob reports a rule with a "*" of the command's own, which in a rule stands for any words: that for
// rm *.tmp would allow rm -r src a.tmp. The CLI's own "*" comes last, as in "npm install *".
func widensAGlob(rule turns.Rule, command string) bool {
	if command == "" || rule.Tool == "Read" || !strings.Contains(rule.Pattern, "*") {
		return false
	}
	return strings.Contains(command, rule.Pattern) || strings.Contains(strings.TrimSuffix(rule.Pattern, "*"), "*")
}

// rulesCanAllow is false where the CLI would ask whatever is granted: by an "ask" rule, for which
// it suggests nothing, or about a sensitive file such as .git/config.
func rulesCanAllow(request object, offered []turns.Suggestion) bool {
	return len(offered) > 0 && request.peek("decision_reason_type") != "safetyCheck"
}

func allowInSession(rules []turns.Rule) turns.Suggestion {
	return turns.Suggestion{Kind: turns.SuggestAddRules, Behavior: "allow", Rules: rules, Destination: keptInTheSession}
}

// editRules returns rules for Edit, which hold for every tool that changes a file. They also allow reading.
// That is no news inside the working folders, but outside them a rule for the folder could open a whole home.
func editRules(file string, offered []turns.Suggestion) []turns.Rule {
	folder, name := path.Split(path.Clean(asInRules(file)))
	targets, suffix := []string{path.Clean(folder)}, "/**"
	if outside := suggestedFolders(offered); outside != nil {
		targets, suffix = nil, ""
		for _, folder := range append(outside, folder) { // behind a link the CLI wants a rule for each name of the file
			targets = append(targets, path.Join(folder, name))
		}
	}
	slices.Sort(targets)
	var rules []turns.Rule
	for _, target := range slices.Compact(targets) {
		// Some CLIs take these for wildcards even when they are escaped, and a rule for the root would cover everything.
		if !path.IsAbs(target) || target == "/" || strings.ContainsAny(target, "*?\\\n") {
			return nil
		}
		escaped := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(target)
		rules = append(rules, turns.Rule{Tool: "Edit", Pattern: "/" + escaped + suffix})
	}
	return rules
}

// suggestedFolders is nil for a file inside the working folders.
func suggestedFolders(offered []turns.Suggestion) (folders []string) {
	for _, s := range offered {
		if s.Kind == turns.SuggestAddDirectories {
			for _, folder := range s.Directories {
				folders = append(folders, asInRules(folder))
			}
		}
	}
	return folders
}

var windowsDrive = regexp.MustCompile(`^[A-Za-z]:[\\/]`)

// asInRules spells C:\work as /c/work.
func asInRules(file string) string {
	if !windowsDrive.MatchString(file) {
		return file
	}
	return "/" + strings.ToLower(file[:1]) + strings.ReplaceAll(file[2:], `\`, "/")
}
