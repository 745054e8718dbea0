package transcript

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// sessionID is looser than a uuid, but can name no other folder.
var sessionID = regexp.MustCompile(`^[\w-]+$`)

// Find returns the path of a session's file, in whichever project has it. Of several, it
// returns the one that was written last. The error for none wraps [fs.ErrNotExist].
//
// configDir is the folder that holds the CLI's "projects". If it is empty, it is where the
// CLI looks: $CLAUDE_CONFIG_DIR, or else ~/.claude.
func Find(configDir, id string) (path string, err error) {
	if !sessionID.MatchString(id) {
		return "", fmt.Errorf("%.80q is no session id: %w", id, fs.ErrInvalid)
	}
	root, projects, err := readProjects(configDir)
	if err != nil {
		return "", fmt.Errorf("no session %s: %w", id, err)
	}
	var latest time.Time
	for _, project := range projects {
		candidate := filepath.Join(root, project.Name(), id+".jsonl")
		// A resume in another folder can leave an empty file there.
		if info, err := os.Stat(candidate); err == nil && info.Size() > 0 && (path == "" || info.ModTime().After(latest)) {
			path, latest = candidate, info.ModTime()
		}
	}
	if path == "" {
		return "", fmt.Errorf("no session %s in %s: %w", id, root, fs.ErrNotExist)
	}
	return path, nil
}

func readProjects(configDir string) (root string, projects []fs.DirEntry, err error) {
	if configDir = cmp.Or(configDir, os.Getenv("CLAUDE_CONFIG_DIR")); configDir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", nil, err
		}
		configDir = filepath.Join(home, ".claude")
	}
	root = filepath.Join(configDir, "projects")
	projects, err = os.ReadDir(root)
	return root, projects, err
}

// Sessions returns the paths of the session files of all projects, the last written first. Each is
// named ID.jsonl. configDir is as for [Find].
func Sessions(configDir string) (paths []string, err error) {
	root, projects, err := readProjects(configDir)
	written := map[string]time.Time{}
	for _, project := range projects {
		files, _ := os.ReadDir(filepath.Join(root, project.Name())) // what is no folder has no sessions
		for _, file := range files {
			id, isRows := strings.CutSuffix(file.Name(), ".jsonl")
			if info, err := file.Info(); err == nil && isRows && info.Mode().IsRegular() && info.Size() > 0 && !strings.HasPrefix(id, "agent-") {
				path := filepath.Join(root, project.Name(), file.Name())
				paths, written[path] = append(paths, path), info.ModTime()
			}
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return written[b].Compare(written[a]) })
	return paths, err
}
