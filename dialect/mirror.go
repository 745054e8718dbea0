package dialect

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// MirrorFlag makes a CLI print each row that it adds to its session files, as a [Mirror].
const MirrorFlag = "--session-mirror"

const mirrorType = "transcript_mirror"

// Mirror is some rows that a CLI has added to one of a session's files. It gives no event.
type Mirror struct {
	// Project is the name of the folder, under the CLI's "projects", that holds the session.
	Project, Session string
	// File is empty for the session's main file. A subagent's is a path in the session's own folder, with slashes.
	File string
	// Rows are JSON objects, each on a line that ends in a newline.
	Rows []byte
}

// DecodeMirror returns nil for any other line. Most cost only a search.
func DecodeMirror(line []byte) *Mirror {
	if !bytes.Contains(line, []byte(`"`+mirrorType+`"`)) {
		return nil
	}
	o := objectOf(line)
	if o.peek("type") != mirrorType {
		return nil
	}
	m := mirrorOf(o.str("filePath"))
	for row := range o.get("entries").elements {
		m.Rows = append(append(m.Rows, row.raw()...), '\n')
	}
	return m
}

func mirrorOf(path string) *Mirror {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	parts = append([]string{"", ""}, parts...)
	project := len(parts) - 2
	for i, part := range slices.Backward(parts[:project]) {
		if part == "projects" {
			project = i + 1
			break
		}
	}
	return &Mirror{Project: parts[project], Session: strings.TrimSuffix(parts[project+1], ".jsonl"), File: strings.Join(parts[project+2:], "/")}
}

// HasMessage reports that some row is part of the conversation. A file of bookkeeping alone cannot be resumed.
func (m *Mirror) HasMessage() bool {
	return m.File == "" && bytes.Contains(m.Rows, []byte(`"parentUuid":`))
}

// IDs lists the uuids of the main agent's messages, and of the inputs that were folded into a cycle. Prompts
// that the CLI has merged are one message, with the last one's uuid.
func (m *Mirror) IDs() (ids []string) {
	if m.File != "" {
		return nil
	}
	for line := range bytes.Lines(m.Rows) {
		row := objectOf(line)
		if id := cmp.Or(row.object("attachment").str("source_uuid"), row.str("uuid")); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// HasReport reports that some row tells the model of the end of that task.
func (m *Mirror) HasReport(taskID string) bool {
	for line := range bytes.Lines(m.Rows) {
		if m.File == "" && bytes.Contains(line, []byte("<task-id>"+taskID+"</task-id>")) && objectOf(line).hasString("uuid") {
			return true
		}
	}
	return false
}

// RefusesMirror reports that a line of a CLI's standard error says that it is too old for [MirrorFlag].
func RefusesMirror(line string) bool {
	return strings.Contains(line, "unknown option") && strings.Contains(line, MirrorFlag)
}
