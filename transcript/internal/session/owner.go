package session

import (
	"os"
	"path/filepath"
	"slices"
)

// IsPart reports whether the CLI keeps a folder or a file of this name inside a session's own folder.
func IsPart(name string) bool {
	return slices.Contains([]string{"subagents", "tool-results", "workflows", "session-memory", "custom-title.json"}, name)
}

// OwnerOf returns the session that a subagent's file says it belongs to, or "".
func OwnerOf(path string) string {
	f := agentFile{fsys: os.DirFS(filepath.Dir(path)), name: filepath.Base(path)}
	if !isRegular(f.fsys, f.name) {
		return ""
	}
	for first := range f.lines {
		if first.row != nil && first.row.sidechain {
			return first.row.sessionID
		}
		break
	}
	return ""
}
