package main

import (
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// answerPrinter prints only how each prompt's work ends: the last words of its last turn, or the structured
// output. If the work was not done it prints nothing, and says why on the standard error.
type answerPrinter struct {
	*app
	// said has the main agent's messages since its last tool call, and commandOutput what a slash command printed.
	said          []turns.Item
	commandOutput string
	// structured is the latest structured output since the prompt.
	structured []byte
	answer     string
	// exit is the reason for the CLI's latest exit, until the work is over.
	exit string
}

func (p *answerPrinter) Print(e turns.Event) error {
	switch b := e.Body.(type) {
	case *turns.TurnStarted:
		p.said, p.commandOutput = nil, ""
	case *turns.ItemStarted:
		if e.Turn != "" && b.Item.Parent == "" && b.Item.Tool != nil {
			p.said = nil
		}
	case *turns.ItemCompleted:
		if e.Turn != "" && b.Item.Parent == "" && b.Item.Kind == turns.KindMessage && b.Item.Status == turns.StatusCompleted {
			p.said = append(p.said, b.Item)
		}
	case *turns.Notice:
		p.notice(b)
	case *turns.TurnCompleted:
		p.endTurn(b)
	case *turns.ProcessExited:
		p.exit = b.Reason
	}
	return nil
}

func (p *answerPrinter) notice(n *turns.Notice) {
	p.said = slices.DeleteFunc(p.said, func(item turns.Item) bool { return slices.Contains(n.Replaces, item.MessageUUID) })
	switch {
	case n.Kind == turns.NoticeCommandOutput:
		p.commandOutput = n.Text
	case n.Kind == turns.NoticeHookBlocked, n.Kind == turns.NoticeLateFailure:
		p.note(n.Text + "\n")
	case n.StructuredOutput != nil:
		p.structured = n.StructuredOutput
	}
}

func (p *answerPrinter) endTurn(end *turns.TurnCompleted) {
	var texts []string
	for _, item := range p.said {
		texts = append(texts, item.Text)
	}
	switch {
	case end.Status != turns.StatusCompleted:
		p.note(text.Join(": ", "The turn ended as "+string(end.Status), show.ErrorText(end.Error)) + "\n")
	case end.StructuredOutput != nil:
		p.structured = end.StructuredOutput
	case texts != nil:
		p.answer = strings.Join(texts, "\n\n")
	case p.commandOutput != "":
		p.answer = p.commandOutput
	}
}

// conclude is called whenever the work of a prompt is over, before another is sent.
func (p *answerPrinter) conclude(work bridge.Account) error {
	endedInNoTurn := work.Stage == bridge.Dropped || work.WakeError != nil && work.WakeError.Category == turns.CategoryExited
	switch {
	case endedInNoTurn && p.exit != "":
		p.note("The work was not done: " + p.exit + "\n")
	case !isDone(work):
	case p.structured != nil:
		_, _ = p.stdout.Write(append(text.SafeJSON(p.structured), '\n')) // a failure shows below
	case p.answer != "":
		p.say(strings.TrimSuffix(p.answer, "\n") + "\n")
	}
	p.answer, p.structured, p.exit = "", nil, ""
	return p.stdout.Flush()
}

// Finish prints nothing: what was said by then, as at a timeout, is no answer.
func (*answerPrinter) Finish() error { return nil }
