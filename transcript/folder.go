package transcript

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/claudeturns/claudeturns/transcript/internal/session"
)

// List returns the files that paths name, and those in the folders that they name, at any depth.
// Each comes once. It leaves out what belongs to a listed session, such as the files of its
// subagents, which [File] reads with it. Whether a file is a transcript shows only when it is read.
//
// With an error it still returns all that it could list.
func List(paths ...string) ([]string, error) {
	l := lister{listed: map[string]bool{}}
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err != nil:
			l.errs = append(l.errs, err)
		case info.IsDir():
			l.addFolder(path, truePath(path))
		default:
			l.add(path, truePath(path))
		}
	}
	var files []string
	for _, f := range l.files {
		if !l.belongsToASession(f.truePath) {
			files = append(files, f.path)
		}
	}
	return files, errors.Join(l.errs...)
}

const regularFile fs.FileMode = 0

type listedFile struct{ path, truePath string }

type lister struct {
	files []listedFile
	errs  []error
	// listed has the true path of each file.
	listed map[string]bool
}

func truePath(path string) string {
	path, _ = filepath.Abs(path) // if either fails, opening it will too
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func (l *lister) add(path, truePath string) {
	if !l.listed[truePath] {
		l.files, l.listed[truePath] = append(l.files, listedFile{path, truePath}), true
	}
}

// addFolder follows links to files, but not to folders. It passes over a pipe, which could wait for ever.
func (l *lister) addFolder(folder, trueFolder string) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		l.errs = append(l.errs, err)
	}
	for _, entry := range entries {
		switch path, target := filepath.Join(folder, entry.Name()), filepath.Join(trueFolder, entry.Name()); entry.Type() {
		case regularFile:
			l.add(path, target)
		case fs.ModeDir:
			l.addFolder(path, target)
		default:
			if info, err := os.Stat(path); err != nil {
				l.errs = append(l.errs, err)
			} else if info.Mode().IsRegular() {
				l.add(path, truePath(path))
			}
		}
	}
}

func (l *lister) hasSession(stem string) bool {
	return l.listed[stem+".jsonl"] || l.listed[stem+".jsonl.gz"]
}

// belongsToASession takes a true path.
func (l *lister) belongsToASession(path string) bool {
	const separator = string(filepath.Separator)
	parts := strings.Split(path, separator)
	for i, name := range parts {
		if session.IsPart(name) && l.hasSession(strings.Join(parts[:i], separator)) {
			return true
		}
	}
	// An older CLI puts a subagent's file beside its session's.
	return strings.HasPrefix(filepath.Base(path), "agent-") && l.hasSession(filepath.Join(filepath.Dir(path), session.OwnerOf(path)))
}
