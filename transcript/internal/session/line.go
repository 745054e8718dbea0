package session

import (
	"maps"
	"slices"
	"strings"
)

// line is a line of the stream that no row holds, such as an init or a result.
type line struct {
	Type, Subtype, UUID string
	Inputs              []string

	// Of an init.
	SessionID, Model, CWD, Version, ForkedFrom string

	// Of a prompt, or another line in the user's role. Files has blocks of JSON, such as images.
	Text                   string
	Files                  []string
	ContextOnly, IsSummary bool

	// Of a task.
	TaskID, TaskType, CallID, Description, Status, Summary, OutputFile string
	AgentUsage                                                         agentUsage
	Background                                                         bool

	// Of a notice or a compaction.
	Content, Level, FromModel, ToModel, Trigger, CompactResult, CompactError string
	StopsPrompt                                                              bool
	Turns, Restored                                                          []string
	TokensBefore, TokensAfter                                                int64

	// Of a retry.
	Attempt, RetryDelay, RetryStatus int64
	Error, Cause                     string

	// Of a result, or of totals. Structured and TotalCost are JSON.
	Reason, Origin, Structured, TotalCost string
	Errors                                []string
	CalledNoModel, Partial                bool
	Usage                                 *tokens
	Models                                byModel
}

func userLine(id, text string, files []string) line {
	return line{Type: "user", UUID: id, Text: text, Files: files}
}

// appendTo spells the line as the stream does. In a short session, encoding/json would take longer over
// these few lines than it takes to read all the rows.
func (l *line) appendTo(text []byte) []byte {
	o := object(text)
	o.open()
	o.text("type", l.Type)
	o.text("subtype", l.Subtype)
	o.text("uuid", l.UUID)
	o.texts("user_message_uuids", l.Inputs)
	switch l.Type {
	case "user":
		l.addMessage(&o)
	case "system":
		l.addSessionAndTask(&o)
		l.addNotice(&o)
	default:
		l.addResult(&o)
	}
	o.close()
	return o
}

func (l *line) addMessage(o *object) {
	o.key("message").open()
	o.text("role", "user")
	if o.key("content"); len(l.Files) == 0 {
		*o = appendText(*o, l.Text)
	} else {
		blocks := slices.Clip(l.Files)
		if l.Text != "" {
			blocks = append(blocks, `{"type":"text","text":`+string(appendText(nil, l.Text))+"}")
		}
		*o = append(*o, "["+strings.Join(blocks, ",")+"]"...)
	}
	o.close()
	o.rawIf(l.ContextOnly, "shouldQuery", "false")
	o.rawIf(l.IsSummary, "transcript_summary", "true")
}

func (l *line) addSessionAndTask(o *object) {
	o.text("session_id", l.SessionID)
	o.text("model", l.Model)
	o.text("cwd", l.CWD)
	o.text("claude_code_version", l.Version)
	o.text("transcript_forked_from", l.ForkedFrom)

	o.text("task_id", l.TaskID)
	o.text("task_type", l.TaskType)
	o.text("tool_use_id", l.CallID)
	o.rawIf(l.Background, "is_backgrounded", "true")
	o.text("description", l.Description)
	o.text("status", l.Status)
	o.text("summary", l.Summary)
	o.text("output_file", l.OutputFile)
	if used := l.AgentUsage; used.tokens > 0 {
		o.key("usage").open()
		o.count("total_tokens", used.tokens)
		o.count("tool_uses", used.calls)
		o.count("duration_ms", used.milliseconds)
		o.close()
	}
}

func (l *line) addNotice(o *object) {
	o.text("content", l.Content)
	o.text("level", l.Level)
	o.rawIf(l.StopsPrompt, "prevent_continuation", "true")
	o.text("original_model", l.FromModel)
	o.text("fallback_model", l.ToModel)
	o.text("trigger", l.Trigger)
	o.texts("turns", l.Turns)
	o.texts("restored", l.Restored)

	if l.Subtype == "compact_boundary" {
		o.key("compact_metadata").open()
		o.count("pre_tokens", l.TokensBefore)
		o.count("post_tokens", l.TokensAfter)
		o.close()
	}
	o.text("compact_result", l.CompactResult)
	o.text("compact_error", l.CompactError)

	o.count("attempt", l.Attempt)
	o.count("retry_delay_ms", l.RetryDelay)
	o.count("error_status", l.RetryStatus)
	o.text("error", l.Error)
	o.text("transcript_cause", l.Cause)
}

func (l *line) addResult(o *object) {
	o.text("terminal_reason", l.Reason)
	o.texts("errors", l.Errors)
	o.rawIf(l.CalledNoModel, "num_turns", "0")
	o.rawIf(l.Structured != "", "structured_output", l.Structured)
	if l.Origin != "" {
		o.key("origin").open()
		o.text("kind", l.Origin)
		o.close()
	}
	if used := l.Usage; used != nil {
		o.key("usage").open()
		o.count("input_tokens", used.Input)
		o.count("output_tokens", used.Output)
		o.count("cache_read_input_tokens", used.CacheRead)
		o.count("cache_creation_input_tokens", used.CacheWrite)
		o.close()
	}
	o.key("modelUsage").open()
	for _, model := range slices.Sorted(maps.Keys(l.Models)) {
		used := l.Models[model]
		o.key(model).open()
		o.count("inputTokens", used.Input)
		o.count("outputTokens", used.Output)
		o.count("cacheReadInputTokens", used.CacheRead)
		o.count("cacheCreationInputTokens", used.CacheWrite)
		o.close()
	}
	o.close()
	o.rawIf(l.TotalCost != "", "totalCostUSD", l.TotalCost)
	o.rawIf(l.Partial, "transcript_partial", "true")
}
