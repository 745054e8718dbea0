package show

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/claudeturns/claudeturns/turns"
)

// This file has what a person needs to know to answer a request.

// WithOldText returns the call with what a whole file would lose. A request does not say, so it reads the file.
// If it cannot, the old text stays unknown.
func WithOldText(tool *turns.Tool) *turns.Tool {
	const maxBytes = 8 << 20
	if len(tool.Edits) != 1 || !tool.Edits[0].OldUnknown || filepath.Ext(tool.Path) == ".ipynb" {
		return tool
	}
	info, err := os.Stat(tool.Path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxBytes) {
		return tool
	}
	old, err := os.ReadFile(tool.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return tool
	}
	known := *tool
	known.Edits = []turns.Edit{{Old: string(old), New: tool.Edits[0].New}}
	return &known
}

// Grants says what the rules of an "always" allow.
func Grants(grants []turns.Suggestion) []string {
	var allowed []string
	for _, grant := range grants {
		for _, rule := range grant.Rules {
			if rule.Pattern == "" {
				allowed = append(allowed, "every call of "+rule.Tool)
			} else {
				allowed = append(allowed, rule.Tool+"("+rule.Pattern+")")
			}
		}
	}
	return allowed
}
