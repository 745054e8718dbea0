package dialect

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

func decodeAssistant(o object) *Assistant {
	message := o.object("message")
	a := &Assistant{
		UUID: o.str("uuid"), MessageID: message.str("id"), Model: message.str("model"),
		Aborted: o.is("aborted"), Supersedes: o.strings("supersedes"),
	}
	a.readUsage(message.get("usage"))
	a.Synthetic = a.Model == "<synthetic>"
	content := message.get("content")
	if code := o.peek("error"); a.Synthetic || code != "" && a.Model == "" {
		text := contentText(content)
		switch {
		case code != "" || o.is("is_api_error_message") || unlabelledError(text) || commandFailure(text) != nil:
			a.Synthetic, a.Failure = true, messageFailure(o, message, text)
			return a
		case strings.TrimSpace(text) == "No response requested." && a.Usage.Total() == 0:
			a.NoResponse = true
			return a
		case text == "(no content)": // /clear on 2.1.150
			return a
		}
	}
	a.addText(turns.KindMessage, content.OwnText())
	for block := range content.elements {
		a.addBlock(block.object())
	}
	return a
}

func (a *Assistant) addBlock(block object) {
	switch kind := block.peek("type"); {
	case kind == "text":
		a.addText(turns.KindMessage, block.str("text"))
	case kind == "thinking":
		a.addText(turns.KindReasoning, block.str("thinking"))
	case strings.HasSuffix(kind, "tool_use"):
		item := decodeToolCall(block.str("name"), block.str("id"), block.get("input"))
		item.Tool.Server = cmp.Or(item.Tool.Server, block.str("server_name"))
		item.MessageUUID = a.UUID
		a.Items = append(a.Items, item)
	case strings.HasSuffix(kind, "tool_result"):
		a.Results = append(a.Results, decodeToolResult(block, value{}))
	case kind == "fallback":
		a.Fallback = &turns.Fallback{
			From: block.object("from").str("model"), To: block.object("to").str("model"), Reason: block.object("trigger").str("type"),
		}
	case kind != "redacted_thinking":
		a.UnknownBlock = cmp.Or(strings.Clone(kind), "(none)")
	}
}

func (a *Assistant) addText(kind turns.ItemKind, text string) {
	if text == "" {
		return
	}
	status := turns.StatusCompleted
	if a.Aborted {
		status = turns.StatusInterrupted
	}
	a.Items = append(a.Items, turns.Item{Kind: kind, Status: status, Text: text, MessageUUID: a.UUID})
}

// decodeUser keeps tool results, the mark of an interrupt, the output of a slash
// command, echoed prompts and a compaction's summary. The rest is the CLI's nudges.
func decodeUser(o object) Body {
	content := o.object("message").get("content")
	u, text := &User{UUID: o.str("uuid")}, content.Text()
	for element := range content.elements {
		switch block := element.object(); block.peek("type") {
		case "tool_result":
			u.Results = append(u.Results, decodeToolResult(block, o.get("tool_use_result")))
		case "text":
			text = block.peek("text")
		}
	}
	if len(u.Results) > 1 { // the line has one set of details, and does not say whose
		for i := range u.Results {
			u.Results[i].detail = value{}
		}
	}
	addNotes(u.Results, o.get("tool_result_meta"))
	if o.is(summaryKey) {
		return summaryNotice(text)
	}
	// An echo is what a person typed, whatever it says.
	u.Interrupted = strings.HasPrefix(text, "[Request interrupted by user") && !o.is("isReplay")
	u.InToolUse = u.Interrupted && strings.Contains(text, "for tool use")
	if u.Interrupted || len(u.Results) > 0 {
		return u
	}
	for _, tag := range [...]string{"local-command-stdout>", "local-command-stderr>"} {
		if output, ok := strings.CutPrefix(text, "<"+tag); ok {
			output, _, _ = strings.Cut(output, "</"+tag)
			return commandOutput(u.UUID, output)
		}
	}
	if isEcho(o, text) {
		return &Echo{ID: u.UUID}
	}
	if strings.HasPrefix(text, summaryOpening) {
		return summaryNotice(text)
	}
	return nil
}

const summaryOpening = "This session is being continued from a previous conversation"

// summaryNotice leaves out what the CLI tells the model before and after a summary.
func summaryNotice(text string) Body {
	if strings.HasPrefix(text, summaryOpening) {
		_, text, _ = strings.Cut(text, "\n")
	}
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "<system-reminder>") {
		_, text, _ = strings.Cut(text, "</system-reminder>")
	}
	text = strings.TrimPrefix(strings.TrimSpace(text), "Summary:\n")
	for _, advice := range [...]string{"\n\nIf you need specific details from before compaction", "\nPlease continue the conversation from where"} {
		if at := strings.LastIndex(text, advice); at >= 0 {
			text = text[:at]
		}
	}
	return notice(turns.NoticeSummary, strings.Clone(strings.TrimSpace(text)))
}

// isEcho leaves out what the CLI queued for itself, which it prints the same way.
func isEcho(o object, text string) bool {
	return o.is("isReplay") && !o.is("isSynthetic") && !isWake(o) && !strings.HasPrefix(text, "<task-notification>")
}

func commandOutput(uuid, output string) Body {
	text := strings.Clone(strings.TrimSpace(output))
	if text == "" {
		return nil
	}
	return &Notice{
		Notice: turns.Notice{Kind: turns.NoticeCommandOutput, Text: text}, UUID: uuid, Failure: commandFailure(text),
		// Where a forked skill prints no lines of its own, this layout is its only trace.
		Forked: strings.HasPrefix(output, "\n") && strings.HasSuffix(output, "\n"),
	}
}

var modelSet = regexp.MustCompile("^Set model to `?(?:\\S+ \\()?([^\\s()`]+)\\)?`?$")

// ModelSet returns the model's full name if the notice is the one that comes before the reply to a [ModelCall].
func (n *Notice) ModelSet() string {
	if found := modelSet.FindStringSubmatch(n.Text); found != nil {
		return found[1]
	}
	return ""
}

// contentText returns a string, or the text blocks of a list, one to a line.
func contentText(content value) string {
	if !content.IsArray() {
		return content.OwnText()
	}
	var parts []string
	for element := range content.elements {
		if block := element.object(); block.peek("type") == "text" {
			parts = append(parts, block.str("text"))
		}
	}
	return strings.Join(parts, "\n")
}

func (a *Assistant) readUsage(v value) {
	usage := v.object()
	a.Usage = tokensIn(usage)
	a.Context = a.Usage.Total()
	for iteration := range usage.get("iterations").elements {
		switch request := iteration.object(); request.peek("type") {
		case "message":
			a.Context = cmp.Or(tokensIn(request).Total(), a.Context)
		case "advisor_message":
			if a.Advice == nil {
				a.Advice = map[string]turns.Usage{}
			}
			model := cmp.Or(request.str("model"), a.Model)
			a.Advice[model] = a.Advice[model].Plus(tokensIn(request))
		}
	}
}

func tokensIn(o object) turns.Usage {
	return turns.Usage{
		Input: o.count("input_tokens"), Output: o.count("output_tokens"),
		CacheRead: o.count("cache_read_input_tokens"), CacheWrite: o.count("cache_creation_input_tokens"),
	}
}
