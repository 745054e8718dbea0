package turns

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"
)

type envelope struct {
	Seq  int64     `json:"seq"`
	Type Type      `json:"type"`
	At   time.Time `json:"at,omitzero"`
	Turn string    `json:"turn,omitempty"`
	Task string    `json:"task,omitempty"`
}

// MarshalJSON writes the event as one flat object on one line. The result holds
// no control or direction character, so it is safe to print.
func (e Event) MarshalJSON() ([]byte, error) {
	if e.Type() == "" {
		return nil, fmt.Errorf("event %d has no type", e.Seq)
	}
	out := bytes.NewBuffer(make([]byte, 0, 128))
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(envelope{e.Seq, e.Type(), e.At.UTC(), e.Turn, e.Task}); err != nil {
		return nil, fmt.Errorf("event %d: %w", e.Seq, err)
	}
	out.Truncate(out.Len() - len("}\n"))
	seam := out.Len()

	var err error
	if unknown, ok := e.Body.(*Unknown); ok {
		err = enc.Encode(withoutEnvelope(unknown.Fields))
	} else {
		err = enc.Encode(e.Body)
	}
	if err != nil {
		return nil, fmt.Errorf("event %d: %w", e.Seq, err)
	}
	line := out.Bytes()[:out.Len()-len("\n")]
	if body := line[seam:]; string(body) == "{}" || string(body) == "null" {
		line = append(line[:seam], '}')
	} else {
		body[0] = ','
	}
	return escapeHidden(line), nil
}

// escapeHidden escapes the control and direction characters that JSON allows bare. Some terminals
// read U+009B as the start of an escape sequence, and U+202E shows what follows it backwards.
func escapeHidden(line []byte) []byte {
	mayStartOne := func(lead byte) bool { return bytes.IndexByte(line, lead) >= 0 }
	if !slices.ContainsFunc([]byte{0x7F, 0xC2, 0xD8, 0xE2}, mayStartOne) {
		return line
	}
	out := make([]byte, 0, len(line))
	for rest := line; len(rest) > 0; {
		c, size := utf8.DecodeRune(rest)
		if c >= 0x7F && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = append(out, rest[:size]...)
		}
		rest = rest[size:]
	}
	return out
}

func withoutEnvelope(fields map[string]json.RawMessage) map[string]json.RawMessage {
	rest := maps.Clone(fields)
	for _, key := range [...]string{"seq", "type", "at", "turn", "task"} {
		delete(rest, key)
	}
	return rest
}

// UnmarshalJSON reads one event. An unknown type becomes an [*Unknown]; unknown
// fields of a known type are ignored.
func (e *Event) UnmarshalJSON(data []byte) error {
	// A map, because a struct would also take an unknown event's "Turn" or "AT".
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return fmt.Errorf("not an event: %w", err)
	}
	var env envelope
	err := errors.Join(
		field(fields, "seq", &env.Seq), field(fields, "type", &env.Type), field(fields, "at", &env.At),
		field(fields, "turn", &env.Turn), field(fields, "task", &env.Task))
	if err != nil {
		return fmt.Errorf("not an event: %w", err)
	}
	if env.Type == "" {
		return errors.New(`not an event: it has no "type"`)
	}
	body := newBody(env.Type)
	if body == nil {
		body = &Unknown{Type: env.Type, Fields: withoutEnvelope(fields)}
	} else if err := json.Unmarshal(data, body); err != nil {
		return fmt.Errorf("event %d (%s): %w", env.Seq, env.Type, err)
	}
	*e = Event{Seq: env.Seq, At: env.At.UTC(), Turn: env.Turn, Task: env.Task, Body: body}
	return nil
}

func field[T int64 | ~string | time.Time](fields map[string]json.RawMessage, key string, into *T) error {
	raw, ok := fields[key]
	if !ok {
		return nil
	}
	if err := json.Unmarshal(raw, into); err != nil {
		return fmt.Errorf("field %q: %w", key, err)
	}
	return nil
}
