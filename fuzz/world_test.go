package fuzz

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file runs the thread core against simulated processes on a virtual clock. It is the core's
// driver, the two pipes, and the API, which keeps what the model has heard.

type world struct {
	t   failer
	rng *rand.Rand
	// putsBack is the newer kind of CLI. lag is how long a line takes to reach it.
	putsBack bool
	lag      time.Duration
	// mayMisbehave lets the API refuse, and the model start agents.
	mayMisbehave bool
	// mayRepeat says that nobody can know just what was lost: after a kill, or a wake that was erased before its hook.
	mayRepeat bool

	now    time.Time
	agenda []appointment
	serial int
	did    map[string]bool
	log    []string

	thread  *thread.Thread
	planner *retry.Planner
	cli     *process // nil once the thread knows of its exit
	alarms  map[time.Time]bool
	// askedAt is when a retry was last sent by hand.
	askedAt time.Time
	checker turns.Checker
	events  []turns.Event
	// onLine is called with the next line that holds awaited.
	awaited string
	onLine  func()

	conversation []savedText
	requests     []*apiRequest
	reset        time.Time
	reports      []string
}

type appointment struct {
	at time.Time
	do func()
}

// savedText is a part of the conversation, which a kill takes away if it is younger than saveDelay.
type savedText struct {
	text string
	at   time.Time
}

const saveDelay = 100 * time.Millisecond

type apiRequest struct {
	at, cycleBegan time.Time
	heard          []string
	// reset is set if it is refused. isOver says that it was not aborted first.
	reset  time.Time
	answer string
	isOver bool
}

func newWorld(t failer, seed uint64) *world {
	w := &world{
		t: t, rng: rand.New(rand.NewPCG(seed, 0)), putsBack: seed%2 == 0, mayMisbehave: true,
		now: time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC), did: map[string]bool{}, alarms: map[time.Time]bool{},
	}
	w.lag = w.millis(0, 1, 20, 100)
	w.open(thread.Parts{Planner: new(retry.Planner)})
	return w
}

func (w *world) open(parts thread.Parts) {
	var err error
	w.planner = parts.Planner
	w.thread, err = thread.New(thread.Config{
		Setup: dialect.Setup{Hooks: []dialect.HookMatcher{dialect.HoldHook()}}, Parts: parts, IsStored: true,
		NewID: func() string { return w.next("id") }, Jitter: w.rng.Float64,
	})
	w.must(err)
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Fatalf("%v\n%s", err, w.story())
	}
}

// millis picks one of some lengths of time.
func (w *world) millis(choices ...int) time.Duration {
	return time.Duration(choices[w.rng.IntN(len(choices))]) * time.Millisecond
}

func (w *world) next(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

func (w *world) note(text string) {
	w.log = append(w.log, w.now.Format("04:05.000 ")+strings.TrimSpace(text))
}

func (w *world) story() string { return strings.Join(w.log, "\n") }

// after keeps the order of things that are due at the same time, as a pipe does.
func (w *world) after(wait time.Duration, do func()) {
	at, i := w.now.Add(wait), len(w.agenda)
	for i > 0 && w.agenda[i-1].at.After(at) {
		i--
	}
	w.agenda = slices.Insert(w.agenda, i, appointment{at, do})
}

// run returns when nothing more will happen.
func (w *world) run() {
	for steps := 0; len(w.agenda) > 0; steps++ {
		if steps > 100_000 {
			w.t.Fatalf("it never comes to rest")
		}
		next := w.agenda[0]
		w.now, w.agenda = next.at, w.agenda[1:]
		next.do()
	}
}

// drive makes a change to the thread, and carries out its step.
func (w *world) drive(change func()) {
	w.thread.Advance(w.now)
	change()
	if plan, why := w.planner.Plan(retry.Query{Now: w.now}); why == "" && !plan.At.After(w.now) && w.planner.Claim(plan) {
		w.thread.Retry(plan)
		w.checkRetry(plan)
	}
	w.thread.Act()
	step := w.thread.TakeStep()
	w.must(step.Problem)
	for _, e := range step.Events() {
		w.must(w.checker.Check(e))
		w.events = append(w.events, e)
	}
	for _, one := range step.Lines {
		w.thread.Writing(one.Input)
		w.note("> " + string(one.Bytes))
		cli := w.cli
		w.after(w.lag, func() { cli.read(string(one.Bytes)) })
	}
	if step.Start != nil {
		w.cli = &process{world: w}
		w.drive(w.thread.GotSlot)
	}
	plan, _ := w.planner.Plan(retry.Query{Now: w.now})
	for _, at := range []time.Time{step.Next, plan.At} {
		if at.After(w.now) && !w.alarms[at] {
			w.alarms[at] = true
			w.after(at.Sub(w.now), func() { w.drive(func() {}) })
		}
	}
}

func (w *world) fromCLI(text string) {
	w.after(time.Millisecond, func() {
		w.note(text)
		w.drive(func() { w.thread.Printed([]byte(text), dialect.DecodeControl([]byte(text))) })
		if then := w.onLine; then != nil && strings.Contains(text, w.awaited) {
			w.onLine = nil
			then()
		}
	})
}

// kill may also restart the host, from the thread's snapshot.
func (w *world) kill() {
	if w.cli == nil || w.cli.dead {
		return
	}
	w.note("kill")
	w.cli.dead, w.mayRepeat, w.did["a kill"] = true, true, true
	w.conversation = slices.DeleteFunc(w.conversation, func(s savedText) bool { return w.now.Sub(s.at) < saveDelay })
	w.after(time.Millisecond, func() {
		w.cli = nil
		if w.drive(func() { w.thread.Exited(-9) }); w.cli == nil && w.rng.IntN(2) == 0 {
			parts, err := thread.Decode(w.thread.Snapshot().Encode())
			w.must(err)
			w.open(parts)
			w.drive(w.thread.CloseWhatWasCut)
		}
	})
}

func (w *world) remember(taken []queued) {
	for _, q := range taken {
		w.conversation = append(w.conversation, savedText{q.text, w.now})
	}
}

func (w *world) request(cycleBegan time.Time) *apiRequest {
	r := &apiRequest{at: w.now, cycleBegan: cycleBegan, answer: w.next("Answer ")}
	for _, saved := range w.conversation {
		r.heard = append(r.heard, marker.FindAllString(saved.text, -1)...)
	}
	if !w.now.Before(w.reset) && w.mayMisbehave && w.rng.IntN(4) == 0 {
		w.reset = w.now.Add(w.millis(2000, 5000, 60_000)).Truncate(time.Second)
	}
	if w.now.Before(w.reset) {
		r.reset = w.reset
	}
	w.requests = append(w.requests, r)
	return r
}

// checkRetry passes over one that a person asked for, which is sent again if an exit has dropped it.
func (w *world) checkRetry(plan retry.Plan) {
	if plan.At.Equal(w.askedAt) {
		return
	}
	for _, r := range w.requests {
		if r.isOver && w.now.Before(r.reset) {
			w.t.Fatalf("a retry goes %v before the reset\n%s", r.reset.Sub(w.now), w.story())
		}
	}
	w.did["a timed retry"] = true
}
