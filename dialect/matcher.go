package dialect

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// This file finds a guard's matcher that would match no tool. The CLI takes any in silence.

var (
	// goOnlySyntax is what JavaScript, whose regular expressions the CLI uses, refuses or reads otherwise.
	goOnlySyntax = regexp.MustCompile(`\(\?[a-zA-Z-]+\)|\(\?P<|\\[AzQ]|\[\[:`)
	// sharedMistakes are mistakes in both languages.
	sharedMistakes = []syntax.ErrorCode{
		syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket, syntax.ErrMissingRepeatArgument, syntax.ErrInvalidRepeatOp,
	}
	commonTools = []string{"Bash", "PowerShell", "Monitor", "Read", "Edit", "Write", "NotebookEdit", "Grep", "Glob", "WebFetch", "WebSearch", "Agent", "Skill"}
)

func checkMatcher(matcher string) error {
	var mistake *syntax.Error
	_, err := syntax.Parse(matcher, syntax.Perl)
	if matcher != "*" && errors.As(err, &mistake) && slices.Contains(sharedMistakes, mistake.Code) || goOnlySyntax.MatchString(matcher) {
		return errors.New("is no regular expression of JavaScript")
	}
	for part := range strings.SplitSeq(matcher, "|") {
		name, rest, _ := strings.Cut(strings.TrimSpace(part), "(")
		i := slices.IndexFunc(commonTools, func(tool string) bool { return strings.EqualFold(tool, name) })
		switch {
		case i < 0:
		case name != commonTools[i]:
			return fmt.Errorf("must spell the tool %q", commonTools[i])
		case strings.HasSuffix(rest, ")"):
			return fmt.Errorf("reads like a permission rule, but is matched with the tool's name alone: give %q", name)
		}
	}
	return nil
}
