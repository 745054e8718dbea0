package view

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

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

// Grant says what a suggestion allows, and for how long.
func Grant(grant turns.Suggestion) string {
	var what []string
	for _, rule := range grant.Rules {
		if rule.Pattern == "" {
			what = append(what, "every call of "+rule.Tool)
		} else {
			what = append(what, rule.Tool+"("+rule.Pattern+")")
		}
	}
	for _, folder := range grant.Directories {
		what = append(what, "access to "+folder)
	}
	if grant.Mode != "" {
		what = append(what, "all edits, and commands such as rm and mv (the mode "+grant.Mode+")")
	}
	where := map[string]string{
		"": "for this session", "session": "for this session", "localSettings": "saved in .claude/settings.local.json",
		"projectSettings": "saved in .claude/settings.json", "userSettings": "saved in ~/.claude/settings.json",
	}
	return strings.Join(append(what, cmp.Or(where[grant.Destination], "saved in "+grant.Destination)), ", ")
}
