package dialect

import (
	"strings"

	"github.com/tidwall/gjson"
)

// shortcut decodes the lines that make up most of any stream, if they are laid
// out as the CLI lays them out, without splitting them into fields. It reports
// false at the least doubt, and otherwise gives what the long way would:
// FuzzLine holds it to that. The line is valid JSON.
func (m *Message) shortcut(line string) bool {
	if rest, ok := strings.CutPrefix(line, `{"type":"system","subtype":"thinking_tokens",`); ok {
		return changesNothing(rest)
	}
	rest, ok := strings.CutPrefix(line, `{"type":"stream_event","event":{"type":"content_block_delta",`)
	if !ok {
		return false
	}
	index, rest := scalarAfter(rest, `"index":`)
	kind, rest := scalarAfter(rest, `,"delta":{"type":`)
	key, rest := scalarAfter(rest, `,`)
	text, rest := scalarAfter(rest, `:`)
	if rest, ok = strings.CutPrefix(rest, "}}"); !ok || !changesNothing(rest) || key.text == "type" {
		return false
	}
	m.Delta = decodeDelta(object{{"type", kind}, {key.text, text}}, object{{"index", index}})
	return true
}

// scalarAfter reads the string or number that follows an exact prefix. If there
// is none, the rest is empty, so that every later step fails too.
func scalarAfter(text, prefix string) (_ value, rest string) {
	text, ok := strings.CutPrefix(text, prefix)
	if !ok {
		return value{}, ""
	}
	r := gjson.Parse(text)
	if r.Index != 0 || r.Type != gjson.String && r.Type != gjson.Number {
		return value{}, ""
	}
	return valueOf(&r), text[len(r.Raw):]
}

// changesNothing reports that the remaining fields of a line neither repeat a
// key that was read nor make the line a subagent's.
func changesNothing(rest string) bool {
	if _, after, found := strings.Cut(rest, `parent_tool_use_id"`); found &&
		(!strings.HasPrefix(after, ":null") || strings.Contains(after, "parent_")) {
		return false
	}
	return strings.IndexByte(rest, '\\') < 0 && !strings.Contains(rest, `type"`) &&
		!strings.Contains(rest, `vent"`) && !strings.Contains(rest, `gent_id"`)
}
