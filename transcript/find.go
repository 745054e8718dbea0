package transcript

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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
	if configDir = cmp.Or(configDir, os.Getenv("CLAUDE_CONFIG_DIR")); configDir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		configDir = filepath.Join(home, ".claude")
	}
	root := filepath.Join(configDir, "projects")
	projects, err := os.ReadDir(root)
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
