package session

import (
	"cmp"
	"strings"

	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// This file acts on what the CLI itself notes: system rows and attachments.

func (c *Converter) systemRow(r *Row) {
	subtype, content := r.get("subtype").Text(), r.get("content").Text()
	if subtype == "compact_boundary" {
		c.history.moveToCurrent(r) // it names no parent, and is no new root
	}
	if c.history.isCopy(r, recent.KeyOf(subtype, content)) {
		return
	}
	switch subtype {
	case "local_command":
		c.noteSession(r)
		if c.cycle.awaits == nextAnswer && !c.cycle.died && len(c.cycle.asides) < maxQueued {
			c.cycle.asides = append(c.cycle.asides, *r)
		} else {
			c.localCommand(r)
		}
	case "compact_boundary":
		c.compactBoundary(r)
	case "api_error":
		c.writeRoot(retryLine(r))
	case "informational":
		c.informational(r, content)
	case "model_fallback", "model_refusal_fallback":
		c.writeRoot(line{
			Type: "system", Subtype: subtype, Content: content,
			FromModel: r.get("originalModel").Text(), ToModel: r.get("fallbackModel").Text(), Trigger: r.get("trigger").Text(),
		})
	case "turn_duration":
		if c.cycle.awaits == nextAnswer {
			c.cycle.markEndedInOrder()
		}
		c.cycle.over = true
	case "scheduled_task_fire":
		c.cycle.over = true
	}
}

func retryLine(r *Row) line {
	failure := r.get("error")
	l := line{
		Type: "system", Subtype: "api_retry", Attempt: r.get("retryAttempt").AsInt(), RetryDelay: r.get("retryInMs").AsInt(),
		RetryStatus: failure.Get("status").AsInt(),
	}
	if l.RetryStatus != 0 {
		return l
	}
	network := cmp.Or(failure.Get("connection.code").Text(), failure.Get("cause.code").Text(), failure.Get("cause.cause.code").Text(), r.get("cause.code").Text())
	l.Cause = cmp.Or(failure.Get("formatted").Text(), failure.Get("message").Text(), network)
	l.Error = cmp.Or(failure.Get("error.error.type").Text(), failure.Get("error.type").Text())
	if network != "" || failure.Get("isNetworkDown").AsBool() {
		l.Error = "connection_failed"
	}
	return l
}

func (c *Converter) informational(r *Row, content string) {
	_, prompt, quotesPrompt := strings.Cut(content, "\n\nOriginal prompt: ")
	switch {
	case quotesPrompt && strings.HasPrefix(content, "UserPromptSubmit operation blocked by hook"):
		c.noteSession(r)
		switch { // the prompt has no other row
		case isNotification(prompt):
		case c.cycle.canJoinPrompt() && !c.cycle.died:
			c.accept(c.now, userLine(r.uuid, prompt, nil))
			c.writeRoot(hookStopLine(content))
		default:
			c.startInput(r, prompt, userLine(r.uuid, prompt, nil))
			c.hookStopped(content)
		}
	case isHookStop(content) && (c.cycle.hookStopped || c.cycle.awaits == firstAnswer):
		c.hookStopped(content)
	case c.cycle.awaits != nothing: // between turns, such a row is about the terminal
		c.writeRoot(line{Type: "system", Subtype: "informational", Content: content, Level: r.get("level").Text()})
	}
}

func (c *Converter) attachmentRow(r *Row) {
	kind := r.get("attachment.type").Text()
	if kind == "queued_command" {
		c.foldedCommand(r)
	}
	if c.history.copying || !c.cycle.open {
		return
	}
	switch kind {
	case "max_turns_reached":
		c.cycle.markEndedInOrder()
		c.cycle.reason = "max_turns"
	case "hook_stopped_continuation":
		c.cycle.markEndedInOrder()
		c.cycle.reason = "hook_stopped"
	case "budget_usd":
		c.budgetRow(r)
	case "structured_output":
		c.cycle.structured = string(r.get("attachment.data").Compact())
	}
}
