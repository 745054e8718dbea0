package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/transcript/internal/frame"
	"github.com/claudeturns/claudeturns/translator/record"
)

// tryRecord takes a row of a recording.
func (r *reader) tryRecord(e *entry) (taken bool, err error) {
	if !bytes.Contains(e.Line, []byte(`"dir"`)) {
		return false, nil
	}
	rec, err := r.records.Decode(e.Line)
	if errors.Is(err, record.ErrNewerFormat) {
		return true, fmt.Errorf("line %d: %w", e.number, err)
	}
	if isRecord := err == nil && r.isRecord(rec, e.Line); !isRecord {
		return false, nil
	}
	isFirst := r.kind == undecided
	if err := errors.Join(r.decide(stream), r.runs.end()); err != nil {
		return true, err
	}
	if isFirst && rec.Dir == record.In {
		r.playback.unexited = false // the record itself will say whether there is a process
	}
	if rec.At.IsZero() {
		rec.At = e.At
	}
	r.recorded, r.inferrer.recorded, *e = true, true, entry{Record: rec, number: e.number}
	if rec.Dir != record.Out {
		return true, r.forward(e)
	}
	if !bytes.HasPrefix(rec.Line, []byte("[")) || !json.Valid(rec.Line) {
		return true, r.recordedLine(e)
	}
	// --output-format json prints all of its messages as one array.
	return true, frame.Split(bytes.NewReader(rec.Line), dialect.MaxLineBytes, frame.Func(func(p frame.Piece) error {
		rec.Line = p.Text
		return r.recordedLine(&entry{Record: rec, number: e.number})
	}))
}

// isRecord tells a record from other JSON with a "dir". The row was validated.
func (r *reader) isRecord(rec record.Record, row []byte) bool {
	switch rec.Dir {
	case record.Start, record.In, record.Defer, record.Drop, record.Keep, record.Stop, record.Budget,
		record.Out, record.Stderr, record.Error, record.Exit:
		return r.recorded || jsonwalk.Has(row, "line") || jsonwalk.Has(row, "bytes")
	}
	return r.recorded && !jsonwalk.Has(row, "type")
}

func (r *reader) recordedLine(e *entry) error {
	if taken, err := r.tryMessage(e); taken {
		return err
	}
	return r.forward(e)
}

// processes holds each process of a recording back until it is known to have its input recorded.
// One that has not goes to the inferrer.
type processes struct {
	prompted   func(*entry) error
	unprompted *inferrer

	held   backlog
	status promptStatus
}

type promptStatus int

const (
	promptsUnknown promptStatus = iota
	hasPrompts
	hasNoPrompts // as far as the backlog could hold
)

func (p *processes) add(e *entry) error {
	switch {
	case e.Dir == record.Exit || e.Dir == record.Start: // a start ends a process that has no exit
		if err := p.end(); err != nil {
			return err
		}
		p.status = promptsUnknown
		return p.unprompted.add(e)
	case e.Dir == record.In && p.status != hasPrompts && isWritten(e.Line):
		p.status = hasPrompts
		p.held.hold(e)
		if err := p.unprompted.end(); err != nil {
			return err
		}
		return p.held.release(p.prompted)
	case p.status == hasPrompts:
		return p.prompted(e)
	case p.status == hasNoPrompts:
		return p.unprompted.add(e)
	}
	if p.held.hold(e); p.held.isFull() {
		p.status = hasNoPrompts
		return p.end()
	}
	return nil
}

func (p *processes) end() error { return p.held.release(p.unprompted.add) }

// isWritten holds for any valid line to the CLI. Whoever records one records the prompts too, so a
// live recording never waits for its first prompt.
func isWritten(line []byte) bool {
	_, bad := dialect.DecodeSent(line, 0).Body.(*dialect.Invalid)
	return !bad
}
