package translator

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// session is the ledger of what is known of the conversation.
type session struct {
	turns.SessionUpdated
}

// merge takes in what a line says, and reports whether any of it is new.
func (s *session) merge(news turns.SessionUpdated) (changed bool) {
	old := s.SessionUpdated
	s.SessionUpdated = turns.SessionUpdated{
		SessionID: cmp.Or(news.SessionID, old.SessionID), Model: cmp.Or(news.Model, old.Model), CWD: cmp.Or(news.CWD, old.CWD),
		ProviderVersion: cmp.Or(news.ProviderVersion, old.ProviderVersion), PermissionMode: cmp.Or(news.PermissionMode, old.PermissionMode),
		Catalog: mergeCatalog(old.Catalog, news.Catalog),
	}
	return s.SessionUpdated != old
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

func (s *session) event() *turns.SessionUpdated {
	event := s.SessionUpdated
	event.Catalog = mergeCatalog(nil, s.Catalog)
	return &event
}
