package bridge_test

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// patience only bounds a test that has hung.
const patience = 90 * time.Second

// run is a recorded session whose events are checked as they are read.
type run struct {
	*bridge.Session
	t              *testing.T
	cancel         context.CancelFunc
	next           func() (turns.Event, bool)
	checker        turns.Checker
	events         []turns.Event
	recording, log lockedBuffer
}

func open(t *testing.T, opts bridge.Options) *run {
	t.Helper()
	return openFor(t, patience, opts)
}

func openFor(t *testing.T, lifetime time.Duration, opts bridge.Options) *run {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), lifetime)
	r := &run{t: t, cancel: cancel}
	if opts.Record == nil {
		opts.Record = &r.recording
	}
	opts.Log = slog.New(slog.NewTextHandler(&r.log, nil))
	r.Session = bridge.Open(ctx, opts)
	next, stop := iter.Pull(r.Events())
	r.next = next
	t.Cleanup(func() {
		cancel()
		_ = r.Close()
		stop()
	})
	return r
}

func (r *run) send(text string) string {
	r.t.Helper()
	return r.submit(dialect.Input{Text: text})
}

func (r *run) submit(in dialect.Input) string {
	r.t.Helper()
	id, err := r.Submit(in)
	r.must(err)
	return id
}

// turn sends a prompt, and reads to the end of the next turn.
func (r *run) turn(text string) *turns.TurnCompleted {
	r.t.Helper()
	r.send(text)
	return await[*turns.TurnCompleted](r)
}

// answer answers the next request, and returns it.
func (r *run) answer(answer dialect.Answer) *turns.RequestOpened {
	r.t.Helper()
	request := await[*turns.RequestOpened](r)
	r.must(r.Answer(request.Request, answer))
	return request
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// calls returns the tool calls that have completed.
func (r *run) calls() []turns.Item {
	var calls []turns.Item
	for _, done := range all[*turns.ItemCompleted](r) {
		if done.Item.Tool != nil {
			calls = append(calls, done.Item)
		}
	}
	return calls
}

func (r *run) read() (turns.Event, bool) {
	r.t.Helper()
	e, ok := r.next()
	if !ok {
		return e, false
	}
	if err := r.checker.Check(e); err != nil || e.At.IsZero() {
		r.t.Errorf("event %d at %v: %v", e.Seq, e.At, err)
	}
	r.events = append(r.events, e)
	return e, true
}

// await reads up to the next event with a body of this type.
func await[B turns.Body](r *run) B {
	r.t.Helper()
	for {
		e, ok := r.read()
		if !ok {
			r.t.Fatalf("no %T came. The story so far: %q\nThe recording:\n%s", *new(B), r.story(), &r.recording)
		}
		if body, ok := e.Body.(B); ok {
			return body
		}
	}
}

// finish closes the session, and checks its story and that its recording replays
// to the very same events.
func (r *run) finish(want ...string) {
	r.t.Helper()
	if err := r.Close(); err != nil {
		r.t.Error(err)
	}
	for more := true; more; {
		_, more = r.read()
	}
	if diff := cmp.Diff(want, r.story()); diff != "" {
		r.t.Errorf("story (-want +got):\n%s", diff)
	}
	var replayed []turns.Event
	for e, err := range transcript.Reader(strings.NewReader(r.recording.String())).Events() {
		if err != nil {
			r.t.Fatal(err)
		}
		replayed = append(replayed, e)
	}
	if diff := cmp.Diff(r.events, replayed, cmpopts.IgnoreFields(turns.Diagnostic{}, "Line")); diff != "" {
		r.t.Errorf("the replay differs (-live +replayed):\n%s", diff)
	}
}

// story is the events that a user would notice, in a few words each.
func (r *run) story() []string {
	var story []string
	for _, e := range r.events {
		switch b := e.Body.(type) {
		case *turns.InputAccepted:
			if b.RetryOf != "" {
				story = append(story, "retry: "+b.Text)
			}
		case *turns.DrainSuppressed:
			if b.Kind == turns.DrainHeld {
				story = append(story, "held")
			}
		case *turns.InputDropped:
			story = append(story, "dropped")
		case *turns.TurnStarted:
			story = append(story, "turn by "+string(b.Initiator))
		case *turns.ItemCompleted:
			if b.Item.Kind == turns.KindMessage && b.Item.Parent == "" {
				story = append(story, fmt.Sprintf("%s: %s", b.Item.Status, strings.TrimSpace(b.Item.Text)))
			}
		case *turns.RequestResolved:
			story = append(story, string(b.Outcome))
		case *turns.TurnCompleted:
			if story = append(story, string(b.Status)); b.Error != nil {
				story[len(story)-1] += ": " + string(b.Error.Category)
			}
		case *turns.ProcessExited:
			story = append(story, "exit")
		case *turns.Diagnostic:
			story = append(story, "diagnostic: "+b.Message)
		}
	}
	return story
}

func all[B turns.Body](r *run) []B {
	var bodies []B
	for _, e := range r.events {
		if body, ok := e.Body.(B); ok {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// eventually polls for something outside the session, in real time.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience / 3); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}
