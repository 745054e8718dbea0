package view

import (
	"os"
	"path/filepath"

	"github.com/claudeturns/claudeturns/turns"
)

// This file has what a person needs to know to answer a request.

// WithOldText fills in what a whole file would lose. A request does not say, so it reads the file.
func WithOldText(tool *turns.Tool) []turns.Edit {
	const maxBytes = 8 << 20
	info, err := os.Stat(tool.Path)
	isWholeFile := len(tool.Edits) == 1 && tool.Edits[0].Old == "" && filepath.Ext(tool.Path) != ".ipynb"
	if !isWholeFile || err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return tool.Edits
	}
	old, _ := os.ReadFile(tool.Path) // without it, all of the new text is still shown
	return []turns.Edit{{Old: string(old), New: tool.Edits[0].New}}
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
