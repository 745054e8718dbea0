package host_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

var badInput = dialect.Input{Text: "hello", Priority: "never"}

func (s *site) sameJSON(what string, want, got any) {
	s.t.Helper()
	a, errOfWant := json.MarshalIndent(want, "", " ")
	b, errOfGot := json.MarshalIndent(got, "", " ")
	s.must(errors.Join(errOfWant, errOfGot))
	if diff := cmp.Diff(string(a), string(b)); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// checkView compares a view of some turns, and then the pages before it, with the fold of all events.
func (s *site) checkView(t *host.Thread, name string, count int) {
	s.t.Helper()
	got, err := t.View(s.ctx, count)
	s.must(err)
	var whole view.Thread
	for _, e := range s.events(name) {
		whole.Apply(e)
	}
	all, paged := slices.Clone(whole.Turns), got.Thread.Turns
	whole.KeepLast(count)
	s.sameJSON("the view", whole, got.Thread)
	for earlier := got.Earlier; earlier != 0; {
		page, err := t.TurnsBefore(s.ctx, earlier, count)
		s.must(err)
		paged, earlier = append(page.Turns, paged...), page.Earlier
	}
	s.sameJSON("all pages", all, paged)
	if got.Cursor != (host.Cursor{Seq: whole.Seq, ID: got.Card.ID}) || got.Card.Turns != whole.Totals.Turns {
		s.t.Errorf("the cursor is %v, and the card %+v", got.Cursor, got.Card)
	}
}

func TestAViewOfTheLatestTurnsIsTheEndOfTheWholeOne(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		for range 2 { // the second host goes on from the first's marks
			h := s.host(host.Options{})
			s.run(h.Thread("t"), "shell") // which ends only with its CLI, many turns later
			for range 20 {
				s.run(h.Thread("t"), "stream 3")
			}
			s.must(h.Close())
		}
		thread := s.host(host.Options{}).Thread("t")
		s.run(thread, "shell")
		s.run(thread, "fail 400")
		s.send(thread, "stall 4")
		s.send(thread, "queued")
		pass(soon)
		var marks int
		if s.row(`SELECT count(*) FROM claudeturns_marks`, &marks); marks < 3 {
			t.Errorf("it has %d marks", marks)
		}
		for _, count := range []int{1, 7, 45, 100} {
			s.checkView(thread, "t", count)
		}

		s.exec(`UPDATE claudeturns_events SET event = 'unreadable' WHERE seq < 100`)
		if _, err := thread.View(s.ctx, 2); err != nil {
			t.Errorf("a view reads the start of its thread: %v", err)
		}
	})
}

func TestAViewIsRefusedIfItsThreadIsReplacedMeanwhile(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.run(thread, "hello")
		err := thread.WhileReading(s.ctx, func() {
			s.must(thread.Delete(s.ctx))
			s.run(thread, "hello")
		})
		if !errors.Is(err, host.ErrNoThread) {
			t.Errorf("got %v", err)
		}
	})
}

func TestACursorDoesNotFitANamesake(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		if _, err := thread.View(s.ctx, 1); !errors.Is(err, host.ErrNoThread) {
			t.Errorf("the view of no thread gives %v", err)
		}
		s.retitle(thread, "Empty")
		empty, err := thread.View(s.ctx, 1)
		s.must(err)
		s.run(thread, "hello")
		first := func(after host.Cursor) (host.Followed, error) {
			for next, err := range thread.FollowFrom(s.ctx, after) {
				return next, err
			}
			return host.Followed{}, nil
		}
		old, err := first(empty.Cursor)
		if s.must(err); old.Cursor != (host.Cursor{Seq: 1, ID: empty.Card.ID}) || old.Event.Type() != turns.TypeInputAccepted {
			t.Errorf("got %+v", old)
		}
		s.must(thread.Delete(s.ctx))
		s.run(thread, "hello")
		if next, err := first(old.Cursor); !errors.Is(err, host.ErrNoThread) {
			t.Errorf("got %+v, %v", next, err)
		}
	})
}
