package host_test

import (
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func TestAnInputForLaterIsSentOnceWhateverBecomesOfItsRetry(t *testing.T) {
	retryIsSent := func(s *site) { s.eventually("the retry was sent", func() bool { return len(s.notes("Please")) == 1 }) }
	for name, c := range map[string]struct {
		ignoresRetries bool
		then           func(*site, *host.Host)
	}{
		"it outlives its host": {false, func(s *site, h *host.Host) { s.must(h.Close()) }},
		"a close cuts it":      {true, func(s *site, h *host.Host) { retryIsSent(s); s.must(h.Close()) }},
		"a kill cuts it":       {true, func(s *site, h *host.Host) { retryIsSent(s); s.kill(h) }},
		"it expires":           {false, func(s *site, h *host.Host) { s.must(h.Close()); pass(25 * time.Hour) }},
		"a resume ends it":     {false, func(s *site, h *host.Host) { s.must(h.Thread("t").Resume(s.ctx, bridge.Resume{SessionID: "other"})) }},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, s *site) {
				s.fakes.Script = script{ignoresRetries: c.ignoresRetries}.run
				first := s.host(host.Options{})
				s.run(first.Thread("t"), "limit 30")
				_, err := first.Thread("t").Submit(s.ctx, dialect.Input{Text: "for later", Priority: dialect.PriorityLater})
				s.must(err)
				c.then(s, first)
				s.fakes.Script = script{}.run
				next := s.host(host.Options{})
				pass(3 * time.Minute)
				if len(s.notes("for later")) != 1 || !s.status(next.Thread("t")).Done {
					t.Errorf("the CLIs got it %d times: %s", len(s.notes("for later")), outline(s.events("t")))
				}
			})
		})
	}
}
