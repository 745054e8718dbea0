package web

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns"
)

// Access is what one caller may do. The zero value allows nothing: set Group or All.
//
// Whoever may allow a command can run anything that the CLI's user can. To keep callers from each other's
// files, give each group a sandbox.
type Access struct {
	// Group gives the caller threads of their own. What they call "ticket-7" is the host's "GROUP/ticket-7", and
	// they can name and list no other. It has no slash, and is not "." or "..".
	Group string
	// All gives the caller every thread, by the host's own names. It does not count if there is a Group.
	All bool
	// May, if set, narrows those to the ones that it allows, in the list too. It is given the host's name, and
	// is called for each thread that a list passes over, so it should be quick.
	May func(thread string) bool
	// ReadOnly refuses all that would change a thread.
	ReadOnly bool

	// Folders lists the absolute folders that the caller may choose for a thread, with those inside them.
	Folders []string
	// Modes lists the permission modes that they may choose, in a thread's settings or in an answer.
	Modes []string
	// Commands lists the slash commands that they may run besides "compact" and "clear", without the slash. Any other
	// goes to the model as text, since some, such as "config", change the settings of all threads.
	Commands []string
	// Trusted lets them set a thread's budget, set and read its data, run any slash command, send an input with
	// mentions, and give an answer with any mode, grant or raw response.
	Trusted bool
}

// Bearer returns an [Options.Authorize] that gives an access to whoever has the token. An empty one lets nobody in.
func Bearer(token string, access Access) func(*http.Request) (Access, error) {
	return func(r *http.Request) (Access, error) {
		if token == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 0 {
			return Access{}, errors.New("give the header Authorization: Bearer TOKEN")
		}
		return access, nil
	}
}

func (c *call) authorize() (Access, error) {
	access, err := c.opts.Authorize(c.r)
	switch {
	case err != nil:
		return Access{}, &refusal{status: http.StatusUnauthorized, Code: "unauthorized", Message: err.Error()}
	case access.Group == "" && !access.All:
		return Access{}, forbidden("you have no threads")
	case access.Group != "" && !isPlainName(access.Group):
		return Access{}, fmt.Errorf("the group %q, from Authorize, is not valid", access.Group)
	}
	return access, nil
}

// isPlainPath reports that a name stays inside a folder that it is joined to, as an app may do.
func isPlainPath(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.Contains(name, `\`)
}

func isPlainName(name string) bool { return isPlainPath(name) && !strings.Contains(name, "/") }

func (a Access) prefix() string {
	if a.Group == "" {
		return ""
	}
	return a.Group + "/"
}

// nameOf returns the host's name for one of the caller's threads.
func (a Access) nameOf(id string) (string, error) {
	name := a.prefix() + id
	switch {
	case a.Group != "" && !isPlainName(id):
		return "", badRequest(`a thread's name has no slash or backslash, and is not "." or ".."`)
	case !a.Trusted && !isPlainPath(id):
		return "", badRequest(`a thread's name must be a plain relative path, with no "." or ".." and no backslash`)
	case a.May != nil && !a.May(name):
		return "", forbidden("that thread is not yours")
	}
	return name, nil
}

// shown gives a card the caller's name for its thread.
func (a Access) shown(card host.Card) host.Card {
	card.Name = strings.TrimPrefix(card.Name, a.prefix())
	return card
}

// folder returns the real path of one that the caller may choose. A link cannot lead out of those.
func (a Access) folder(dir string) (string, error) {
	if chosen, err := filepath.EvalSymlinks(dir); err == nil && filepath.IsAbs(dir) {
		for _, allowed := range a.Folders {
			root, err := filepath.EvalSymlinks(allowed)
			inside, _ := filepath.Rel(root, chosen) // it is empty for paths that have no relation
			if err == nil && filepath.IsLocal(inside) {
				return chosen, nil
			}
		}
	}
	return "", forbidden("you may not choose that folder, or it does not exist")
}

func (a Access) checkMode(mode string) error {
	if !slices.Contains(a.Modes, mode) {
		return forbidden("you may not choose the mode %.40q", mode)
	}
	return nil
}

// limitInput keeps the CLI from running a slash command that the caller may not.
func (a Access) limitInput(in *dialect.Input) error {
	if a.Trusted {
		return nil
	}
	if in.Mentions {
		return forbidden("you may not send mentions")
	}
	command := (&turns.InputAccepted{Text: in.Text}).Command()
	mayRun := command == "compact" || command == "clear" || command != "" && slices.Contains(a.Commands, command)
	if !mayRun && strings.HasPrefix(strings.TrimLeftFunc(in.Text, isBlank), "/") {
		in.Verbatim = true
	}
	return nil
}

func isBlank(c rune) bool { return unicode.IsSpace(c) || !unicode.IsGraphic(c) }

func (a Access) checkAnswer(answer dialect.Answer) error {
	switch {
	case a.Trusted:
	case len(answer.Raw) > 0 || len(answer.Grant) > 0:
		return forbidden(`you may not give a raw answer or a grant; "always" allows later calls of the kind`)
	case answer.Mode != "":
		return a.checkMode(answer.Mode)
	}
	return nil
}
