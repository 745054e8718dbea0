package bridge_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

const month = 30 * 24 * time.Hour

// stage is a session whose CLIs the test plays by hand, in a bubble. There time is virtual, and a
// goroutine that is left fails the test.
type stage struct {
	*run
	clis *fakecli.Transport
}

// onStage allows wakes, so that a CLI reads no setup that the test has not asked for.
func onStage(t *testing.T, opts bridge.Options, test func(*testing.T, stage)) {
	t.Helper()
	opts.AllowWakes, opts.QuietSubagents = true, true
	onHoldingStage(t, opts, test)
}

// onHoldingStage leaves the options as they are.
func onHoldingStage(t *testing.T, opts bridge.Options, test func(*testing.T, stage)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, openHoldingStage(t, opts)) })
}

func openStage(t *testing.T, opts bridge.Options) stage {
	t.Helper()
	opts.AllowWakes, opts.QuietSubagents = true, true
	return openHoldingStage(t, opts)
}

func openHoldingStage(t *testing.T, opts bridge.Options) stage {
	t.Helper()
	clis := &fakecli.Transport{T: t, Settle: synctest.Wait}
	opts.Transport = clis
	return stage{openFor(t, month, opts), clis}
}

// cli returns the next process that the session starts.
func (s stage) cli() *fakecli.CLI {
	s.t.Helper()
	return s.clis.Next()
}

// begin sends a prompt to a new CLI, which reads all up to it and begins a cycle.
func (s stage) begin() *fakecli.CLI {
	s.t.Helper()
	s.send("Go.")
	p := s.cli()
	for p.Expect().Text != "Go." {
		continue
	}
	p.Print(fakecli.Init)
	return p
}

// argsOf leaves out the flags that every CLI gets.
func argsOf(p *fakecli.CLI) string {
	return strings.Join(p.Args[:len(p.Args)-len(dialect.Flags())], " ")
}

// meanwhile runs something that blocks. The result waits for it.
func meanwhile(do func() error) (result func() error) {
	done := make(chan error, 1)
	go func() { done <- do() }()
	return func() error { return <-done }
}

// reopenStage goes on from a snapshot, with wakes allowed.
func reopenStage(t *testing.T, saved bridge.Snapshot) stage {
	t.Helper()
	tr, err := translator.Restore(saved.Translator, translator.Options{})
	opts := bridge.Options{Translator: tr, Saved: saved.Session}
	if err == nil && saved.Retry != nil {
		opts.Retry = new(retry.Planner)
		err = opts.Retry.UnmarshalJSON(saved.Retry)
	}
	if err != nil {
		t.Fatal(err)
	}
	return openStage(t, opts)
}
