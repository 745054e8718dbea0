package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// This file words the events that are about the run, not its content.

func remark(tone text.Tone, label, rest string) Entry {
	return Entry{Kind: Remark, Tone: tone, Label: label, Text: rest}
}

func notice(tone text.Tone, words string) Entry { return Entry{Kind: Notice, Tone: tone, Text: words} }

func (t *Thread) aside(body turns.Body) Entry {
	switch b := body.(type) {
	case *turns.SessionUpdated:
		return t.sessionUpdated(b)
	case *turns.ProcessExited:
		repeats := b.Reason == t.lastError
		if t.lastError = ""; !repeats {
			return notice(text.Quiet, b.Reason)
		}
	case *turns.InterruptRequested:
		return remark(text.Warning, "interrupt sent", "")
	case *turns.RequestOpened:
		return t.requestOpened(b)
	case *turns.RequestResolved:
		return t.requestResolved(b)
	case *turns.LimitsUpdated:
		return t.limits(b)
	case *turns.ProviderError:
		words := "! " + ErrorText(&b.Error)
		if b.WillRetry {
			words += fmt.Sprintf("; retry %d in %s", b.Attempt, text.Duration(time.Duration(b.Error.RetryAfterMS)*time.Millisecond))
		}
		return notice(text.Warning, words)
	case *turns.Notice:
		words := text.Join(": ", text.Words(b.Kind), b.Text)
		if len(b.Turns) > 0 {
			words += " Abandoned: " + strings.Join(b.Turns, ", ") + "."
		}
		return notice(text.Warning, words)
	case *turns.Diagnostic:
		where := "skipped: "
		if b.Line > 0 {
			where = fmt.Sprintf("skipped line %d: ", b.Line)
		}
		return notice(text.Warning, text.Join("\n  ", where+b.Message, text.Brief(b.Excerpt, excerptWidth)))
	case *turns.Unknown:
		return remark(text.Quiet, "unknown event:", string(b.Type))
	}
	return Entry{}
}

const excerptWidth = 70

func (t *Thread) sessionUpdated(b *turns.SessionUpdated) Entry {
	old := t.Session
	t.Session = *b
	switch {
	case old.Model != b.Model || old.CWD != b.CWD || old.ProviderVersion != b.ProviderVersion:
		return remark(text.Quiet, "session:", strings.Join(t.SessionFacts(), " · "))
	case old.PermissionMode != "" && old.PermissionMode != b.PermissionMode:
		return remark(text.Quiet, "mode:", b.PermissionMode)
	}
	return Entry{}
}

// SessionFacts lists the model, the CLI's version and the working folder, as far as they are known.
func (t *Thread) SessionFacts() []string {
	facts := []string{t.Session.Model, "CLI " + t.Session.ProviderVersion, t.Session.CWD}
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" || fact == "CLI " })
}

func (t *Thread) requestOpened(b *turns.RequestOpened) Entry {
	entry := remark(text.Warning, "? "+string(b.Kind)+":", string(b.Raw))
	switch {
	case b.Tool == nil:
		entry.Detail = b.Subtype == "hook_callback" || b.Subtype == "mcp_message"
	case b.Tool.Plan != "":
		entry.Text = "plan: " + b.Tool.Plan
	default:
		subject, _ := subjectOf(b.Tool, t.Session.CWD)
		entry.Text = b.Tool.Name + " " + subject
	}
	t.requests[b.Request] = entry
	return entry
}

// requestResolved names the request, unless that is the last thing shown.
func (t *Thread) requestResolved(b *turns.RequestResolved) Entry {
	request := t.requests[b.Request]
	delete(t.requests, b.Request)
	entry := Entry{Kind: Reply, Tone: text.Warning, Label: "→ " + string(b.Outcome), Detail: request.Detail}
	if request != t.lastShown && request.Text != "" {
		entry.Label, entry.Text = entry.Label+":", request.Text
	}
	return entry
}

// limits shows a change for the worse. In drain it says nothing that is new.
func (t *Thread) limits(b *turns.LimitsUpdated) Entry {
	changed := b.Status != t.limit
	t.limit = b.Status
	switch {
	case !changed || t.OpenTurn() == nil:
	case b.Overage != nil && b.Overage.InUse:
		return remark(text.Warning, "usage limit reached; overage pays", "")
	case b.Status == turns.LimitWarning:
		return remark(text.Warning, "a usage limit is near", "")
	}
	return Entry{}
}

func (t *Thread) drain(b *turns.DrainSuppressed) Entry {
	entry := Entry{Kind: Drain, Tone: text.Quiet, Label: string(b.Source) + ":", Text: text.Join(": ", text.Words(b.Kind), b.Text)}
	if task := t.tasks[b.TaskID]; task != nil && b.Source == turns.SourceTask {
		entry.Label = task.Name + ":"
	}
	switch item := b.Item; {
	case b.Error != nil && b.Kind == turns.DrainResult:
		entry.Text = "ended, failed: " + text.Words(b.Error.Category)
	case b.Kind == turns.DrainResult:
		entry.Text = "ended"
	case b.Error != nil:
		entry.Text = "! " + b.Error.Message
	case item == nil:
	case b.Kind == turns.DrainToolResult && item.Tool != nil:
		entry.Text = "→ " + item.Tool.Output
	case item.Tool != nil:
		subject, _ := subjectOf(item.Tool, t.Session.CWD)
		entry.Text = item.Tool.Name + " " + subject
	case item.Kind == turns.KindReasoning:
		entry.Text = "thinking: " + item.Text
	default:
		entry.Text = item.Text
	}
	return entry
}

// DrainHeading stands above what is suppressed between turns.
func (t *Thread) DrainHeading() string {
	return text.Join(" after ", "suppressed", cmp.Or(t.LastTurn, &Turn{}).ID)
}
