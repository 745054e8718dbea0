package fuzz

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

var worlds = flag.Uint64("worlds", 600, "how many seeded runs drive the whole thread core")

// A person makes random calls at the worst moments, and then leaves. Each run is judged by what the API was sent.
func TestUnattendedWorkAlwaysFinishes(t *testing.T) {
	counts := map[string]uint64{}
	for _, what := range []string{
		"is put back", "a wake is put back", "is erased", "a wake is erased", "a hook call is ended", "a wake is held",
		"a kill", "a timed retry", "a failed wake", "an input waits behind a retry",
	} {
		counts[what] = 0
	}
	for seed := range *worlds {
		p := &person{world: newWorld(seeded{t, seed}, seed), markers: map[string]string{}}
		p.act(8 + p.rng.IntN(12))
		p.run()
		p.checkNothingIsForgotten()
		p.drive(func() { p.submit(dialect.Input{Text: p.next("P") + "."}) }) // its request shows all that the model has been told
		p.run()
		p.checkAllIsHeard()
		p.checkEvents()
		for what := range p.did {
			counts[what]++
		}
	}
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		if t.Logf("%4d of %d runs: %s", counts[what], *worlds, what); counts[what] < *worlds/100 {
			t.Errorf("too few runs reach it: %s", what)
		}
	}
}

// seeded names the seed of a run that fails.
type seeded struct {
	*testing.T
	seed uint64
}

func (s seeded) Fatalf(format string, args ...any) {
	s.Helper()
	s.T.Fatalf("seed %d: %s", s.seed, fmt.Sprintf(format, args...))
}

type person struct {
	*world
	// markers has that of each prompt and note, by its id. latest is the last id.
	markers map[string]string
	latest  string
	// lastStop is the latest time at which an interrupt or a kill may have taken effect.
	lastStop time.Time
}

func (p *person) submit(in dialect.Input) {
	in.ID = p.next("u")
	line, err := dialect.EncodeInput(in)
	p.must(err)
	p.must(p.thread.Submit(in, line))
	if p.latest = in.ID; marker.MatchString(in.Text) {
		p.markers[in.ID] = in.Text
	}
	if len(p.thread.State().Deferred) > 0 {
		p.did["an input waits behind a retry"] = true
	}
}

func (p *person) prompt(priority dialect.Priority) func() {
	return func() { p.submit(dialect.Input{Text: p.next("P") + ".", Priority: priority}) }
}

// stop allows for an abort that waits for a cycle to begin.
func (p *person) stop() { p.lastStop = p.now.Add(3*p.lag + 10*time.Millisecond) }

func (p *person) interrupt(dropQueue bool) func() {
	return func() {
		_, err := p.thread.CallInterrupt(dropQueue)
		p.must(err)
		p.stop()
	}
}

func (p *person) retryNow() {
	if p.thread.RetryNow() == "" {
		p.askedAt = p.now
	}
}

func (p *person) withdraw() {
	_, err := p.thread.Withdraw(p.latest)
	p.must(err)
}

// act makes some more calls, each at a line of the CLI's or after a pause.
func (p *person) act(left int) {
	if left == 0 {
		p.after(2*time.Second, func() { p.mayMisbehave = false })
		return
	}
	calls := []func(){
		p.prompt(""), p.prompt(""), p.prompt(""), p.prompt(dialect.PriorityLater), p.prompt(dialect.PriorityNow), p.prompt(dialect.PriorityNow),
		func() { p.prompt(dialect.PriorityNow)(); p.withdraw() }, p.withdraw, p.interrupt(false), p.interrupt(true),
		func() { p.submit(dialect.Input{Text: p.next("N") + ".", ContextOnly: true}) }, func() { p.submit(dialect.Input{Text: "/usage"}) },
		p.retryNow, func() { p.kill(); p.stop() },
	}
	if len(p.markers) == 0 {
		calls = calls[:1]
	}
	p.drive(calls[p.rng.IntN(len(calls))])
	hasGoneOn := false
	goOn := func() {
		if !hasGoneOn {
			hasGoneOn, p.onLine = true, nil
			p.after(p.millis(0, 0, 1, 3), func() { p.act(left - 1) })
		}
	}
	moments := []string{"task_notification", "task_notification", `"started"`, "hook_callback", `"result"`, "no such line"}
	p.awaited, p.onLine = moments[p.rng.IntN(len(moments))], goOn
	p.after(p.millis(0, 2, 30, 5000, 5000), goOn)
}

// checkNothingIsForgotten is for a thread that has come to rest by itself.
func (p *person) checkNothingIsForgotten() {
	progress := p.thread.Progress(retry.Query{Now: p.now})
	if state := p.thread.State(); !progress.Done || len(state.Deferred) > 0 {
		p.t.Fatalf("it rests at %+v in %+v\n%s", progress, state, p.story())
	}
	for _, r := range slices.Backward(p.requests) {
		if r.isOver && !r.reset.IsZero() && p.lastStop.Before(r.cycleBegan) {
			p.t.Fatalf("the last request was refused, and has no retry (%s)\n%s", progress.NoRetry, p.story())
		}
		if r.isOver {
			break
		}
	}
	p.reset = time.Time{}
}

func (p *person) timesHeard(marker string) (most int) {
	for _, r := range p.requests {
		if r.isOver && r.reset.IsZero() {
			most = max(most, len(slices.DeleteFunc(slices.Clone(r.heard), func(heard string) bool { return heard != marker })))
		}
	}
	return most
}

func (p *person) checkAllIsHeard() {
	wanted, unwanted := slices.Concat(p.reports, slices.Sorted(maps.Values(p.markers))), []string(nil)
	for _, e := range p.events {
		if b, ok := e.Body.(*turns.InputDropped); ok {
			wanted = slices.DeleteFunc(wanted, func(marker string) bool { return marker == p.markers[b.Input] })
			unwanted = append(unwanted, when(b.Withdrawn, p.markers[b.Input]))
		}
	}
	for _, marker := range wanted {
		if n := p.timesHeard(marker); n == 0 || n > 1 && !p.mayRepeat {
			p.t.Fatalf("the model has heard %s %d times\n%s", marker, n, p.story())
		}
	}
	for _, marker := range unwanted {
		if p.timesHeard(marker) > 0 {
			p.t.Fatalf("the model has heard %s, which was withdrawn\n%s", marker, p.story())
		}
	}
}

func (p *person) checkEvents() {
	retryOf := map[string]string{}
	for _, e := range p.events {
		switch b := e.Body.(type) {
		case *turns.InputAccepted:
			if b.RetryOf != "" && slices.Contains(slices.Collect(maps.Values(retryOf)), b.RetryOf) {
				p.t.Fatalf("%s is retried twice\n%s", b.RetryOf, p.story())
			}
			retryOf[b.Input] = b.RetryOf
		case *turns.InputDropped:
			delete(retryOf, b.Input)
		case *turns.TurnCompleted:
			p.checkTurn(e, b)
		case *turns.DrainSuppressed:
			if b.Source == turns.SourceWake && (b.Item != nil || b.Error != nil) {
				p.t.Fatalf("event %d shows a request in no turn\n%s", e.Seq, p.story())
			}
		case *turns.Notice:
			if b.Kind == turns.NoticeHookBlocked {
				p.t.Fatalf("event %d says that a hook blocked a prompt\n%s", e.Seq, p.story())
			}
		case *turns.Diagnostic:
			p.t.Fatalf("event %d: %s\n%s", e.Seq, b.Message, p.story())
		}
	}
}

// checkTurn wants a request for each prompt of a turn that has completed.
func (p *person) checkTurn(e turns.Event, end *turns.TurnCompleted) {
	if end.Status == turns.StatusFailed && len(end.Inputs) == 0 {
		p.did["a failed wake"] = true
	}
	for _, id := range end.Inputs {
		prompt := p.markers[id]
		hadIt := func(r *apiRequest) bool { return r.at.Before(e.At) && slices.Contains(r.heard, prompt) }
		if end.Status == turns.StatusCompleted && prompt != "" && prompt[0] == 'P' && !slices.ContainsFunc(p.requests, hadIt) {
			p.t.Fatalf("%s has completed, with no request for %s\n%s", e.Turn, prompt, p.story())
		}
	}
}
