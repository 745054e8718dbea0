package schedule_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

func TestPollHonoursRetryAfter(t *testing.T) {
	after := func(header string) error { return fmt.Errorf("status: %w", &schedule.Throttled{RetryAfter: header}) }
	for _, c := range []struct {
		first map[string]error
		want  time.Duration
	}{
		{map[string]error{"a": after("30")}, 30 * time.Second},
		{map[string]error{"a": after("2")}, 10 * time.Second},
		{map[string]error{"a": after("")}, 10 * time.Second},
		{map[string]error{"a": after("garbage")}, 10 * time.Second},
		{map[string]error{"a": after("3600")}, time.Minute},
		{map[string]error{"a": after("Sat, 01 Jan 2000 00:00:45 GMT")}, 45 * time.Second},
		{map[string]error{"a": after("20"), "b": after("40")}, 40 * time.Second},
		{nil, 5 * time.Second},
	} {
		bubble(t, 0, func(t *testing.T, s *schedule.Scheduler) {
			began := time.Now()
			// The second round sees no 429, so the third is back at 5 s.
			report, err := s.Poll(t.Context(), []string{"a", "b"}, func(_ context.Context, id string) (bool, error) {
				if time.Since(began) == 0 {
					return false, c.first[id]
				}
				return time.Since(began) > c.want, nil
			})
			if took := time.Since(began); err != nil || len(report.Done) != 2 || took != c.want+5*time.Second {
				t.Errorf("%v: %+v and %v after %v, want two done after %v and 5 s", c.first, report, err, took, c.want)
			}
		})
	}
}

func TestPollKeepsToTheCap(t *testing.T) {
	bubble(t, 2, func(t *testing.T, s *schedule.Scheduler) {
		var (
			mu             sync.Mutex
			inFlight, most int
		)
		count := func(change int) {
			mu.Lock()
			defer mu.Unlock()
			inFlight += change
			most = max(most, inFlight)
		}
		report, err := s.Poll(t.Context(), []string{"a", "b", "c", "d", "e"}, func(context.Context, string) (bool, error) {
			count(1)
			defer count(-1)
			time.Sleep(time.Second)
			return true, nil
		})
		if most != 2 || err != nil || len(report.Done) != 5 {
			t.Errorf("%d in flight, %+v and %v", most, report, err)
		}
	})
}

func TestPollReportsWhatIsLeft(t *testing.T) {
	broken := errors.New("broken")
	for patience, want := range map[time.Duration]time.Duration{time.Minute: time.Minute, 2 * time.Hour: time.Hour} {
		bubble(t, 0, func(t *testing.T, s *schedule.Scheduler) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			began := time.Now()
			report, err := s.Poll(ctx, []string{"hangs", "done", "fails", "slow"}, func(ctx context.Context, id string) (bool, error) {
				if id == "hangs" && time.Since(began) > 30*time.Second {
					<-ctx.Done()
					return false, ctx.Err()
				}
				return id == "done", map[string]error{"fails": broken}[id]
			})
			left := schedule.Report{Done: []string{"done"}, Failed: map[string]error{"fails": broken}, Pending: []string{"hangs", "slow"}}
			if diff := cmp.Diff(left, report, cmpopts.EquateErrors()); diff != "" || !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != want {
				t.Errorf("%v after %v:\n%s", err, time.Since(began), diff)
			}
		})
	}
}
