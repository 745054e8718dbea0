// Package clifiles reads, restores and removes the files in which the CLI keeps a session on this machine.
package clifiles

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
)

// Place is where a CLI keeps its files. A folder that is not known is empty.
type Place struct {
	Config string `json:"config"`
	Temp   string `json:"temp,omitempty"`
}

// PlaceOf is for a child process with that environment and working folder. A nil environment is this process's.
func PlaceOf(env []string, dir string) Place {
	if env == nil {
		env = os.Environ()
	}
	folder := func(name string, below ...string) string {
		for _, pair := range slices.Backward(env) {
			if value, isIt := strings.CutPrefix(pair, name+"="); isIt && value != "" {
				if !filepath.IsAbs(value) {
					value = filepath.Join(dir, value)
				}
				return filepath.Join(append([]string{value}, below...)...)
			}
		}
		return ""
	}
	home, temp := "HOME", cmp.Or(folder("TMPDIR"), "/tmp")
	if runtime.GOOS == "windows" {
		home, temp = "USERPROFILE", folder("TEMP")
	}
	return Place{Config: cmp.Or(folder("CLAUDE_CONFIG_DIR"), folder(home, ".claude")), Temp: cmp.Or(folder("CLAUDE_CODE_TMPDIR"), temp)}
}

// isName is false for anything that could lead out of a folder.
func isName(name string) bool {
	return filepath.IsLocal(name) && name != "." && !strings.ContainsAny(name, `/\`)
}

func (p Place) projects() string { return filepath.Join(p.Config, "projects") }

// entries lists the paths in a folder whose names begin with a prefix. It is empty for a folder that is not there.
func entries(folder, prefix string) (paths []string, err error) {
	all, err := os.ReadDir(folder)
	if isAbsent(err) {
		return nil, nil
	}
	for _, entry := range all {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Remove removes all that the CLI keeps of some sessions: their conversations, their subagents', large outputs, earlier
// versions of files, plans, tasks and logs. A plan stays if one of the spared sessions names it too, as the parent of a fork does.
// A plan or a large output also stays if isMentioned is true of the text by which a row would name it.
func (p Place) Remove(sessions, spared []string, isMentioned func(text string) bool) error {
	var sparedPlans []string
	projects, _ := entries(p.projects(), "") // removing reports it
	for _, session := range slices.DeleteFunc(slices.Clone(spared), func(id string) bool { return !isName(id) }) {
		for _, project := range projects {
			sparedPlans = append(sparedPlans, slugsIn(filepath.Join(project, session+mainSuffix))...)
		}
	}
	var failures []error
	for _, session := range sessions {
		failures = append(failures, p.remove(session, sparedPlans, isMentioned))
	}
	return errors.Join(failures...)
}

func (p Place) remove(session string, sparedPlans []string, isMentioned func(string) bool) error {
	if !isName(session) || p.Config == "" {
		return nil
	}
	var (
		doomed   []string
		failures []error
	)
	list := func(folder, prefix string) []string {
		paths, err := entries(folder, prefix)
		failures = append(failures, err)
		return paths
	}
	for _, project := range list(p.projects(), "") {
		main := filepath.Join(project, session+mainSuffix)
		for _, slug := range slugsIn(main) { // first, since only that file names them
			if plans := filepath.Join(p.Config, "plans"); !slices.Contains(sparedPlans, slug) && !isMentioned(`"slug":"`+slug+`"`) {
				doomed = slices.Concat(doomed, []string{filepath.Join(plans, slug+".md")}, list(plans, slug+"-agent-"))
			}
		}
		unneeded, err := allButMentionedOutputs(filepath.Join(project, session), isMentioned)
		doomed, failures = append(doomed, unneeded...), append(failures, err)
		doomed = append(doomed, main)
	}
	for _, folder := range []string{"file-history", "tasks", "session-env", "image-cache"} {
		doomed = append(doomed, filepath.Join(p.Config, folder, session))
	}
	doomed = slices.Concat(doomed, []string{filepath.Join(p.Config, "debug", session+".txt")}, list(filepath.Join(p.Config, "todos"), session+"-agent-"))
	for _, project := range list(p.ownTemp(), "") {
		doomed = append(doomed, filepath.Join(project, session))
	}
	for _, path := range doomed {
		if err := os.RemoveAll(path); !isAbsent(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// allButMentionedOutputs returns what to remove of a session's folder. That is the folder itself if no large output stays.
func allButMentionedOutputs(folder string, isMentioned func(string) bool) ([]string, error) {
	outputs := filepath.Join(folder, "tool-results")
	all, err := entries(outputs, "")
	unneeded := slices.DeleteFunc(slices.Clone(all), func(path string) bool { return isMentioned(filepath.Base(path)) })
	if len(unneeded) == len(all) {
		return []string{folder}, err
	}
	beside, besideErr := entries(folder, "")
	beside = slices.DeleteFunc(beside, func(path string) bool { return path == outputs })
	return slices.Concat(unneeded, beside), errors.Join(err, besideErr)
}

// ownTemp has the output of background work. It is empty if that is not known.
func (p Place) ownTemp() string {
	switch {
	case p.Temp == "":
		return ""
	case runtime.GOOS == "windows":
		return filepath.Join(p.Temp, "claude")
	}
	return filepath.Join(p.Temp, "claude-"+strconv.Itoa(os.Getuid()))
}

// slugsIn returns the names under which a session keeps its plans.
func slugsIn(path string) (slugs []string) {
	data, _ := os.ReadFile(path) // most projects do not have the session
	for row := range bytes.Lines(data) {
		if slug := gjson.GetBytes(row, "slug").String(); isName(slug) && !slices.Contains(slugs, slug) {
			slugs = append(slugs, slug)
		}
	}
	return slugs
}
