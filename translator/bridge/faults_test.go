package bridge_test

import (
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func TestARetryThatCannotBeSentSaysSoAndStands(t *testing.T) {
	const limit = 1000
	opts := bridge.Options{
		Translator: translator.New(translator.Options{MaxLineBytes: limit}),
		Retry:      &retry.Planner{Options: retry.Options{Continuation: strings.Repeat("x", limit)}},
	}
	onStage(t, opts, func(t *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Failure("You've hit your limit · resets 3am (UTC)"))
		before, why := s.PendingRetry()
		if why != "" {
			t.Fatal(why)
		}
		if s.RetryNow() == "" {
			t.Error("it reports success")
		}
		p.ExpectNothing()
		if after, why := s.PendingRetry(); why != "" || after.Attempt != before.Attempt || !after.At.Equal(before.At) {
			t.Errorf("attempt %d at %v has become attempt %d at %v (%s)", before.Attempt, before.At, after.Attempt, after.At, why)
		}
	})
}
