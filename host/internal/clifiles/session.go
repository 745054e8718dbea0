package clifiles

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
)

// This file makes a session's files and its stored mirror agree.

const mainSuffix = ".jsonl"

// Session is one session's files in a place.
type Session struct {
	id string
	// project is the folder that has it, or else the one that had it where it was stored. It may be empty.
	project string
}

// Find takes the stored parts of a session. With no folder known, or an id that is no name, the session has no files.
func (p Place) Find(id string, stored []dialect.Mirror) (Session, error) {
	s := Session{id: id}
	if p.Config == "" || !isName(id) {
		return s, nil
	}
	projects, err := entries(p.projects(), "")
	if len(stored) > 0 && isName(stored[len(stored)-1].Project) {
		s.project = filepath.Join(p.projects(), stored[len(stored)-1].Project)
		projects = slices.Insert(projects, 0, s.project)
	}
	for _, project := range projects {
		if _, err := os.Stat(filepath.Join(project, id+mainSuffix)); err == nil {
			return Session{id, project}, nil
		}
	}
	return s, err
}

func (s Session) path(file string) string {
	if file == "" {
		return filepath.Join(s.project, s.id+mainSuffix)
	}
	return filepath.Join(s.project, s.id, filepath.FromSlash(file))
}

func metaPath(path string) string { return strings.TrimSuffix(path, mainSuffix) + ".meta.json" }

func readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if isAbsent(err) {
		return nil, nil
	}
	return data, err
}

// Unstored returns the parts to store so that the store has all that the files have: rows from before there
// was a mirror, from a CLI whose host had died, or from a person who resumed the session in a terminal.
func (s Session) Unstored(stored []dialect.Mirror) (parts []dialect.Mirror, err error) {
	if s.project == "" {
		return nil, nil
	}
	files, err := s.files()
	if err != nil {
		return nil, err
	}
	storedRows := byFile(stored)
	for _, file := range files {
		data, err := readIfThere(s.path(file))
		if err != nil {
			return nil, err
		}
		more, isWhole := parseRows(data).beyond(storedRows[file])
		chunks := more.chunks()
		if isWhole {
			chunks = slices.Concat([][]byte{[]byte(startsAnew)}, chunks, s.metaRow(file).chunks())
		}
		for _, chunk := range chunks {
			parts = append(parts, dialect.Mirror{Project: filepath.Base(s.project), Session: s.id, File: file, Rows: chunk})
		}
	}
	return parts, nil
}

// files names the main one, and those of the subagents.
func (s Session) files() ([]string, error) {
	files := []string{""}
	err := fs.WalkDir(os.DirFS(filepath.Join(s.project, s.id)), "subagents", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(file, mainSuffix) {
			files = append(files, file)
		}
		return err
	})
	if isAbsent(err) {
		err = nil
	}
	return files, err
}

// metaRow is empty if the file has no metadata that can be read. A subagent can be resumed without.
func (s Session) metaRow(file string) rows {
	var fields map[string]json.RawMessage
	data, _ := os.ReadFile(metaPath(s.path(file)))
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return nil
	}
	fields["type"] = json.RawMessage(`"` + metaType + `"`)
	line, _ := json.Marshal(fields) // it has just been decoded
	return rows{{line: append(line, '\n')}}
}

// Restore writes each file that lacks a stored message, or ends in a torn row.
func (s Session) Restore(stored []dialect.Mirror) error {
	if s.project == "" {
		return nil
	}
	for file, all := range byFile(stored) {
		if file != "" && !filepath.IsLocal(filepath.FromSlash(file)) {
			continue
		}
		if err := restoreFile(s.path(file), all); err != nil {
			return fmt.Errorf("restore the conversation: %w", err)
		}
	}
	return nil
}

func restoreFile(path string, stored rows) error {
	data, err := readIfThere(path)
	if err != nil || bytes.HasSuffix(data, []byte("\n")) && parseRows(data).hasMessagesOf(stored) {
		return err
	}
	var (
		content []byte
		meta    map[string]json.RawMessage
	)
	for _, r := range stored.linked() {
		if r.kind == metaType {
			_ = json.Unmarshal(r.line, &meta) // it is a valid object
		} else {
			content = append(content, r.line...)
		}
	}
	if meta != nil {
		delete(meta, "type")
		encoded, _ := json.Marshal(meta) // it has just been decoded
		err = replaceFile(metaPath(path), encoded)
	}
	return errors.Join(err, replaceFile(path, content))
}

// replaceFile makes a new file, so that a CLI which is still on its way out cannot write to it. One that a
// crash leaves half written is restored again.
func replaceFile(path string, content []byte) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.RemoveAll(path)); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
