package redact

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
	"github.com/claudeturns/claudeturns/turns"
)

// numbering gives the same number to the same string, since the translator compares many.
type numbering map[recent.Key]int

func (n numbering) of(s string) int {
	key := recent.KeyOf(s)
	if n[key] == 0 {
		n[key] = len(n) + 1
	}
	return n[key]
}

// standIn replaces a string. An empty one stays empty.
func (r *Redactor) standIn(how rule, s string) string {
	switch {
	case s == "":
		return ""
	case how == asOwnID && ownID.MatchString(s):
		return s
	case how == asID || how == asOwnID:
		return r.id(s)
	case how == asWord || how == byWindow:
		return r.word(s)
	case how == asName:
		return r.name(s)
	case how == asModel || how == byModel:
		return r.model(s)
	case how == asVersion:
		return version.FindString(s)
	case how == asTime:
		at, _ := time.Parse(time.RFC3339, s) // what is no time becomes the zero one
		return at.Format(time.RFC3339Nano)
	case how == asZone:
		return zone(s)
	case how == asPrompt:
		return r.prompt(s)
	case how == asDiffLine && strings.ContainsAny(s[:1], ` +-\`):
		return s[:1] + r.text(s[1:])
	}
	return r.text(s)
}

func (r *Redactor) text(s string) string {
	start := r.streamed[recent.KeyOf(s)]
	if strings.TrimSpace(s) == "" {
		return start + strings.Repeat(" ", min(1, len(s)))
	}
	return start + "text " + strconv.Itoa(r.texts.of(s))
}

func (r *Redactor) id(s string) string {
	const forked = "forked-command-"
	switch {
	case uuid.MatchString(s):
		return fmt.Sprintf("00000000-0000-4000-8000-%012d", r.ids.of(s))
	case strings.HasPrefix(s, forked):
		return forked + r.unnamed(s)
	}
	return "id" + strconv.Itoa(r.ids.of(s))
}

func (r *Redactor) unnamed(s string) string { return "name" + strconv.Itoa(r.names.of(s)) }

var sortOfWord = regexp.MustCompile(`^(error|aborted)_?`)

// word keeps the part of an unknown word that says what sort it is.
func (r *Redactor) word(s string) string {
	if protocolWords[s] || turns.Type(s).Known() {
		return s
	}
	start := sortOfWord.FindString(s)
	switch {
	case strings.Contains(s, "spend_limit") || strings.Contains(s, "credits"):
		return start + "spend_limit"
	case isCode(s):
		return s
	case start != "":
		return start + r.unnamed(s)
	}
	for _, end := range [...]string{"_tool_use", "_tool_result", "_error"} {
		if strings.HasSuffix(s, end) {
			return r.unnamed(s) + end
		}
	}
	return r.unnamed(s)
}

// isCode asks the dialect whether it knows a word as the code of an error.
func isCode(s string) bool {
	line := fmt.Appendf(nil, `{"type":"result","is_error":true,"api_error_code":%s}`, quoted(s))
	result, ok := dialect.Decode(line, 0).Body.(*dialect.Result)
	return ok && result.Failure.Category != turns.CategoryUnknown
}

func (r *Redactor) name(s string) string {
	rest, isMCP := strings.CutPrefix(s, "mcp__")
	server, tool, _ := strings.Cut(rest, "__")
	switch {
	case builtInNames[s]:
		return s
	case isMCP:
		return "mcp__" + r.unnamed(server) + "__" + r.unnamed(tool)
	}
	return r.unnamed(s)
}

func (r *Redactor) model(s string) string {
	const largeWindow = "[1m]"
	name, isLarge := strings.CutSuffix(s, largeWindow)
	if !publicModel.MatchString(name) {
		name = r.unnamed(name)
	}
	if isLarge {
		return name + largeWindow
	}
	return name
}

func zone(s string) string {
	if _, err := time.LoadLocation(s); err != nil {
		return "Unknown/Zone"
	}
	return s
}

func (r *Redactor) prompt(s string) string {
	command := (&turns.InputAccepted{Text: s}).Command()
	if command == "" {
		return r.text(s)
	}
	return strings.TrimSpace("/" + r.name(command) + " " + r.text(s[len("/"+command):]))
}
