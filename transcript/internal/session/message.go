package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/translator/record"
)

// Message is a user or assistant row, respelt as the stream would print it. The row's
// message goes in as it is, so the dialect is the only one to decode it.
type Message struct {
	dialect.Message
	fields []jsonwalk.Field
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
		line = fmt.Appendf(line, `,"%s":%s`, f.Key, f.Value.Compact())
	}
	line[0] = '{'
	return append(line, '}')
}

func (m *Message) add(key string, value jsonwalk.Value) {
	if value.Exists() {
		m.fields = append(m.fields, jsonwalk.Field{Key: key, Value: value})
	}
}

// author is the subagent that a row is from. The zero value is the main agent.
type author struct {
	call, agent string
}

// messageOf needs a row of the type "user" or "assistant".
func messageOf(r *Row, by author) *Message {
	m := &Message{fields: make([]jsonwalk.Field, 0, 4)}
	m.add("type", r.root.Field("type"))
	m.add("uuid", r.root.Field("uuid"))
	m.add("message", r.message)
	m.add("tool_use_result", r.detail)
	m.fields = append(m.fields, r.carried...)
	if by.call != "" {
		m.add("parent_tool_use_id", jsonwalk.Of(string(appendText(nil, by.call))))
	}
	if by.agent != "" {
		m.add("agent_id", jsonwalk.Of(string(appendText(nil, by.agent))))
	}
	m.Message = dialect.DecodeFields(m.fields)
	return m
}

// nameInputs says that the line answers some inputs.
func (m *Message) nameInputs(ids []string) {
	if len(ids) > 0 {
		m.add("user_message_uuids", jsonwalk.Of(string(appendTexts(nil, ids))))
		m.Inputs = slices.Clone(ids)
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
	// text is the latest line. The next takes its memory.
	text []byte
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
	w.text = l.appendTo(w.text[:0])
	w.put(record.Record{Dir: record.Out, At: at, Line: w.text})
}

func (w *writer) writePrompt(at time.Time, l line) {
	w.text = l.appendTo(w.text[:0])
	w.put(record.Record{Dir: record.In, At: at, Line: w.text})
}
