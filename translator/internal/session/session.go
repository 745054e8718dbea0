// Package session keeps what is known of the conversation, and decides when that has changed.
package session

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// Ledger is empty until a line describes the conversation.
type Ledger struct {
	known turns.SessionUpdated
}

// Known shares its catalog with the ledger.
func (l *Ledger) Known() turns.SessionUpdated { return l.known }

// Restore is the inverse of [Ledger.Known].
func (l *Ledger) Restore(known turns.SessionUpdated) { l.known = known }

// Update takes in what a line says, and gives an event if any of it is new.
func (l *Ledger) Update(out output.Writer, news turns.SessionUpdated) {
	old := l.known
	l.known = turns.SessionUpdated{
		SessionID: cmp.Or(news.SessionID, old.SessionID), Model: cmp.Or(news.Model, old.Model), CWD: cmp.Or(news.CWD, old.CWD),
		ProviderVersion: cmp.Or(news.ProviderVersion, old.ProviderVersion), PermissionMode: cmp.Or(news.PermissionMode, old.PermissionMode),
		Catalog: mergeCatalog(old.Catalog, news.Catalog),
	}
	if l.known != old {
		event := l.known
		event.Catalog = mergeCatalog(nil, event.Catalog)
		out.Emit(&event)
	}
}

// mergeCatalog returns old itself if nothing has changed. A list that news lacks stays.
func mergeCatalog(old, news *turns.Catalog) *turns.Catalog {
	if news == nil {
		return old
	}
	was := cmp.Or(old, new(turns.Catalog))
	now := &turns.Catalog{
		Commands: newerList(was.Commands, news.Commands), Skills: newerList(was.Skills, news.Skills),
		Tools: newerList(was.Tools, news.Tools), Servers: newerList(was.Servers, news.Servers),
	}
	if slices.Equal(now.Commands, was.Commands) && slices.Equal(now.Skills, was.Skills) &&
		slices.Equal(now.Tools, was.Tools) && slices.Equal(now.Servers, was.Servers) {
		return old
	}
	return now
}

// newerList returns a copy, which is nil if it is empty, as it is after a trip through JSON.
func newerList[T string | turns.Server](old, news []T) []T {
	if news == nil {
		news = old
	}
	return append([]T(nil), news...)
}
