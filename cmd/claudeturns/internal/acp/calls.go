package acp

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// calls is the part of a presenter that knows which tool calls a client has.
type calls struct {
	// open has the items that have not returned.
	open map[string]bool
	// pending has those that are not known to run. The CLI announces a call before it decides whether to ask.
	pending map[string]bool
	// tasks and requests give the item of each that is open. That of a request may be made up.
	tasks, requests map[string]string
}

var toolKinds = map[turns.ItemKind]sdk.ToolKind{
	turns.KindCommand: sdk.ToolKindExecute, turns.KindFileRead: sdk.ToolKindRead, turns.KindFileChange: sdk.ToolKindEdit,
	turns.KindSearch: sdk.ToolKindSearch, turns.KindWebSearch: sdk.ToolKindFetch, turns.KindWebFetch: sdk.ToolKindFetch,
	turns.KindDelegation: sdk.ToolKindThink,
}

func (p *presenter) callID(item string) sdk.ToolCallId { return sdk.ToolCallId(p.prefix + item) }

func (p *presenter) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.cwd, path)
}

// title has all of a command, spelt exactly, since a client may show no more when it asks.
func (p *presenter) title(tool *turns.Tool) string {
	const width = 120
	if tool.Command != "" {
		return text.Exact(tool.Command)
	}
	title := text.Join(" ", text.Brief(tool.Name, width), show.ToolCall(tool, p.cwd).Brief(width))
	if slices.ContainsFunc(tool.Edits, func(edit turns.Edit) bool { return edit.All }) { // a diff cannot say so
		title += ", at every occurrence"
	}
	return title
}

// proposal is what a call is about to do, where its title cannot say.
func (p *presenter) proposal(tool *turns.Tool) (content []sdk.ToolCallContent) {
	for _, edit := range editsOf(tool) {
		if edit.OldUnknown { // a diff with no old text means a new file
			content = slices.Concat(content, prose("It writes this in place of whatever was there:"), verbatim(edit.New))
			continue
		}
		diff := sdk.ToolDiffContent(p.absolute(tool.Path), edit.New)
		if edit.Old != "" {
			diff.Diff.OldText = &edit.Old
		}
		content = append(content, diff)
	}
	return append(content, prose(tool.Plan)...)
}

// editsOf makes one of each hunk, where the call's own do not tell all that it has changed.
func editsOf(tool *turns.Tool) (edits []turns.Edit) {
	if len(tool.Hunks) == 0 || !slices.ContainsFunc(tool.Edits, func(edit turns.Edit) bool { return edit.All || edit.OldUnknown }) {
		return tool.Edits
	}
	for _, hunk := range tool.Hunks {
		var old, changed strings.Builder
		for _, line := range hunk.Lines {
			if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "-") {
				old.WriteString(line[1:] + "\n")
			}
			if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "+") {
				changed.WriteString(line[1:] + "\n")
			}
		}
		edits = append(edits, turns.Edit{Old: old.String(), New: changed.String()})
	}
	return edits
}

func prose(words string) []sdk.ToolCallContent {
	if words == "" {
		return nil
	}
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(words))}
}

// verbatim keeps a client from reading a tool's output as Markdown.
func verbatim(output string) []sdk.ToolCallContent {
	if output == "" {
		return nil
	}
	longest := 0
	for run := range strings.FieldsFuncSeq(output, func(c rune) bool { return c != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", max(3, longest+1))
	return prose(fence + "\n" + strings.TrimSuffix(output, "\n") + "\n" + fence)
}

func (p *presenter) callStarted(item *turns.Item) []update {
	p.open[item.ID], p.pending[item.ID] = true, true
	call := &sdk.SessionUpdateToolCall{
		ToolCallId: p.callID(item.ID), Title: p.title(item.Tool), Name: &item.Tool.Name, Kind: cmp.Or(toolKinds[item.Kind], sdk.ToolKindOther),
		Status: sdk.ToolCallStatusPending, Content: p.proposal(item.Tool), RawInput: item.Tool.Input,
	}
	if item.Tool.Path != "" {
		call.Locations = []sdk.ToolCallLocation{{Path: p.absolute(item.Tool.Path)}}
	}
	return []update{{other: sdk.SessionUpdate{ToolCall: call}}}
}

// progressed takes a sign that a call runs.
func (p *presenter) progressed(item string) []update {
	if !p.pending[item] {
		return nil
	}
	return p.change(item, turns.StatusRunning, nil)
}

// change replaces a call's content, if it is given any.
func (p *presenter) change(item string, status turns.Status, content []sdk.ToolCallContent) []update {
	delete(p.pending, item)
	statuses := map[turns.Status]sdk.ToolCallStatus{turns.StatusRunning: sdk.ToolCallStatusInProgress, turns.StatusCompleted: sdk.ToolCallStatusCompleted}
	changed := &sdk.SessionToolCallUpdate{ToolCallId: p.callID(item), Status: sdk.PatchSet(cmp.Or(statuses[status], sdk.ToolCallStatusFailed))}
	if content != nil {
		changed.Content = sdk.PatchSet(content)
	}
	return []update{{other: sdk.SessionUpdate{ToolCallUpdate: changed}}}
}

func (p *presenter) callEnded(item *turns.Item) []update {
	if !p.open[item.ID] { // it started in a turn that was abandoned
		return nil
	}
	delete(p.open, item.ID)
	content, output := p.proposal(item.Tool), cmp.Or(show.ErrorText(item.Error), item.Tool.Output)
	switch {
	case item.Status != turns.StatusCompleted:
		content = append(content, verbatim(output)...)
	case slices.Contains(slices.Collect(maps.Values(p.tasks)), item.ID):
		return nil // it goes on in the background
	case item.Kind == turns.KindDelegation:
		content = prose(output)
	case content == nil:
		content = verbatim(output)
	}
	return p.change(item.ID, item.Status, content)
}

func (p *presenter) taskChanged(id string, task *turns.TaskInfo) []update {
	if task.ItemID == "" {
		return nil
	}
	p.tasks[id] = task.ItemID
	return p.change(task.ItemID, turns.StatusRunning, verbatim(cmp.Or(task.Step, task.Summary, "It runs in the background.")))
}

func (p *presenter) taskEnded(id string, task *turns.TaskInfo) []update {
	item := p.tasks[id]
	delete(p.tasks, id)
	if item == "" || p.open[item] {
		return nil
	}
	return p.change(item, task.Status, prose(cmp.Or(show.ErrorText(task.Error), task.Summary, string(task.Status))))
}

const madeUp = "request-"

// requestOpened makes a call up for a request that has none, as in drain.
func (p *presenter) requestOpened(b *turns.RequestOpened) []update {
	if b.Tool == nil {
		return nil
	}
	if p.open[b.ItemID] {
		p.requests[b.Request] = b.ItemID
		return nil
	}
	item := &turns.Item{ID: madeUp + b.Request, Tool: b.Tool, Kind: kindOf(b.Tool)}
	p.requests[b.Request] = item.ID
	return p.callStarted(item)
}

func kindOf(tool *turns.Tool) turns.ItemKind {
	switch {
	case tool.Command != "":
		return turns.KindCommand
	case tool.Edits != nil:
		return turns.KindFileChange
	}
	return turns.KindTool
}

func (p *presenter) requestResolved(b *turns.RequestResolved) []update {
	item := p.requests[b.Request]
	delete(p.requests, b.Request)
	mayRun := b.Outcome == turns.OutcomeAllowed || b.Outcome == turns.OutcomeAnswered
	if strings.HasPrefix(item, madeUp) {
		if delete(p.open, item); mayRun {
			return p.change(item, turns.StatusCompleted, nil)
		}
		return p.change(item, turns.StatusFailed, nil)
	}
	if mayRun && p.open[item] {
		return p.change(item, turns.StatusRunning, nil)
	}
	return nil
}
