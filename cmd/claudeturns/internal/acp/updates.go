package acp

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// update is a chunk of text, or any other. The SDK would encode each chunk three times over.
type update struct {
	chunk *chunk
	other sdk.SessionUpdate
}

type chunk struct {
	Kind    string `json:"sessionUpdate"`
	Message string `json:"messageId"`
	Content struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"content"`
}

// The kinds of chunk.
const (
	userChunk    = "user_message_chunk"
	agentChunk   = "agent_message_chunk"
	thoughtChunk = "agent_thought_chunk"
)

// The severities of a notice.
const (
	severityInfo    = "info"
	severityWarning = "warning"
	severityError   = "error"
)

type notification struct {
	Session sdk.SessionId   `json:"sessionId"`
	Update  json.RawMessage `json:"update"`
}

func (u update) notification(id sdk.SessionId) notification {
	n := notification{Session: id}
	if u.chunk != nil {
		n.Update, _ = json.Marshal(u.chunk) // it has only strings
	} else {
		n.Update, _ = json.Marshal(u.other) // its raw parts come from a valid line
	}
	return n
}

// presenter turns the events of one session into updates. Drain is never a chunk or a call.
type presenter struct {
	client abilities
	// prefix keeps the ids of this process apart from those that a client has of another.
	prefix string
	asides int

	cwd string
	// texts has the main agent's open messages and thoughts.
	texts map[string]*streamed
	calls
	// warnedAfter is the last turn whose drain was said to have changed a file.
	warnedAfter string
}

type streamed struct {
	kind  string
	bytes int
}

func newPresenter(client abilities) *presenter {
	return &presenter{
		client: client, prefix: strings.ToLower(rand.Text()[:8]) + "-", texts: map[string]*streamed{},
		calls: calls{open: map[string]bool{}, pending: map[string]bool{}, tasks: map[string]string{}, requests: map[string]string{}},
	}
}

func (p *presenter) say(kind, id, words string) []update {
	if words == "" {
		return nil
	}
	c := &chunk{Kind: kind, Message: p.prefix + id}
	c.Content.Type, c.Content.Text = "text", words
	return []update{{chunk: c}}
}

func (p *presenter) sayApart(kind, words string) []update {
	p.asides++
	return p.say(kind, "aside"+strconv.Itoa(p.asides), words)
}

func (p *presenter) notice(severity, words string) []update {
	title, rest, more := strings.Cut(strings.TrimSpace(text.Safe(words)), "\n")
	if !p.client.notices || title == "" {
		return nil
	}
	notice := &sdk.SessionUpdateNotice{Severity: sdk.NoticeSeverity(severity), Title: title}
	if more {
		notice.Description = &rest
	}
	return []update{{other: sdk.SessionUpdate{Notice: notice}}}
}

// aside is a warning that every client must show. One that has no notices gets it as a thought.
func (p *presenter) aside(words string) []update {
	if p.client.notices {
		return p.notice(severityWarning, words)
	}
	return p.sayApart(thoughtChunk, words)
}

func (p *presenter) of(e turns.Event) []update {
	switch b := e.Body.(type) {
	case *turns.SessionUpdated:
		p.cwd = b.CWD
	case *turns.ItemStarted:
		return append(p.progressed(b.Item.Parent), p.itemStarted(&b.Item, e.Task)...)
	case *turns.ItemDelta:
		if open := p.texts[b.ItemID]; open != nil {
			open.bytes += len(b.Text)
			return p.say(open.kind, b.ItemID, b.Text)
		}
	case *turns.ItemCompleted:
		return p.itemEnded(&b.Item)
	case *turns.TaskStarted:
		return p.taskChanged(e.Task, &b.TaskInfo)
	case *turns.TaskUpdated:
		return p.taskChanged(e.Task, &b.TaskInfo)
	case *turns.TaskCompleted:
		return p.taskEnded(e.Task, &b.TaskInfo)
	case *turns.RequestOpened:
		return p.requestOpened(b)
	case *turns.RequestResolved:
		return p.requestResolved(b)
	case *turns.PlanUpdated:
		return planUpdate(b)
	case *turns.UsageUpdated:
		return usageUpdate(b)
	case *turns.Notice:
		return p.providerNotice(b)
	case *turns.ProviderError:
		return p.notice(severityWarning, show.ErrorText(&b.Error))
	case *turns.DrainSuppressed:
		return p.suppressed(b.Item, b.AfterTurn)
	}
	return nil
}

func (p *presenter) itemStarted(item *turns.Item, task string) []update {
	switch {
	case item.Tool != nil:
		return p.callStarted(item)
	case item.Parent != "" || task != "": // a subagent's words are not the agent's
	case item.Kind == turns.KindCompaction:
		return p.compaction(item)
	case item.Kind == turns.KindReasoning:
		p.texts[item.ID] = &streamed{kind: thoughtChunk}
	case item.Kind == turns.KindMessage:
		p.texts[item.ID] = &streamed{kind: agentChunk}
	}
	return nil
}

func (p *presenter) itemEnded(item *turns.Item) []update {
	open := p.texts[item.ID]
	delete(p.texts, item.ID)
	switch {
	case item.Tool != nil:
		return p.callEnded(item)
	case item.Kind == turns.KindCompaction && item.Parent == "":
		return p.compaction(item)
	case open == nil || item.Status == turns.StatusWithdrawn:
		return nil
	}
	return p.say(open.kind, item.ID, item.Text[min(open.bytes, len(item.Text)):])
}

func (p *presenter) compaction(item *turns.Item) []update {
	if !p.client.compaction {
		return nil
	}
	statuses := map[turns.Status]sdk.CompactionStatus{turns.StatusRunning: "in_progress", turns.StatusCompleted: "completed", turns.StatusFailed: "failed"}
	return []update{{other: sdk.SessionUpdate{CompactionUpdate: &sdk.SessionCompactionUpdate{
		CompactionId: sdk.CompactionId(p.prefix + item.ID), Status: cmp.Or(statuses[item.Status], "cancelled"),
	}}}}
}

func planUpdate(b *turns.PlanUpdated) []update {
	if b.Parent != "" {
		return nil
	}
	entries := []sdk.PlanEntry{}
	for _, step := range b.Steps {
		statuses := map[string]sdk.PlanEntryStatus{"in_progress": sdk.PlanEntryStatusInProgress, "completed": sdk.PlanEntryStatusCompleted}
		entries = append(entries, sdk.PlanEntry{
			Content: cmp.Or(step.Text, "#"+step.ID), Priority: sdk.PlanEntryPriorityMedium, Status: cmp.Or(statuses[step.Status], sdk.PlanEntryStatusPending),
		})
	}
	return []update{{other: sdk.UpdatePlan(entries...)}}
}

func usageUpdate(b *turns.UsageUpdated) []update {
	if b.ContextWindow == 0 {
		return nil
	}
	usage := &sdk.SessionUsageUpdate{Used: b.ContextUsed, Size: b.ContextWindow}
	if b.TotalCost != nil {
		usage.Cost = &sdk.Cost{Amount: float64(*b.TotalCost) / float64(turns.Dollar), Currency: "USD"}
	}
	return []update{{other: sdk.SessionUpdate{UsageUpdate: usage}}}
}

func (p *presenter) providerNotice(b *turns.Notice) []update {
	switch b.Kind {
	case turns.NoticeCommandOutput: // it is the answer to a slash command
		return p.sayApart(agentChunk, text.Safe(b.Text))
	case turns.NoticeHookBlocked: // or else the prompt would end with no word
		return p.aside("A hook stopped it: " + b.Text)
	case turns.NoticeWarning, turns.NoticeLateFailure, turns.NoticeModelFallback, turns.NoticePermissionDenied:
		return p.notice(severityWarning, b.Text)
	}
	return p.notice(severityInfo, b.Text)
}

// suppressed warns once for each turn whose drain has changed a file.
func (p *presenter) suppressed(item *turns.Item, afterTurn string) []update {
	if item == nil || item.Kind != turns.KindFileChange || item.Status != turns.StatusCompleted || p.warnedAfter == afterTurn {
		return nil
	}
	p.warnedAfter = afterTurn
	return p.notice(severityWarning, "Background work changed a file after the prompt had ended.\n"+item.Tool.Path)
}
