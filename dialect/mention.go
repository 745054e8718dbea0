package dialect

import (
	"regexp"
	"strings"
)

// This file keeps an "@path" in a prompt from sending that file to the model. The CLI expands one
// without asking, and calls no hook for it. There are two ways to stop that on every version.

// EndBlock is the text of a block that follows a prompt's own, since the CLI looks for mentions and
// for a slash command only in the last block. Newer CLIs drop it as blank. Older ones pass it on
// to the API, which would refuse a space.
const EndBlock = "\uFEFF"

// inertAt is an "@" behind a zero-width space. It is for a slash command, which must stay in the last
// block, and whose arguments are expanded once they are in the command's text.
const inertAt = "\u200B@"

// textToSend returns the text of an input as the CLI is to get it, and whether [EndBlock] follows.
func textToSend(in Input) (text string, needsEndBlock bool) {
	switch {
	case in.Verbatim:
		return in.Text, strings.HasPrefix(in.Text, "/") || mayHaveMention(in.Text)
	case !commandStart.MatchString(in.Text):
		return in.Text, !in.Mentions && mayHaveMention(in.Text)
	case in.Mentions: // textAsGiven takes one such space away, so the host's own is doubled
		return strings.ReplaceAll(in.Text, inertAt, "\u200B"+inertAt), false
	case strings.Contains(in.Text, "$"): // a placeholder such as $1 can vanish, and leave any "@" at the start of a word
		return allInert(in.Text), false
	}
	return mentionStart.ReplaceAllStringFunc(in.Text, allInert), false
}

// mentionStart is wider than the CLI's own rule, since the quotes around an argument can fall away.
// It leaves out only an "@" after an ASCII letter, a digit, "_" or "/", as in an address or node_modules/@types.
var mentionStart = regexp.MustCompile(`(^|[^\w/])@+`)

// commandStart is any first word that the CLI may have a command for, such as /c++. A path is none.
var commandStart = regexp.MustCompile(`^/[^\s/]+(\s|$)`)

func allInert(text string) string { return strings.ReplaceAll(text, "@", inertAt) }

func mayHaveMention(text string) bool {
	return strings.Contains(text, "@") && mentionStart.MatchString(text)
}

// textAsGiven undoes what textToSend did to a slash command.
func textAsGiven(sent string) string {
	if !strings.Contains(sent, inertAt) || !commandStart.MatchString(sent) {
		return sent
	}
	return strings.ReplaceAll(sent, inertAt, "@")
}
