package host_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func (s *site) card(t *host.Thread) host.Card {
	s.t.Helper()
	card, err := t.Card(s.ctx)
	s.must(err)
	return card
}

func (s *site) retitle(t *host.Thread, title string) {
	s.t.Helper()
	s.must(t.UpdateSettings(s.ctx, func(settings *host.Settings) { settings.Title = title }))
}

// listed gives the names of all pages, with a bar between two.
func (s *site) listed(h *host.Host, q host.ListQuery) (names string) {
	s.t.Helper()
	for {
		page, err := h.List(s.ctx, q)
		s.must(err)
		for _, card := range page.Cards {
			names += card.Name + " "
		}
		if q.After = page.Next; q.After == "" {
			return strings.TrimSpace(names)
		}
		names += "| "
	}
}

func TestACardSaysWhatItsThreadWaitsFor(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h, other := s.host(host.Options{MaxCLIs: 3}), s.host(host.Options{Serves: only()})
		for _, c := range []struct {
			prompt string
			want   host.State
		}{
			{"hello", host.StateIdle}, {"fail 400", host.StateFailed}, {"limit 3600", host.StateWaitsForRetry},
			{"agent", host.StateBackground}, {"ask", host.StateWaitsForAnswer}, {"stall 1", host.StateRunning}, {"late", host.StateWaitsForCLI},
		} {
			s.send(h.Thread(c.prompt), c.prompt)
			pass(soon)
			if card := s.card(other.Thread(c.prompt)); card.State != c.want || card.Title != c.prompt {
				t.Errorf("got %+v, want it %s", card, c.want)
			}
		}
		limited := s.card(other.Thread("limit 3600"))
		if due := s.status(other.Thread("limit 3600")).Retry.At; !limited.RetryAt.Equal(due) || limited.Error.Category != turns.CategoryUsageLimit {
			t.Errorf("got %+v, want a retry at %v", limited, due)
		}
		if asked := s.card(other.Thread("ask")).Requests; len(asked) != 1 || asked[0] != (host.Asked{Request: "r1", Kind: "permission", Tool: "Bash", About: "ls"}) {
			t.Errorf("it asks %+v", asked)
		}
		s.must(h.Thread("stall 1").Interrupt(s.ctx))
		s.send(h.Thread("fail 400"), "stall 1")
		if pass(soon); s.card(other.Thread("fail 400")).Error != nil {
			t.Error("a turn that runs has the error of the one before")
		}
		s.must(h.Thread("limit 3600").Interrupt(s.ctx))
		if card := s.card(other.Thread("limit 3600")); card.State != host.StateFailed || !card.RetryAt.IsZero() {
			t.Errorf("with its retry cancelled, got %+v", card)
		}
	})
}

func TestWorkThatADeployHasCutWaitsForACLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.host(host.Options{})
		s.ask(first.Thread("t"))
		s.must(first.Close())
		if card := s.card(s.host(host.Options{Serves: only()}).Thread("t")); card.State != host.StateWaitsForCLI || card.Requests != nil {
			t.Errorf("got %+v", card)
		}
	})
}

func TestTheListIsInTheOrderOfActivity(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		for _, name := range []string{"a/1", "ab/1", "a/2", "a", "a/3/x"} {
			s.run(h.Thread(name), "hello")
			pass(time.Second)
		}
		s.retitle(h.Thread("a/4"), "Not begun")
		s.must(h.Thread("fork").Resume(s.ctx, bridge.Resume{SessionID: "s1", Fork: true}))
		if _, err := h.Thread("refused").Submit(s.ctx, badInput); err == nil {
			t.Error("a bad input is taken")
		}
		pass(time.Second)
		s.run(h.Thread("a/1"), "again")
		s.retitle(h.Thread("a/2"), "Renamed")
		pass(2 * idleAfter) // neither that nor an idle CLI's exit is activity
		for want, q := range map[string]host.ListQuery{
			"a/1 fork a/4 | a/3/x a a/2 | ab/1": {Limit: 3},
			"a/1 a/4 | a/3/x a/2":               {Limit: 2, Group: "a"},
			"a | ab/1":                          {Limit: 1, Keep: only("a", "ab/1")},
			"":                                  {Group: "b"},
		} {
			if got := s.listed(h, q); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		if s.run(h.Thread("a/2"), "again"); s.card(h.Thread("a/2")).Title != "Renamed" || s.card(h.Thread("a/2")).Turns != 2 {
			t.Errorf("a later owner makes it %+v", s.card(h.Thread("a/2")))
		}
		if _, err := h.List(s.ctx, host.ListQuery{After: "x"}); !errors.Is(err, host.ErrBadCursor) {
			t.Errorf("a bad cursor gives %v", err)
		}
	})
}

// watch returns a function that gives what has come since it was last called.
func (s *site) watch(h *host.Host, q host.ListQuery) func() string {
	ctx, cancel := context.WithCancel(s.ctx)
	s.t.Cleanup(cancel)
	heard := make(chan string, 100)
	go func() {
		for page, err := range h.Watch(ctx, q) {
			if err != nil {
				heard <- "end"
			}
			for _, card := range page.Cards {
				heard <- fmt.Sprint(card.Name, ":", card.State)
			}
		}
	}()
	return func() string {
		pass(soon)
		var all []string
		for len(heard) > 0 {
			all = append(all, <-heard)
		}
		return strings.Join(all, " ")
	}
}

func TestAWatcherHearsOfEachChangeOfItsThreadsOnAnyHost(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h, far := s.host(host.Options{}), s.host(host.Options{Serves: only()})
		s.run(h.Thread("a/old"), "hello")
		news := s.watch(far, host.ListQuery{Group: "a", Keep: func(name string) bool { return name != "a/hidden" }})
		expect := func(want string) {
			t.Helper()
			if got := news(); got != want {
				t.Errorf("heard %q, want %q", got, want)
			}
		}
		expect("a/old:idle")
		s.ask(h.Thread("a/new"))
		s.run(h.Thread("b/other"), "hello")
		s.run(h.Thread("a/hidden"), "hello")
		expect("a/new:waits_for_answer")
		expect("")

		s.fault(far, scratch.Down)
		s.must(h.Thread("a/new").Delete(s.ctx))
		s.must(h.Thread("b/other").Delete(s.ctx))
		s.run(h.Thread("a/new"), "fail 400")
		pass(lease - soon)
		s.fault(far, scratch.Healthy)
		expect("a/new:deleted a/new:failed")

		s.fault(far, scratch.Down)
		pass(2 * lease)
		expect("end")
		pass(2 * time.Minute)
		var names int
		if s.row(`SELECT count(*) FROM claudeturns_cards WHERE name = 'b/other'`, &names); names > 0 {
			t.Error("the name of a deleted thread is kept")
		}
	})
}

func TestAWatcherHearsOfAChangeWhoseCommitWasSlow(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		s.run(h.Thread("t"), "hello")
		pass(time.Minute)
		news := s.watch(h, host.ListQuery{})
		news()
		s.exec(fmt.Sprint(`UPDATE claudeturns_cards SET version = version + 1, changed_at = `, time.Now().Add(-lease/2).UnixMilli()))
		if got := news(); got != "t:idle" {
			t.Errorf("heard %q", got)
		}
		if s.must(h.Close()); news() != "end" {
			t.Error("it outlives its host")
		}
	})
}
