// Package session keeps what is known of the conversation, and decides when that has changed.
package session

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

// Ledger is empty until a line describes the conversation.
type Ledger struct {
	known      turns.SessionUpdated
	modelCalls ModelCalls
}

// ModelCalls is the host's calls to set the model that wait for their reply, and its part of a snapshot.
type ModelCalls struct {
	// Asked maps the id of each to the full name that it asks for, if any.
	Asked map[string]string `json:"asked,omitempty"`
	// Printed is the full name that the CLI has printed for the one that it is about to confirm.
	Printed string `json:"printed,omitempty"`
}

// Known shares its catalog with the ledger.
func (l *Ledger) Known() turns.SessionUpdated { return l.known }

// Snapshot shares memory with the ledger.
func (l *Ledger) Snapshot() (turns.SessionUpdated, ModelCalls) { return l.known, l.modelCalls }

// Restore is the inverse of [Ledger.Snapshot].
func (l *Ledger) Restore(known turns.SessionUpdated, calls ModelCalls) { *l = Ledger{known, calls} }

// NoteModelCall changes nothing that is known, since the CLI may refuse the call.
func (l *Ledger) NoteModelCall(call *dialect.ModelCall) {
	if len(l.modelCalls.Asked) < table.MaxOpen {
		table.Put(&l.modelCalls.Asked, call.ID, call.Model)
	}
}

// NoteNotice looks for the full name of the model that a call has set.
func (l *Ledger) NoteNotice(n *dialect.Notice) {
	if len(l.modelCalls.Asked) > 0 {
		l.modelCalls.Printed = cmp.Or(n.ModelSet(), l.modelCalls.Printed)
	}
}

// ApplyReply updates the model if a reply confirms a call that sets it. It takes only a full name,
// which the next init will repeat, so that one change gives one event.
func (l *Ledger) ApplyReply(out output.Writer, r *dialect.Reply) {
	asked, waits := l.modelCalls.Asked[r.Request]
	if !waits {
		return
	}
	if r.Refusal == nil {
		l.Update(out, turns.SessionUpdated{Model: cmp.Or(r.Model(), l.modelCalls.Printed, asked)})
	}
	delete(l.modelCalls.Asked, r.Request)
	l.modelCalls.Printed = ""
	if len(l.modelCalls.Asked) == 0 {
		l.modelCalls = ModelCalls{} // so that it is left out of a snapshot
	}
}

// ForgetProcess stops waiting for replies. The next process may be called with the same ids.
func (l *Ledger) ForgetProcess() { l.modelCalls = ModelCalls{} }

// Update takes in what a line says, and gives an event if any of it is new.
func (l *Ledger) Update(out output.Writer, news turns.SessionUpdated) {
	old := l.known
	l.known = turns.SessionUpdated{
		SessionID: cmp.Or(news.SessionID, old.SessionID), Model: cmp.Or(news.Model, old.Model), CWD: cmp.Or(news.CWD, old.CWD),
		ProviderVersion: cmp.Or(news.ProviderVersion, old.ProviderVersion), PermissionMode: cmp.Or(news.PermissionMode, old.PermissionMode),
		ForkedFrom: cmp.Or(news.ForkedFrom, old.ForkedFrom), Catalog: mergeCatalog(old.Catalog, news.Catalog),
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
