package transcript

import (
	"bytes"
	"errors"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/decoded"
	"github.com/claudeturns/claudeturns/transcript/internal/session"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// entry is a record on its way to the translator. A stage that is given one must copy it to keep it.
type entry struct {
	record.Record
	// message is what the line of an Out says, if decoded is set. No line is decoded twice.
	message dialect.Message
	decoded bool
	// weight is the length of a line that was dropped, since nothing will read more than its message.
	weight int
	// number is that of the line that it came from, or zero if it was inferred.
	number int
	// skipped says that the line is no part of the transcript, and will only be reported.
	skipped bool
}

// backlog holds entries back for a decision.
type backlog struct {
	entries []*entry
	bytes   int
}

const (
	// maxLookahead bounds a backlog. Past it, the decision is made on what is known.
	maxLookahead = 16 << 20
	entryBytes   = 768 // what holding a line costs beyond its text
)

func (b *backlog) hold(e *entry) {
	kept := *e
	kept.Line = bytes.Clone(e.Line)
	b.entries, b.bytes = append(b.entries, &kept), b.bytes+len(e.Line)+e.weight+entryBytes
}

func (b *backlog) isEmpty() bool { return len(b.entries) == 0 }
func (b *backlog) isFull() bool  { return b.bytes > maxLookahead }

// release empties the backlog first, so that next may hold entries in it again.
func (b *backlog) release(next func(*entry) error) error {
	entries := b.entries
	*b = backlog{}
	for _, e := range entries {
		if err := next(e); err != nil {
			return err
		}
	}
	return nil
}

// consumer that has both functions gets events only from a file of events.
type consumer struct {
	events  func(turns.Event) error
	records func(record.Record) error
}

// give takes a nil record for the events of a file of events.
func (c consumer) give(r *record.Record, events ...turns.Event) error {
	switch {
	case c.records != nil && r != nil:
		return c.records(*r)
	case c.events == nil:
		return errors.New("the input holds events, not the lines that they came from")
	}
	for _, e := range events {
		if err := c.events(e); err != nil {
			return err
		}
	}
	return nil
}

// playback is the last stage. It applies each entry to a translator.
type playback struct {
	use    consumer
	player *record.Player

	at       time.Time
	unexited bool // no exit has followed the last record
	lastTurn string
}

func newPlayback(use consumer) *playback {
	return &playback{use: use, player: record.NewPlayer(translator.New(translator.Options{}))}
}

// add gives a record with no time, or none that JSON can hold, the last one.
func (p *playback) add(e *entry) error {
	if e.At.IsZero() || e.At.Year() <= 1 || e.At.Year() > 9999 {
		e.At = p.at
	}
	p.at = e.At
	p.followProcess(e)
	var events []turns.Event
	if e.Dir == record.Out && e.decoded && !e.Handled {
		events = decoded.Of(p.player)(e.At, e.message)
	} else {
		events = p.player.Apply(e.Record)
	}
	for _, event := range events {
		switch b := event.Body.(type) {
		case *turns.Diagnostic:
			b.Line = e.number
		case *turns.TurnStarted:
			p.lastTurn = event.Turn
		}
	}
	return p.use.give(&e.Record, events...)
}

func (p *playback) followProcess(e *entry) {
	switch {
	case e.skipped:
	case e.Dir == record.In && !p.unexited && isInterrupt(e.Line):
		// With no process it only ends a retry, and nothing is left to exit.
	case e.Dir == record.Out || e.Dir == record.Start || e.Dir == record.In || e.Dir == record.Error:
		p.unexited = true
	case e.Dir == record.Exit:
		p.unexited = false
	}
}

func isInterrupt(line []byte) bool {
	_, is := dialect.DecodeSent(line, 0).Body.(*dialect.Interrupt)
	return is
}

func (p *playback) end() error {
	if !p.unexited {
		return nil
	}
	return p.add(&entry{Record: record.Record{Dir: record.Exit}})
}

// Put is for [session.Sink].
func (p *playback) Put(r record.Record, number int) error {
	return p.add(&entry{Record: r, number: number})
}

// PutMessage is for [session.Sink].
func (p *playback) PutMessage(at time.Time, m *session.Message, number int) error {
	e := entry{Record: record.Record{Dir: record.Out, At: at}, message: m.Message, decoded: true, number: number}
	if p.use.records != nil {
		e.Line = m.Line()
	}
	return p.add(&e)
}

// LastTurn is for [session.Sink].
func (p *playback) LastTurn() string { return p.lastTurn }
