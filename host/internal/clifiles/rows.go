package clifiles

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/dialect"
)

// This file compares the rows of one file with those that are stored.

const (
	// startsAnew is a stored part that says to forget the earlier parts of its file.
	startsAnew = "\n"
	// metaType is that of a row which the mirror has in a subagent's file, and the CLI keeps beside it.
	metaType = "agent_metadata"
)

// row ends in a newline. Only a message has a uuid.
type row struct {
	line       []byte
	kind, uuid string
}

type rows []row

// parseRows leaves out what is torn, and the CLI's notes on its requests, which no mirror has.
func parseRows(data []byte) (all rows) {
	for line := range bytes.Lines(data) {
		kind := gjson.GetBytes(line, "type").String()
		if bytes.HasSuffix(line, []byte("\n")) && gjson.ValidBytes(line) && !strings.HasPrefix(kind, "api-request") {
			all = append(all, row{line, kind, gjson.GetBytes(line, "uuid").String()})
		}
	}
	return all
}

// byFile joins the stored parts of each file.
func byFile(parts []dialect.Mirror) map[string]rows {
	files := map[string]rows{}
	for _, part := range parts {
		if string(part.Rows) == startsAnew {
			files[part.File] = nil
		}
		files[part.File] = append(files[part.File], parseRows(part.Rows)...)
	}
	return files
}

func (r row) isMessage() bool { return r.uuid != "" }

func (r row) key() string {
	if r.isMessage() {
		return r.uuid
	}
	return string(r.line)
}

func (all rows) keys() map[string]bool {
	keys := map[string]bool{}
	for _, r := range all {
		keys[r.key()] = true
	}
	return keys
}

func (all rows) hasMessagesOf(other rows) bool {
	keys := all.keys()
	return !slices.ContainsFunc(other, func(r row) bool { return r.isMessage() && !keys[r.uuid] })
}

// beyond returns what a file has after the stored rows. That is nothing if it lacks one of their messages: it
// is then from before another machine went on. It is the whole file if the stored rows begin in its middle.
func (all rows) beyond(stored rows) (more rows, isWhole bool) {
	if !all.hasMessagesOf(stored) {
		return nil, false
	}
	keys := stored.keys()
	if first := slices.IndexFunc(all, row.isMessage); first >= 0 && !keys[all[first].uuid] {
		return all, true
	}
	for _, r := range all {
		switch {
		case !keys[r.key()]:
			more = append(more, r)
		case r.isMessage():
			more = nil
		}
	}
	return more, false
}

// linked gives each message whose parent is missing the message before it as one. A CLI reads back along
// that chain, and forgets all before a gap. The mirror has one if another process wrote to the file, as a dying CLI may.
func (all rows) linked() rows {
	keys, linked, before := all.keys(), slices.Clone(all), ""
	for i, r := range all {
		if !r.isMessage() {
			continue
		}
		if parent := gjson.GetBytes(r.line, "parentUuid"); parent.Str != "" && !keys[parent.Str] && before != "" {
			linked[i].line = slices.Concat(r.line[:parent.Index], []byte(before), r.line[parent.Index+len(parent.Raw):])
		}
		before = gjson.GetBytes(r.line, "uuid").Raw
	}
	return linked
}

// chunks keeps each within what a database takes with ease, but for a single larger row.
func (all rows) chunks() (chunks [][]byte) {
	const size = 1 << 20
	for _, r := range all {
		if last := len(chunks) - 1; last >= 0 && len(chunks[last])+len(r.line) <= size {
			chunks[last] = append(chunks[last], r.line...)
		} else {
			chunks = append(chunks, bytes.Clone(r.line))
		}
	}
	return chunks
}
