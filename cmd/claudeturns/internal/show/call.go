package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// Call is a tool call or a compaction.
type Call struct {
	// Item is as it started, until it has ended. Its Tool is never nil.
	Item turns.Item
	// Depth counts the subagents above it.
	Depth int
	// Task is the work that it left running, if any.
	Task *Task

	cwd string
}

// CallOf is for a call that is in no thread.
func CallOf(tool *turns.Tool, cwd string) *Call { return &Call{Item: turns.Item{Tool: tool}, cwd: cwd} }

func isCall(item *turns.Item) bool { return item.Tool != nil || item.Kind == turns.KindCompaction }

func (c *Call) update(item *turns.Item) {
	c.Item = *item
	c.Item.Tool = cmp.Or(item.Tool, &turns.Tool{Name: "Compacting"})
}

func (t *Thread) startItem(item *turns.Item) Entry {
	if !isCall(item) {
		return Entry{}
	}
	call, parent := &Call{cwd: t.Session.CWD}, t.calls[item.Parent]
	if parent != nil {
		call.Depth = parent.Depth + 1
	}
	call.update(item)
	t.calls[item.ID] = call
	return Entry{Kind: CallStart, Call: call, Parent: parent}
}

func (t *Thread) endItem(item *turns.Item) Entry {
	entry := Entry{Kind: Message, Item: item, Parent: t.calls[item.Parent]}
	switch {
	case isCall(item):
		entry.Kind, entry.Call = CallEnd, cmp.Or(t.calls[item.ID], &Call{cwd: t.Session.CWD})
		entry.Call.update(item)
		delete(t.calls, item.ID)
	case item.Kind == turns.KindReasoning:
		entry.Kind = Thinking
	}
	return entry
}

// Brief fits what a call is about into a width, spelt exactly.
func (c *Call) Brief(width int) string {
	subject, isPath := subjectOf(c.Item.Tool, c.cwd)
	if isPath {
		return text.BriefPath(subject, width)
	}
	return text.Brief(subject, width)
}

func subjectOf(t *turns.Tool, cwd string) (subject string, isPath bool) {
	switch {
	case dialect.ChangesPlan(t): // the plan below it says it all
	case len(t.Questions) > 0:
		subject = t.Questions[0].Text
	case t.Query != "" && t.URL == "":
		subject = text.Join(" in ", t.Query, relative(t.Path, cwd))
	case t.Path != "":
		subject, isPath = relative(t.Path, cwd), true
	default:
		subject = cmp.Or(t.Command, t.URL, t.Description, t.Prompt, t.Plan, string(t.Input))
	}
	return text.Exact(subject), isPath
}

// relative shortens a path inside the working folder. Both may be of another system than this one.
func relative(path, cwd string) string {
	rest, inside := strings.CutPrefix(path, strings.TrimRight(cwd, `/\`))
	switch {
	case cwd == "" || path == "" || !inside:
		return path
	case rest == "":
		return "."
	case len(rest) > 1 && (rest[0] == '/' || rest[0] == '\\'):
		return rest[1:]
	}
	return path
}

// Verdict is empty for a call that went well.
func (c *Call) Verdict() Line {
	switch code := c.Item.Tool.ExitCode; {
	case code != nil && *code != 0:
		return Line{text.Bad, fmt.Sprintf("exit %d", *code)}
	case c.Item.Status != turns.StatusCompleted:
		return Line{ToneOf(c.Item.Status), string(c.Item.Status)}
	}
	return Line{Tone: text.Quiet}
}

// Output is empty where the line of its plan or of its agent's task says it all.
func (c *Call) Output() string {
	saidElsewhere := dialect.ChangesPlan(c.Item.Tool) || c.Task != nil && c.Item.Kind == turns.KindDelegation
	if saidElsewhere && c.Item.Status == turns.StatusCompleted {
		return ""
	}
	return cmp.Or(ErrorText(c.Item.Error), c.Item.Tool.Output)
}

// Line is a text with its tone.
type Line struct {
	Tone text.Tone
	Text string
}

// Diff shows edits as hunks, spelt exactly. They have no line numbers, since an edit does not say where it is.
func Diff(edits []turns.Edit) (lines []Line) {
	tones := map[byte]text.Tone{'+': text.Good, '-': text.Bad}
	for _, edit := range edits {
		if edit.All {
			lines = append(lines, Line{text.Quiet, "@@ at every occurrence"})
		}
		old, changed := withNewline(edit.Old), withNewline(edit.New)
		if edit.Old != "" && edit.New != "" && (old == edit.Old) != (changed == edit.New) { // it joins or splits a line
			old, changed = edit.Old, edit.New
		}
		_, hunks, _ := strings.Cut(udiff.Unified("old", "new", old, changed), "+++ new\n")
		for line := range strings.Lines(hunks) {
			switch {
			case line[0] != '@':
				lines = append(lines, Line{tones[line[0]], line[:1] + text.ExactCode(strings.TrimSuffix(line[1:], "\n"))})
			case len(lines) > 0 && lines[len(lines)-1].Tone != text.Quiet:
				lines = append(lines, Line{text.Quiet, "@@"})
			}
		}
	}
	return lines
}

func withNewline(part string) string {
	if part == "" || strings.HasSuffix(part, "\n") {
		return part
	}
	return part + "\n"
}

// Changes gives "+2 -1 lines".
func Changes(diff []Line) string {
	count := map[text.Tone]int{}
	for _, line := range diff {
		count[line.Tone]++
	}
	return fmt.Sprintf("+%d -%d lines", count[text.Good], count[text.Bad])
}
