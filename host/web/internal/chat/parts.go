package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// stillRuns stands in for the output of an open call while a client waits for an approval.
const stillRuns = `{"status":"running"}`

func (r reply) parts() (parts []Part) {
	entries, planAt := r.entries(), -1
	calls := ownCalls(entries, r.turn)
	for _, entry := range entries {
		for _, part := range partsOf(entry, r.turn, calls) {
			switch {
			case part.Type != "data-plan":
				parts = append(parts, part)
			case planAt < 0:
				planAt, parts = len(parts), append(parts, part)
			default:
				parts[planAt] = part
			}
		}
	}
	if failure := r.failure(); failure != nil {
		at := slices.IndexFunc(parts, func(p Part) bool { return p.from.Seq > r.turn.EndSeq })
		if at < 0 {
			at = len(parts)
		}
		parts = slices.Insert(parts, at, failurePart(failure))
	}
	return parts
}

// ownCalls has the ids of the entries that become tool parts.
func ownCalls(entries []*view.Entry, turn *view.Turn) map[string]bool {
	calls := map[string]bool{}
	for _, entry := range entries {
		if isOwnCall(entry, turn) {
			calls[entry.ID] = true
		}
	}
	return calls
}

func isOwnCall(e *view.Entry, turn *view.Turn) bool {
	return e.Kind == view.KindCall && e.In == turn.ID && e.Source == ""
}

func isText(e *view.Entry) bool { return e.Kind == view.KindMessage || e.Kind == view.KindReasoning }

// partsOf makes text and tool parts only of the main agent's own work, so that no client shows other words as its answer.
func partsOf(e *view.Entry, turn *view.Turn, calls map[string]bool) []Part {
	switch {
	case e.Source != "":
		return []Part{entryPart("data-drain", e)}
	case e.In != turn.ID:
		return []Part{entryPart("data-subagent", e)}
	case isText(e):
		return []Part{textPart(e, e.Item.Text, e.Item.Status)}
	}
	switch e.Kind {
	case view.KindCall:
		return []Part{callPart(e)}
	case view.KindTask:
		return []Part{entryPart("data-task", e)}
	case view.KindPlan:
		return []Part{{Type: "data-plan", ID: "plan", Data: encode(e.Event.Body), from: e}}
	case view.KindRequest:
		return requestParts(e, calls)
	case view.KindNotice:
		if notice := e.Event.Body.(*turns.Notice); notice.Kind == turns.NoticeCommandOutput { // it is the answer to a slash command
			return []Part{textPart(e, notice.Text, turns.StatusCompleted)}
		}
		return []Part{entryPart("data-notice", e)}
	case view.KindError, view.KindLimit, view.KindCompaction:
		if !isTransient(e) {
			return []Part{entryPart("data-notice", e)}
		}
	}
	return nil
}

// isTransient reports an error that the CLI is retrying by itself, which matters only while it does.
func isTransient(e *view.Entry) bool {
	return e.Kind == view.KindError && e.Event.Body.(*turns.ProviderError).WillRetry
}

func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value) // it comes from events, which were stored as JSON
	return data
}

// entryPart leaves out what the entry holds, each of which has a part of its own. Or else every step of a long subagent would send all before it.
func entryPart(kind string, e *view.Entry) Part {
	alone := *e
	alone.Entries = nil
	return Part{Type: kind, ID: e.ID, Data: encode(alone), from: e}
}

func failurePart(failure *turns.Error) Part {
	return Part{Type: "data-error", ID: "error", Data: encode(failure)}
}

func textPart(e *view.Entry, text string, status turns.Status) Part {
	part := Part{Type: typeText, State: textDone, Text: &text, from: e}
	if e.Kind == view.KindReasoning {
		part.Type = typeReasoning
	}
	if status == turns.StatusRunning {
		part.State = textStreams
	} else if status != turns.StatusCompleted {
		part.ProviderMetadata = new(textMetadata)
		part.ProviderMetadata.Ours.Status = status
	}
	return part
}

func toolPart(id string, tool *turns.Tool) Part {
	part := Part{Type: typeTool, State: toolRuns, ToolName: cmp.Or(tool.Name, "tool"), ToolCallID: id, ProviderExecuted: true, Input: tool.Input}
	if len(part.Input) == 0 {
		part.Input = json.RawMessage("{}")
	}
	return part
}

func (p Part) denied() Part {
	p.State, p.Approval = toolDenied, &approval{ID: p.ToolCallID, Approved: new(bool)}
	return p
}

func (p Part) failed(why string) Part {
	p.State, p.ErrorText = toolFailed, why
	return p
}

func (p Part) returned(output json.RawMessage) Part {
	p.State, p.Output = toolReturned, output
	return p
}

func callPart(e *view.Entry) Part {
	item, tool := e.Item, *e.Item.Tool
	part := toolPart(e.ID, &tool)
	part.from, tool.Input = e, nil
	switch {
	case item.Status == turns.StatusRunning:
		return part
	case tool.Denied:
		return part.denied()
	case item.Status == turns.StatusCompleted:
		return part.returned(encode(tool))
	case item.Status == turns.StatusInterrupted && tool.ExitCode == nil: // the CLI's words blame the user, also after a deploy
		return part.failed(string(item.Status))
	case item.Error != nil:
		return part.failed(item.Error.Message)
	}
	return part.failed(cmp.Or(tool.Output, string(item.Status)))
}

// requestParts makes a call up for a request whose own is no tool part of the message, as a subagent's is not.
func requestParts(e *view.Entry, calls map[string]bool) []Part {
	parts := []Part{entryPart("data-request", e)}
	if request := e.Request; request.Tool != nil && request.Outcome != "" && !calls[request.Call] {
		parts = append(parts, withOutcome(toolPart(madeUpID(request), request.Tool), request.Outcome))
		parts[1].from = e
	}
	return parts
}

func madeUpID(request *view.Request) string { return "request-" + strconv.FormatInt(request.Seq, 10) }

func withOutcome(madeUp Part, outcome turns.Outcome) Part {
	switch outcome {
	case turns.OutcomeAllowed, turns.OutcomeAnswered:
		return madeUp.returned(json.RawMessage(`{"outcome":"` + outcome + `"}`))
	case turns.OutcomeDenied:
		return madeUp.denied()
	}
	return madeUp.failed("No answer is wanted any more.")
}

// withApproval stops a message at a request, as of the event with a number. A client sends the
// answer only if every other call has an output, so each that is open gets one for the time being.
func withApproval(parts []Part, request *view.Request, seq int64) []Part {
	entryID := view.EntryID(request.Seq)
	if !slices.ContainsFunc(parts, func(p Part) bool { return p.ID == entryID }) { // it was made in an earlier message
		parts = append(parts, entryPart("data-request", &view.Entry{ID: entryID, Kind: view.KindRequest, Seq: request.Seq, Request: request}))
	}
	asks := slices.IndexFunc(parts, func(p Part) bool { return p.State == toolRuns && p.ToolCallID == request.Call })
	if asks < 0 {
		asks, parts = len(parts), append(parts, toolPart(madeUpID(request), request.Tool))
	}
	parts[asks].State, parts[asks].Approval = toolAsks, &approval{ID: approvalID(seq, request.Request)}
	for i, part := range parts {
		if part.State == toolRuns {
			parts[i] = part.returned(json.RawMessage(stillRuns))
		}
	}
	return parts
}
