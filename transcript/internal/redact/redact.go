// Package redact takes the words out of records and events. It hunts for no secret: it keeps
// what list.go names, and gives everything else a numbered stand-in or leaves it out.
package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// fragment stands for a delta. The whole text then starts with all of its fragments, so that it
// still goes on from what was streamed.
func fragment(delta string) string {
	if strings.TrimSpace(delta) == "" {
		return " "
	}
	return "x "
}

// Redactor redacts one transcript, in order.
type Redactor struct {
	texts, ids, names numbering
	// blocks has what is being streamed, and streamed the fragments that a whole text starts with.
	blocks   []*block
	streamed map[recent.Key]string
	// deltas has the fragments of each open item, in a file of events.
	deltas map[string][]byte
}

type block struct {
	kind            turns.ItemKind
	index           int
	text, fragments strings.Builder
}

// New returns a redactor.
func New() *Redactor {
	return &Redactor{texts: numbering{}, ids: numbering{}, names: numbering{}, streamed: map[recent.Key]string{}, deltas: map[string][]byte{}}
}

// Record reports false for a record of an unknown kind, which is left out.
func (r *Redactor) Record(in record.Record) (out record.Record, known bool) {
	out = record.Record{Dir: in.Dir, At: in.At, RetryOf: r.standIn(asOwnID, in.RetryOf), Status: in.Status, Handled: in.Handled}
	switch in.Dir {
	case record.Start:
		out.Text = r.standIn(asVersion, in.Text)
	case record.Stderr, record.Error, record.Budget:
		out.Text = r.text(in.Text)
	case record.Drop, record.Keep:
		out.Text = r.standIn(asID, in.Text)
	case record.In, record.Defer:
		out.Line = r.sent(in.Line)
	case record.Out:
		out.Line = r.printed(in.Line)
	case record.Stop, record.Exit:
	default:
		return out, false
	}
	return out, true
}

// junk stands for a line that cannot be read.
func (r *Redactor) junk(line string) []byte {
	if bad, ok := dialect.Decode([]byte(line), 0).Body.(*dialect.Invalid); ok && bad.HadTotals {
		return []byte(`{"duration_api_ms":0,`)
	}
	return []byte(r.text(line))
}

// parse returns nothing for a line that is no JSON object, or is over a limit.
func parse(line []byte) (root jsonwalk.Value) {
	if len(line) <= dialect.MaxLineBytes {
		root, _ = jsonwalk.ParseObject(bytes.TrimSpace(line))
	}
	return root
}

func (r *Redactor) sent(line []byte) []byte {
	root := parse(line)
	if !root.IsObject() {
		return r.junk(string(line))
	}
	_, isPrompt := dialect.DecodeSent(line, 0).Body.(*dialect.Prompt)
	w := walker{Redactor: r, draft: new(draft), fields: lineFields, instead: func(key string, _ jsonwalk.Value, s string) (string, bool) {
		switch {
		case s == dialect.EarlierMark:
			return s, true
		case isPrompt && (key == "content" || key == "text"):
			return r.prompt(s), true
		}
		return "", false
	}}
	w.object(asText, root)
	return w.bytes()
}

func (r *Redactor) printed(line []byte) []byte {
	root := parse(line)
	if !root.IsObject() {
		return r.junk(string(line))
	}
	m := dialect.Decode(line, 0)
	r.followStream(m)
	w := walker{Redactor: r, draft: new(draft), fields: lineFields, instead: func(key string, object jsonwalk.Value, s string) (string, bool) {
		switch {
		case (key == "text" || key == "thinking") && m.Delta.Text != "":
			return fragment(s), true
		case key == "error" && object.Get("type").Exists() && m.Body != nil: // of a message or a retry, it is a code
			return r.standIn(asWord, s), true
		}
		return "", false
	}}
	w.object(asText, root)
	r.keepMeaning(w.draft, meaningOf(m))
	return w.bytes()
}

func (r *Redactor) followStream(m dialect.Message) {
	if d := m.Delta; d.Text != "" {
		i := slices.IndexFunc(r.blocks, func(b *block) bool { return b.kind == d.Kind && b.index == d.Index })
		if i < 0 {
			i, r.blocks = len(r.blocks), append(r.blocks, &block{kind: d.Kind, index: d.Index})
		}
		r.blocks[i].text.WriteString(d.Text)
		r.blocks[i].fragments.WriteString(fragment(d.Text))
	}
	switch b := m.Body.(type) {
	case *dialect.StreamStart:
		r.blocks = nil
	case *dialect.StreamAbandoned:
		r.blocks = slices.DeleteFunc(r.blocks, func(gone *block) bool { return gone.index >= b.From })
	case *dialect.Assistant:
		for _, item := range b.Items {
			i := slices.IndexFunc(r.blocks, func(b *block) bool { return b.kind == item.Kind && strings.HasPrefix(item.Text, b.text.String()) })
			if i >= 0 && !m.Child() {
				r.streamed[recent.KeyOf(item.Text)] = r.blocks[i].fragments.String()
				r.blocks = slices.Delete(r.blocks, i, i+1)
			}
		}
	}
}

// Event returns the event's line, without a newline.
func (r *Redactor) Event(e turns.Event) ([]byte, error) {
	line, err := e.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var start string // of the text of the item that ends here
	switch b := e.Body.(type) {
	case *turns.ItemDelta:
		r.deltas[b.ItemID] = append(r.deltas[b.ItemID], fragment(b.Text)...)
	case *turns.ItemCompleted:
		start = string(r.deltas[b.Item.ID])
		delete(r.deltas, b.Item.ID)
	}
	w := walker{Redactor: r, draft: new(draft), fields: eventFields, instead: func(key string, object jsonwalk.Value, s string) (string, bool) {
		var failure turns.Error
		switch {
		case key == "message" && json.Unmarshal([]byte(object.JSON()), &failure) == nil && failure.Category != "":
			return errorWording(failure), true
		case key != "text":
			return "", false
		case e.Type() == turns.TypeItemDelta:
			return fragment(s), true
		case e.Type() == turns.TypeInputAccepted:
			return r.prompt(s), true
		}
		return start + r.text(s), true
	}}
	w.object(asText, jsonwalk.Of(string(line)))
	return w.bytes(), nil
}
