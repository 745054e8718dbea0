package show

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// Call is a tool call or a compaction, as it stands.
type Call struct {
	// Tool is never nil.
	Tool *turns.Tool

	item    turns.Item
	hasTask bool
	cwd     string
}

// CallOf shortens the paths inside the working folder.
func CallOf(e *view.Entry, cwd string) Call {
	return Call{Tool: cmp.Or(e.Item.Tool, &turns.Tool{Name: "Compacting"}), item: *e.Item, hasTask: e.Launched != "", cwd: cwd}
}

// ToolCall is for a call that is in no thread.
func ToolCall(tool *turns.Tool, cwd string) Call { return Call{Tool: tool, cwd: cwd} }

// Brief fits what a call is about into a width, spelt exactly.
func (c Call) Brief(width int) string {
	subject, isPath := subjectOf(c.Tool, c.cwd)
	if isPath {
		return text.BriefPath(subject, width)
	}
	return text.Brief(subject, width)
}

// Path is a text that ends with a path, cut before the last name in that.
type Path struct{ Lead, Base string }

// Path returns what a call is about, spelt exactly, or nil unless that ends with a path.
func (c Call) Path() *Path {
	subject, _ := subjectOf(c.Tool, c.cwd)
	path := text.Exact(relative(c.Tool.Path, c.cwd))
	if path == "" || !strings.HasSuffix(subject, path) {
		return nil
	}
	_, base := text.SplitPath(path)
	return &Path{Lead: strings.TrimSuffix(subject, base), Base: base}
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
func (c Call) Verdict() Line {
	switch code := c.Tool.ExitCode; {
	case c.Tool.Denied:
		return Line{text.Warning, "denied"}
	case code != nil && *code != 0:
		return Line{text.Bad, fmt.Sprintf("exit %d", *code)}
	case c.item.Status != turns.StatusCompleted:
		return Line{ToneOf(c.item.Status), string(c.item.Status)}
	}
	return Line{Tone: text.Quiet}
}

// Attachments describes each file that the call returned, as "image (image/png, 1.2 kB)".
func (c Call) Attachments() (files []string) {
	for _, file := range c.Tool.Attachments {
		kind, facts := cmp.Or(file.Kind, "file"), file.MediaType
		if file.Size > 0 {
			facts = text.Join(", ", facts, text.Size(file.Size))
		}
		if facts != "" {
			kind += " (" + facts + ")"
		}
		files = append(files, kind)
	}
	return files
}

// Gap stands where an amount, such as "12 lines", is cut out of a text.
func Gap(amount string) string { return "… " + amount + " left out (see --full)" }

// Output is empty where the line of its plan or of its agent's task says it all.
func (c Call) Output() string {
	saidElsewhere := dialect.ChangesPlan(c.Tool) || c.hasTask && c.item.Kind == turns.KindDelegation
	if saidElsewhere && c.item.Status == turns.StatusCompleted {
		return ""
	}
	return cmp.Or(ErrorText(c.item.Error), c.Tool.Output)
}
