package host_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func (s *site) set(t *host.Thread, change func(*host.Settings)) {
	s.t.Helper()
	s.must(t.UpdateSettings(s.ctx, change))
}

func (s *site) settings(t *host.Thread) host.Settings {
	s.t.Helper()
	settings, err := t.Settings(s.ctx)
	s.must(err)
	return settings
}

func (s *site) flag(name string) string {
	value, _ := dialect.FlagValue(s.fakes.Latest().Args, name)
	return value
}

func TestSettingsAreStoredAndOverruleConfigure(t *testing.T) {
	eachEnd(t, func(t *testing.T, s *site, end func(*host.Host)) {
		want := host.Settings{Dir: t.TempDir(), Model: "haiku", Mode: "plan", Budget: 5e8, Title: "<Ünï>", Data: []byte(`{"team":"a&b"}`)}
		var configured host.Settings
		opts := host.Options{Name: "a", Configure: func(ctx context.Context, _ string) (bridge.Options, error) {
			configured = host.SettingsFrom(ctx)
			return bridge.Options{Transport: s.fakes, Args: []string{"--model", "opus", "--permission-mode", "default"}}, nil
		}}
		first := s.host(opts)
		s.set(first.Thread("t"), func(s *host.Settings) { *s = want })
		end(first)
		thread := s.host(opts).Thread("t")
		if got := s.settings(thread); !reflect.DeepEqual(got, want) || len(s.fakes.Started()) > 0 {
			t.Errorf("they are %+v, and %d CLIs were started", got, len(s.fakes.Started()))
		}
		s.run(thread, "hello")
		if got := fmt.Sprint(s.flag("--model"), " ", s.flag("--permission-mode"), " ", s.flag("--max-budget-usd")); got != "haiku plan 0.5" || !reflect.DeepEqual(configured, want) {
			t.Errorf("the CLI got %q, and Configure %+v", got, configured)
		}
	})
}

func TestTheRecipeForSettings(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.must(prepare(s.ctx, thread, t.TempDir()))
		if s.run(thread, "hello"); s.flag("--max-budget-usd") != "5" {
			t.Errorf("the CLI got %q", s.fakes.Latest().Args)
		}
	})
}

func TestSettingsChangeUnderARunningTurn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		thread := h.Thread("t")
		s.ask(thread)
		s.must(thread.SetMode(s.ctx, "acceptEdits"))
		timeAll(10, func(int) { s.set(thread, func(s *host.Settings) { s.Title, s.Model = s.Title+"x", "haiku" }) })
		s.allow(thread)
		s.expect("t", "ask completed")
		if got := s.settings(thread); len(got.Title) != 10 || got.Model != "haiku" || got.Mode != "acceptEdits" || len(s.notes("set_model")) != 1 {
			t.Errorf("they are %+v, and the CLI got %q", got, s.notes(""))
		}
		s.set(thread, func(s *host.Settings) { s.Model, s.Mode = "", "" })
		if got := s.settings(thread); got.Model+got.Mode != "" {
			t.Errorf("they are still %+v", got)
		}
	})
}

func TestAModeThatTheCLIRefusesIsNotKept(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.set(thread, func(s *host.Settings) { s.Mode = "plan" })
		s.fakes.Script = nil
		s.send(thread, "hello")
		cli := s.fakes.Next()
		cli.Reply("initialize", "{}")
		cli.Reply("get_usage", "{}")
		cli.Expect("hello")
		result := meanwhile(func() error {
			return thread.UpdateSettings(s.ctx, func(s *host.Settings) { s.Mode = "bypassPermissions" })
		})
		cli.Refuse("set_permission_mode", "not now")
		if err := <-result; !errors.As(err, new(*dialect.Refusal)) || s.settings(thread).Mode != "plan" {
			t.Errorf("it gives %v, and leaves %+v", err, s.settings(thread))
		}
	})
}

func TestTheCLIsOwnChangesReachTheSettings(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.set(thread, func(s *host.Settings) { s.Mode, s.Model = "plan", "opus" })
		s.run(thread, "/model haiku")
		s.fakes.Latest().Print(fakecli.Mode("plan"), fakecli.Mode("acceptEdits"))
		if got := s.settings(thread); got.Mode != "acceptEdits" || got.Model != "" {
			t.Errorf("they are %+v", got)
		}
	})
}

func TestBadSettingsChangeNothing(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		s.ask(h.Thread("runs"))
		for _, bad := range []host.Settings{
			{Dir: "relative"}, {Mode: "yolo"}, {Model: "a\x00"}, {Budget: -1}, {Data: []byte("{")}, {Title: "\xff"}, {Title: strings.Repeat("x", 64<<10+1)},
		} {
			for _, name := range []string{"new", "runs"} {
				if err := h.Thread(name).UpdateSettings(s.ctx, func(s *host.Settings) { *s = bad }); !errors.Is(err, host.ErrBadSettings) {
					t.Errorf("%.80v gives %v", bad, err)
				}
			}
		}
		if _, err := h.Thread("new").Settings(s.ctx); !errors.Is(err, host.ErrNoThread) || !reflect.DeepEqual(s.settings(h.Thread("runs")), host.Settings{}) {
			t.Errorf("a thread was made (%v), or another has %+v", err, s.settings(h.Thread("runs")))
		}
	})
}

func TestAnUpdateOfTheSettingsCutsNoTurn(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		var pausesOnce atomic.Bool // so that the input comes in the middle of the update
		h := s.host(host.Options{Serves: func(string) bool {
			if pausesOnce.CompareAndSwap(true, false) {
				time.Sleep(time.Millisecond)
			}
			return true
		}})
		pass(10 * time.Millisecond)
		pausesOnce.Store(true)
		set := meanwhile(func() error { return h.Thread("t").UpdateSettings(s.ctx, func(s *host.Settings) { s.Title = "x" }) })
		pass(0)
		s.send(h.Thread("t"), "work 10")
		s.must(<-set)
		s.wait(h.Thread("t"))
		s.has("t", "work completed")
	})
}

func TestUpdatesOfTheSettingsFailNoInput(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h, failed := s.host(host.Options{}), 0
		var last error
		for i := range 12 {
			thread := h.Thread(fmt.Sprint(i))
			update := func() error {
				return thread.UpdateSettings(s.ctx, func(*host.Settings) { time.Sleep(time.Millisecond) })
			}
			one := meanwhile(update)
			pass(0)
			two := meanwhile(update)
			pass(0)
			sent := s.sending(thread, "hello")
			s.must(<-one)
			s.must(<-two)
			if err := <-sent; err != nil {
				failed, last = failed+1, err
			}
		}
		if failed > 0 {
			t.Errorf("%d of 12 sends failed: %v", failed, last)
		}
	})
}

func TestAnUpdateOfTheTitleUndoesNoMode(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.ask(thread)
		s.must(thread.SetMode(s.ctx, "acceptEdits"))
		set := meanwhile(func() error {
			return thread.UpdateSettings(s.ctx, func(s *host.Settings) { time.Sleep(time.Millisecond); s.Title = "x" })
		})
		pass(0)
		s.must(thread.SetMode(s.ctx, "plan"))
		s.must(<-set)
		if got := s.settings(thread).Mode; got != "plan" {
			t.Errorf("the mode is %q, after %d calls", got, len(s.notes("set_permission_mode")))
		}
	})
}

func TestARefusedModeLeavesTheOtherChanges(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.set(thread, func(s *host.Settings) { s.Budget = turns.Dollar })
		s.fakes.Script = nil
		s.send(thread, "hello")
		cli := s.fakes.Next()
		cli.Reply("initialize", "{}")
		cli.Reply("get_usage", "{}")
		cli.Expect("hello")
		result := meanwhile(func() error {
			return thread.UpdateSettings(s.ctx, func(s *host.Settings) { s.Mode, s.Budget, s.Title = "bypassPermissions", 0, "x" })
		})
		cli.Refuse("set_permission_mode", "not now")
		if err, got := <-result, s.settings(thread); err == nil || got.Mode != "" || got.Budget != 0 || got.Title != "x" {
			t.Errorf("it gives %v, and leaves %+v", err, got)
		}
	})
}
