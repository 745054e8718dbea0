package session

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
)

// line is a line of the stream that no row holds, such as an init or a result.
type line struct {
	Type    string   `json:"type"`
	Subtype string   `json:"subtype,omitempty"`
	UUID    string   `json:"uuid,omitempty"`
	Inputs  []string `json:"user_message_uuids,omitempty"`

	// Of an init.
	SessionID  string `json:"session_id,omitempty"`
	Model      string `json:"model,omitempty"`
	CWD        string `json:"cwd,omitempty"`
	Version    string `json:"claude_code_version,omitempty"`
	ForkedFrom string `json:"transcript_forked_from,omitempty"`

	// Of a prompt, or another line in the user's role.
	Message     *userMessage `json:"message,omitempty"`
	ShouldQuery *bool        `json:"shouldQuery,omitempty"`
	IsSummary   bool         `json:"transcript_summary,omitempty"`

	// Of a task.
	TaskID      string `json:"task_id,omitempty"`
	TaskType    string `json:"task_type,omitempty"`
	CallID      string `json:"tool_use_id,omitempty"`
	Background  bool   `json:"is_backgrounded,omitempty"`
	Description string `json:"description,omitempty"`
	Status      string `json:"status,omitempty"`
	Summary     string `json:"summary,omitempty"`
	OutputFile  string `json:"output_file,omitempty"`

	// Of a notice or a compaction.
	Content       string   `json:"content,omitempty"`
	Level         string   `json:"level,omitempty"`
	StopsPrompt   bool     `json:"prevent_continuation,omitempty"`
	FromModel     string   `json:"original_model,omitempty"`
	ToModel       string   `json:"fallback_model,omitempty"`
	Trigger       string   `json:"trigger,omitempty"`
	Turns         []string `json:"turns,omitempty"`
	Restored      []string `json:"restored,omitempty"`
	Sizes         *sizes   `json:"compact_metadata,omitempty"`
	CompactResult string   `json:"compact_result,omitempty"`
	CompactError  string   `json:"compact_error,omitempty"`

	// Of a retry.
	Attempt     int64  `json:"attempt,omitempty"`
	RetryDelay  int64  `json:"retry_delay_ms,omitempty"`
	RetryStatus int64  `json:"error_status,omitempty"`
	Error       string `json:"error,omitempty"`
	Cause       string `json:"transcript_cause,omitempty"`

	// Of a result, or of totals. ModelCalls is given only where it is known to be zero.
	Reason     string                 `json:"terminal_reason,omitempty"`
	Errors     []string               `json:"errors,omitempty"`
	ModelCalls *int                   `json:"num_turns,omitempty"`
	Structured json.RawMessage        `json:"structured_output,omitempty"`
	Origin     *origin                `json:"origin,omitempty"`
	Usage      *tokens                `json:"usage,omitempty"`
	Models     map[string]modelTokens `json:"modelUsage,omitempty"`
	TotalCost  json.RawMessage        `json:"totalCostUSD,omitempty"`
	Partial    bool                   `json:"transcript_partial,omitempty"`
}

type userMessage struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
}

type origin struct {
	Kind string `json:"kind"`
}

type sizes struct {
	Before int64 `json:"pre_tokens,omitempty"`
	After  int64 `json:"post_tokens,omitempty"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// userLine is a line in the user's role. files has blocks of JSON, such as images.
func userLine(id, text string, files []json.RawMessage) line {
	content := encode(text)
	if len(files) > 0 && text != "" {
		files = append(files, encode(textBlock{"text", text}))
	}
	if len(files) > 0 {
		content = encode(files)
	}
	return line{Type: "user", UUID: id, Message: &userMessage{"user", content}}
}

func encode[T line | string | []string | textBlock | []json.RawMessage](value T) []byte {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // its raw parts come from a valid row
	return bytes.TrimSpace(text.Bytes())
}

// Message is a user or assistant row, respelt as the stream would print it. The row's
// message goes in as it is, so the dialect is the only one to decode it.
type Message struct {
	dialect.Message
	fields []dialect.Field
	// text is instead of fields, for a line that is no row.
	text []byte
}

// Line returns the line that the message stands for.
func (m *Message) Line() []byte {
	if m.fields == nil {
		return m.text
	}
	var line []byte
	for _, f := range m.fields {
		line = fmt.Appendf(line, `,"%s":%s`, f.Key, f.JSON)
	}
	line[0] = '{'
	return append(line, '}')
}

func (m *Message) add(key, value string) {
	if value != "" {
		m.fields = append(m.fields, dialect.Field{Key: key, JSON: value})
	}
}

// author is the subagent that a row is from. The zero value is the main agent.
type author struct {
	call, agent string
}

// messageOf needs a row of the type "user" or "assistant".
func messageOf(r *Row, by author) *Message {
	m := &Message{fields: make([]dialect.Field, 0, 4)}
	m.add("type", `"`+r.kind+`"`)
	m.add("uuid", r.rawUUID)
	m.add("message", r.message)
	m.add("tool_use_result", r.detail)
	m.fields = append(m.fields, r.carried...)
	if by.call != "" {
		m.add("parent_tool_use_id", string(encode(by.call)))
	}
	if by.agent != "" {
		m.add("agent_id", string(encode(by.agent)))
	}
	m.Message = dialect.DecodeFields(m.fields)
	return m
}

// nameInputs says that the line answers some inputs.
func (m *Message) nameInputs(ids []string) {
	if len(ids) > 0 {
		m.add("user_message_uuids", string(encode(ids)))
		m.Message = dialect.DecodeFields(m.fields)
	}
}

// writer hands records to the sink, until that returns an error.
type writer struct {
	sink Sink
	err  error
	// number is the line of the main file that is being read.
	number int
	// latest is the latest time that a record has had.
	latest time.Time
}

func (w *writer) put(r record.Record) {
	if w.reach(r.At); w.err == nil {
		w.err = w.sink.Put(r, w.number)
	}
}

func (w *writer) writeMessage(at time.Time, m *Message) {
	if w.reach(at); w.err == nil {
		w.err = w.sink.PutMessage(at, m, w.number)
	}
}

func (w *writer) reach(at time.Time) {
	if at.After(w.latest) {
		w.latest = at
	}
}

func (w *writer) write(at time.Time, l line) {
	w.put(record.Record{Dir: record.Out, At: at, Line: encode(l)})
}

func (w *writer) writePrompt(at time.Time, l line) {
	w.put(record.Record{Dir: record.In, At: at, Line: encode(l)})
}
