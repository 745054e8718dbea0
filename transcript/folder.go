package transcript

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			l.addFolder(path)
		} else {
			l.add(path, err)
		}
	}
	return slices.DeleteFunc(l.files, l.belongsToASession), errors.Join(l.errs...)
}

type lister struct {
	files []string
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

func (l *lister) add(path string, err error) {
	if err != nil {
		l.errs = append(l.errs, err)
	} else if target := truePath(path); !l.listed[target] {
		l.files, l.listed[target] = append(l.files, path), true
	}
}

// addFolder follows links to files, but not to folders. It passes over a pipe, which could wait for ever.
func (l *lister) addFolder(folder string) {
	_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
		if info, statErr := os.Stat(path); err != nil || statErr != nil || info.Mode().IsRegular() {
			l.add(path, errors.Join(err, statErr))
		}
		return nil
	})
}

func (l *lister) hasSession(stem string) bool {
	return l.listed[stem+".jsonl"] || l.listed[stem+".jsonl.gz"]
}

func (l *lister) belongsToASession(path string) bool {
	path = truePath(path)
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if session.IsSideFolder(filepath.Base(folder)) && l.hasSession(filepath.Dir(folder)) {
			return true
		}
	}
	// An older CLI puts a subagent's file beside its session's.
	return strings.HasPrefix(filepath.Base(path), "agent-") && l.hasSession(filepath.Join(filepath.Dir(path), session.OwnerOf(path)))
}
