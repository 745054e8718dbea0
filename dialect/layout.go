package dialect

import (
	"unicode/utf8"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/turns"
)

// This file reads the lines that make up most of any stream, if they are laid out byte for
// byte as the CLI lays them out. It validates as it goes, so such a line is read only once.
// Anything else is left to the general path, and FuzzLine holds the two equal.

// deltaLayouts lists what follows the index of a delta, up to its one string.
var deltaLayouts = [...]struct {
	opening string
	kind    turns.ItemKind // empty if the string is not shown
}{
	{`,"delta":{"type":"text_delta","text":`, turns.KindMessage},
	{`,"delta":{"type":"thinking_delta","thinking":`, turns.KindReasoning},
	{`,"delta":{"type":"input_json_delta","partial_json":`, ""},
	{`,"delta":{"type":"signature_delta","signature":`, ""},
}

// matchLayout returns the line's delta, which is zero for noise.
func matchLayout(line []byte) (delta Delta, matched bool) {
	c := cursor(line)
	switch {
	case c.take(`{"type":"stream_event","event":{"type":"content_block_delta","index":`):
		delta, matched = c.takeDelta()
	case c.take(`{"type":"stream_event","event":{"type":"content_block_stop","index":`):
		matched = c.skipNumber() && c.take("}")
	default:
		matched = c.take(`{"type":"system","subtype":"thinking_tokens"`) || c.take(`{"type":"stream_event","event":{"type":"message_stop"}`)
	}
	return delta, matched && c.takeBookkeeping()
}

// cursor is the rest of a line. A method that reports false may have moved it, but for take.
type cursor []byte

func (c *cursor) take(text string) bool {
	if len(*c) < len(text) || string((*c)[:len(text)]) != text {
		return false
	}
	*c = (*c)[len(text):]
	return true
}

func (c *cursor) takeDelta() (Delta, bool) {
	index, ok := c.takeNumber()
	for _, layout := range deltaLayouts {
		if !ok || !c.take(layout.opening) {
			continue
		}
		quoted, plain := c.takeString()
		switch {
		case quoted == nil || !c.take("}}"):
			return Delta{}, false
		case layout.kind == "":
			return Delta{}, true
		case plain:
			return Delta{Kind: layout.kind, Index: index, Text: string(quoted[1 : len(quoted)-1])}, true
		}
		return Delta{Kind: layout.kind, Index: index, Text: jsonwalk.Unquote(string(quoted))}, true
	}
	return Delta{}, false
}

// takeBookkeeping takes the rest of the line, if it has only fields that change nothing.
func (c *cursor) takeBookkeeping() bool {
	for {
		switch {
		case c.take(`,"parent_tool_use_id":null`):
		case c.take(`,"session_id":`), c.take(`,"uuid":`), c.take(`,"api_message_id":`),
			c.take(`,"thinking_display":`), c.take(`,"user_message_uuid":`):
			if quoted, _ := c.takeString(); quoted == nil {
				return false
			}
		case c.take(`,"estimated_tokens":`), c.take(`,"estimated_tokens_delta":`):
			if !c.skipNumber() {
				return false
			}
		default:
			return string(*c) == "}"
		}
	}
}

// takeNumber takes a whole number of up to nine digits, with no sign and no leading zero.
func (c *cursor) takeNumber() (n int, ok bool) {
	const maxDigits = 9
	text, digits := *c, 0
	for digits < min(len(text), maxDigits) && text[digits] >= '0' && text[digits] <= '9' {
		n = n*10 + int(text[digits]-'0')
		digits++
	}
	*c = text[digits:]
	return n, digits == 1 || digits > 1 && text[0] != '0'
}

func (c *cursor) skipNumber() bool {
	_, ok := c.takeNumber()
	return ok
}

// isPlain holds for printable ASCII that needs no escape. A table is twice as fast as the comparisons.
var isPlain = func() (table [256]bool) {
	for b := ' '; b < utf8.RuneSelf; b++ {
		table[b] = b != '"' && b != '\\'
	}
	return table
}()

// takeString returns a valid string with its quotes, or nil.
func (c *cursor) takeString() (quoted []byte, plain bool) {
	text := *c
	if len(text) == 0 || text[0] != '"' {
		return nil, false
	}
	end := 1
	for end < len(text) && isPlain[text[end]] {
		end++
	}
	plain = end < len(text) && text[end] == '"'
	for ; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) {
		return nil, false
	}
	quoted, *c = text[:end+1], text[end+1:]
	if !plain && !jsonwalk.IsString(quoted) {
		return nil, false
	}
	return quoted, plain
}
