// Package show puts the parts of a thread's view into words. The timeline, the page and the summary
// differ only in how they lay those out.
//
// Its texts are the transcript's own: whatever prints them must make them harmless.
package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// Remark is an entry that is about the run, and not its content.
type Remark struct {
	Tone text.Tone
	// Label is empty for a text that is worth reading whole. Of any other, the first line is enough.
	Label, Text string
	// Detail says that it is shown only to those who ask for everything.
	Detail bool
}

func notice(tone text.Tone, words string) Remark { return Remark{Tone: tone, Text: words} }

const excerptWidth = 70

// RemarkOf takes any entry that has no item. Paths inside the working folder are shortened.
func RemarkOf(e *view.Entry, cwd string) Remark {
	switch e.Kind {
	case view.KindRequest:
		return request(e.Request, cwd)
	case view.KindTask:
		return Remark{Tone: text.Action, Label: TaskName(e) + " started in the background:", Text: e.Task.Description}
	case view.KindPrompt:
		return notice(text.Strong, PromptText(e.Prompt))
	}
	switch b := e.Event.Body.(type) {
	case *turns.TaskCompleted:
		return Remark{Tone: ToneOf(b.Status), Label: TaskName(e) + " " + string(b.Status) + ":", Text: cmp.Or(ErrorText(b.Error), b.Summary, b.Description)}
	case *turns.PlanUpdated:
		return notice(text.Plain, plan(b.Steps))
	case *turns.InputDropped:
		return notice(text.Warning, "dropped ("+b.Reason+"): "+PromptText(e.Prompt))
	case *turns.SessionUpdated:
		if e.Kind == view.KindMode {
			return Remark{Tone: text.Quiet, Label: "mode:", Text: b.PermissionMode}
		}
		return Remark{Tone: text.Quiet, Label: "session:", Text: strings.Join(SessionFacts(*b), " · ")}
	case *turns.ProcessExited:
		return notice(text.Quiet, b.Reason)
	case *turns.InterruptRequested:
		return Remark{Tone: text.Warning, Label: "interrupt sent"}
	case *turns.LimitsUpdated:
		if b.Overage != nil && b.Overage.InUse {
			return Remark{Tone: text.Warning, Label: "usage limit reached; overage pays"}
		}
		return Remark{Tone: text.Warning, Label: "a usage limit is near"}
	case *turns.ProviderError:
		return providerError(b)
	case *turns.Notice:
		return providerNotice(b)
	case *turns.Diagnostic:
		return diagnostic(b)
	case *turns.DrainSuppressed:
		return Remark{Tone: text.Quiet, Label: Whose(e), Text: suppressed(b)}
	}
	return Remark{Tone: text.Quiet, Label: "unknown event:", Text: string(e.Event.Type())}
}

func request(r *view.Request, cwd string) Remark {
	remark := Remark{Tone: text.Warning, Label: "? " + string(r.Kind) + ":", Text: string(r.Raw)}
	switch {
	case r.Tool == nil:
		remark.Detail = r.Subtype == "hook_callback" || r.Subtype == "mcp_message"
	case r.Tool.Plan != "":
		remark.Text = "plan: " + r.Tool.Plan
	default:
		subject, _ := subjectOf(r.Tool, cwd)
		remark.Text = r.Tool.Name + " " + subject
	}
	return remark
}

func plan(steps []turns.Step) string {
	var lines []string
	for _, step := range steps {
		box := cmp.Or(map[string]string{"completed": "[x]", "in_progress": "[>]"}[step.Status], "[ ]")
		lines = append(lines, box+" "+cmp.Or(step.Text, "#"+step.ID))
	}
	return strings.Join(lines, "\n")
}

func providerError(b *turns.ProviderError) Remark {
	words := "! " + ErrorText(&b.Error)
	if b.WillRetry {
		words += fmt.Sprintf("; retry %d in %s", b.Attempt, text.Duration(time.Duration(b.Error.RetryAfterMS)*time.Millisecond))
	}
	return notice(text.Warning, words)
}

// IsSummary holds for the entry that has what a compaction kept. Its remark's text is Markdown.
func IsSummary(e *view.Entry) bool {
	if e.Event == nil {
		return false
	}
	b, isNotice := e.Event.Body.(*turns.Notice)
	return isNotice && b.Kind == turns.NoticeSummary
}

func providerNotice(b *turns.Notice) Remark {
	if b.Kind == turns.NoticeSummary {
		return Remark{Tone: text.Quiet, Label: "summary:", Text: b.Text}
	}
	words := text.Join(": ", text.Words(b.Kind), b.Text)
	if len(b.Turns) > 0 {
		words += " Abandoned: " + strings.Join(b.Turns, ", ") + "."
	}
	if len(b.Restored) > 0 {
		words += " Back again: " + strings.Join(b.Restored, ", ") + "."
	}
	return notice(text.Warning, words)
}

func diagnostic(b *turns.Diagnostic) Remark {
	where := "skipped: "
	if b.Line > 0 {
		where = fmt.Sprintf("skipped line %d: ", b.Line)
	}
	return notice(text.Warning, text.Join("\n  ", where+b.Message, text.Brief(b.Excerpt, excerptWidth)))
}

func suppressed(b *turns.DrainSuppressed) string {
	switch {
	case b.Error != nil && b.Kind == turns.DrainResult:
		return "ended, failed: " + text.Words(b.Error.Category)
	case b.Kind == turns.DrainResult:
		return "ended"
	case b.Error != nil:
		return "! " + b.Error.Message
	}
	return text.Join(": ", text.Words(b.Kind), b.Text)
}

// SuppressedText is a message or a thought in drain.
func SuppressedText(e *view.Entry) Remark {
	remark := Remark{Tone: text.Quiet, Label: Whose(e), Text: e.Item.Text}
	if e.Kind == view.KindReasoning {
		remark.Text = "thinking: " + remark.Text
	}
	return remark
}

// Whose labels an entry in drain, as "task 1:" or "wake:".
func Whose(e *view.Entry) string {
	if e.Source == turns.SourceTask {
		return TaskName(e) + ":"
	}
	return string(e.Source) + ":"
}

// TaskName gives "task 1", or "task" for one whose start is not known.
func TaskName(e *view.Entry) string {
	if e.TaskNumber == 0 {
		return "task"
	}
	return fmt.Sprint("task ", e.TaskNumber)
}

// DrainHeading stands above what is suppressed after the turn with an id, which may be empty.
func DrainHeading(turn string) string { return text.Join(" after ", "suppressed", turn) }

// SessionFacts lists the model, the CLI's version and the working folder, as far as they are known.
func SessionFacts(s turns.SessionUpdated) []string {
	facts := []string{s.Model, "CLI " + s.ProviderVersion, s.CWD}
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" || fact == "CLI " })
}

// ToneOf gives the tone of an outcome.
func ToneOf(s turns.Status) text.Tone {
	switch s {
	case turns.StatusCompleted:
		return text.Good
	case turns.StatusFailed:
		return text.Bad
	}
	return text.Warning
}

// ErrorText gives an error's category and message, or nothing for nil.
func ErrorText(e *turns.Error) string {
	if e == nil {
		return ""
	}
	return text.Words(e.Category) + ": " + e.Message
}
