package acp

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/transcript"
)

// position is where a session stands in the list. A cursor is the position at which a page ended.
// Unlike a count of rows, that stays right when sessions are written or deleted between two pages.
type position struct {
	// written is in nanoseconds since 1970.
	written int64
	id      string
}

// compare puts the session that was written last first.
func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(other.written, p.written), cmp.Compare(p.id, other.id))
}

func (p position) cursor() string { return fmt.Sprintf("%d/%s", p.written, p.id) }

func parseCursor(cursor string) (position, error) {
	digits, id, hasID := strings.Cut(cursor, "/")
	written, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || !hasID {
		return position{}, badParams("The cursor is not one of this agent's.")
	}
	return position{written, id}, nil
}

type savedSession struct {
	position
	path string
}

// savedSessions returns them in the list's order. Of an id's files it takes the one that a load would.
func savedSessions(configDir string) ([]savedSession, error) {
	paths, err := transcript.Sessions(configDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []savedSession
	seen := map[string]bool{}
	for _, path := range paths {
		id := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		if info, err := os.Stat(path); err == nil && !seen[id] {
			seen[id] = true
			all = append(all, savedSession{position{info.ModTime().UnixNano(), id}, path})
		}
	}
	slices.SortFunc(all, func(a, b savedSession) int { return a.compare(b.position) })
	return all, nil
}

func (a *agent) listSessions(_ call, request sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	const pageSize, titleWidth = 50, 100
	page := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	all, err := savedSessions(a.opts.ConfigDir)
	if err != nil {
		return page, err
	}
	if request.Cursor != nil {
		last, err := parseCursor(*request.Cursor)
		if err != nil {
			return page, err
		}
		all = slices.DeleteFunc(all, func(saved savedSession) bool { return saved.compare(last) <= 0 })
	}
	for i, saved := range all {
		if len(page.Sessions) == pageSize {
			page.NextCursor = sdk.Ptr(all[i-1].cursor())
			break
		}
		thread := outline(saved.path)
		if dir := thread.Session.CWD; dir != "" && thread.Totals.Turns > 0 && (request.Cwd == nil || sameFolder(dir, *request.Cwd)) {
			page.Sessions = append(page.Sessions, sdk.SessionInfo{
				SessionId: sdk.SessionId(saved.id), Cwd: dir, Title: sdk.Ptr(text.Brief(show.Title(thread), titleWidth)),
				UpdatedAt: sdk.Ptr(time.Unix(0, saved.written).UTC().Format(time.RFC3339)),
			})
		}
	}
	return page, nil
}
