package host_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func TestReadingStartsNothing(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.host(host.Options{})
		s.run(first.Thread("t"), "hello")
		s.must(first.Close())
		h := s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
			t.Error("a thread was taken up")
			return bridge.Options{}, errors.New("no")
		}})
		s.await(h.Thread("t"), is(turns.TypeProcessExited))
		page, err := h.Thread("t").Find(s.ctx, turns.Query{Limit: 1})
		s.must(err)
		if status, err := h.Thread("t").Wait(s.ctx); err != nil || status.State.SessionID != "s1" || status.NoRetry != retry.Completed || len(page) != 1 {
			t.Errorf("%+v, %v, %v", status, err, page)
		}
		none := h.Thread("none")
		_, errStatus := none.Status(s.ctx)
		_, errRetry := none.RetryNow(s.ctx)
		for _, err := range []error{errStatus, errRetry, none.Interrupt(s.ctx), none.Answer(s.ctx, "r1", dialect.Answer{}), none.Delete(s.ctx)} {
			if !errors.Is(err, host.ErrNoThread) {
				t.Error(err)
			}
		}
	})
}

func TestAnIDIsSentOnce(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h, in := s.host(host.Options{}), dialect.Input{ID: "u1", Text: "ignore"}
		var (
			all  sync.WaitGroup
			sent atomic.Int32
		)
		submit := func(h *host.Host) {
			id, err := h.Thread("t").Submit(s.ctx, in)
			if err == nil {
				sent.Add(1)
			} else if stored, _ := s.store.Find(s.ctx, "t", turns.Query{}); !errors.Is(err, host.ErrDuplicate) || id != in.ID || outline(stored) == "" {
				t.Errorf("%q, %v, stored: %q", id, err, outline(stored))
			}
		}
		for range 8 {
			all.Go(func() { submit(h) })
		}
		all.Wait()
		s.eventually("it was sent", func() bool { return len(s.notes("u1")) > 0 })
		other := s.host(host.Options{})
		submit(other) // while the first owns the thread
		s.must(h.Close())
		submit(other)
		s.has("t", "ignore exit")
		if sent.Load() != 1 || len(s.notes("u1")) != 1 {
			t.Errorf("%d calls succeeded, and the CLIs got %q", sent.Load(), s.notes(""))
		}
	})
}

func TestSettingsAndTheConversationOutliveTheHost(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		s.run(h.Thread("t"), "hello")
		s.must(h.Thread("t").SetModel(s.ctx, "haiku"))
		if snapshot := s.snapshot(); !strings.Contains(snapshot, "haiku") {
			t.Errorf("the call returned before it was stored: %s", snapshot)
		}
		s.must(h.Close())
		s.run(s.host(host.Options{}).Thread("t"), "again")
		if len(s.notes("set_model")) != 2 || len(s.notes("again | --resume=s1 ")) != 1 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestEachCallReachesTheCLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.send(thread, "drip 60000")
		s.await(thread, is(turns.TypeItemDelta))
		s.must(errors.Join(thread.SetMode(s.ctx, "plan"), thread.SetEffort(s.ctx, "low"), thread.StopTask(s.ctx, "k")))
		_, err1 := thread.Withdraw(s.ctx, "u9")
		_, err2 := thread.MoveToBackground(s.ctx, "c1")
		_, err3 := thread.ContextUse(s.ctx)
		_, err4 := thread.MCPStatus(s.ctx)
		_, _ = thread.RewindFiles(s.ctx, "u9", true) // the fake's empty reply is a refusal
		_, err5 := thread.Info(s.ctx)
		_, err6 := thread.Call(s.ctx, dialect.Call{Subtype: "own"})
		_, err7 := thread.InterruptWith(s.ctx, bridge.Interruption{})
		s.must(errors.Join(err1, err2, err3, err4, err5, err6, err7))
		s.expect("t", "drip interrupted")
		var got []string
		for _, note := range s.notes(" - ") {
			got = append(got, strings.Fields(note)[2])
		}
		want := "set_permission_mode apply_flag_settings stop_task cancel_async_message background_tasks get_context_usage mcp_status rewind_files own interrupt"
		if strings.Join(got, " ") != want {
			t.Errorf("the CLI got %q", got)
		}
	})
}

func TestARewindHappensOnce(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		thread := h.Thread("t")
		s.run(thread, "limit 3600")
		s.must(thread.Resume(s.ctx, bridge.Resume{Checkpoint: "c1"}))
		if why := s.status(thread).NoRetry; why != retry.Cancelled {
			t.Errorf("the retry is %q", why)
		}
		s.must(thread.SetModel(s.ctx, "haiku")) // this CLI saves nothing
		for _, text := range []string{"first", "second"} {
			pass(idleAfter)
			s.awaitRelease(thread)
			s.run(thread, text)
		}
		if len(s.notes("first | --resume=s1 --resume-session-at=c1")) != 1 || len(s.notes("second | --resume=s1 -")) != 1 || len(s.notes("second | --resume=s1 --resume-")) != 0 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestAConversationThatIsGoneFailsOnce(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
			return bridge.Options{Transport: s.fakes, Resume: bridge.Resume{SessionID: "gone"}}, nil
		}}).Thread("t")
		s.run(thread, "first")
		pass(idleAfter)
		s.awaitRelease(thread)
		s.run(thread, "second")
		if len(s.notes("first | --resume=gone")) != 1 || strings.Contains(s.notes("second")[0], "--resume") {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestDeletingEndsTheCLIAndTheFollowers(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h, other := s.host(host.Options{}), s.host(host.Options{})
		_, err := h.Thread("t").Submit(s.ctx, dialect.Input{ID: "u1", Text: "ask"})
		s.must(err)
		var all, following sync.WaitGroup
		recreated := make(chan struct{})
		follow := func(h *host.Host, atRequest func()) {
			following.Add(1)
			all.Go(func() {
				for e, err := range h.Thread("t").Follow(s.ctx, 0) {
					if err != nil && !errors.Is(err, host.ErrNoThread) || e.Type() == turns.TypeItemDelta {
						t.Errorf("a follower got %v, %v", e, err)
						return
					}
					if e.Type() == turns.TypeRequestOpened {
						following.Done()
						atRequest()
					}
				}
			})
		}
		follow(h, func() {})
		follow(other, func() {})
		follow(other, func() { <-recreated })
		following.Wait()
		s.must(h.Thread("t").Delete(s.ctx))
		if s.fakes.Running() != 0 || len(s.events("t")) != 0 {
			t.Errorf("%d CLIs and %d events are left", s.fakes.Running(), len(s.events("t")))
		}
		for _, err := range h.Thread("t").Follow(s.ctx, 3) {
			if !errors.Is(err, host.ErrNoThread) {
				t.Errorf("an old cursor gives %v", err)
			}
		}
		_, err = h.Thread("t").Submit(s.ctx, dialect.Input{ID: "u1", Text: "stream 50"})
		s.must(err)
		s.expect("t", "stream completed")
		close(recreated)
		all.Wait()
	})
}

func TestAThreadThatCannotBeOpenedSaysWhy(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{
			Serves: func(name string) bool { return name != "does not serve" },
			Configure: func(_ context.Context, name string) (bridge.Options, error) {
				switch name {
				case "no such project":
					return bridge.Options{}, errors.New(name)
				case "host's to set":
					return bridge.Options{Retry: new(retry.Planner)}, nil
				}
				return bridge.Options{Hooks: []bridge.Hook{{}}}, nil
			},
		})
		for name, want := range map[string]string{
			"does not serve": "does not serve the", "no such project": ": no such project", "host's to set": "are the host's", "hook": "needs an Event", "": "1 to 255",
		} {
			if _, err := h.Thread(name).Send(s.ctx, "hello"); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gives %v", name, err)
			}
		}
		if left, err := s.store.List(s.ctx, "", 0); len(left) != 0 || err != nil {
			t.Errorf("%v is left (%v)", left, err)
		}
		for _, opts := range []host.Options{{Lease: 15}, {MaxCLIs: -1}, {Name: "\x00"}} {
			if _, err := host.Open(s.ctx, s.store, opts); err == nil {
				t.Errorf("%+v is taken", opts)
			}
		}
	})
}

func TestASnapshotThatCannotBeReadIsKept(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		for snapshot, want := range map[string]string{`{"format":99,"bridge":1}`: "newer release", `{"format":1`: "damaged"} {
			first := s.host(host.Options{})
			s.run(first.Thread("t"), "hello")
			s.must(first.Close())
			_, err := s.db.ExecContext(s.ctx, `UPDATE claudeturns_snapshots SET snapshot = $1`, []byte(snapshot))
			s.must(err)
			h := s.host(host.Options{})
			_, err = h.Thread("t").Send(s.ctx, "hello")
			if kept := s.snapshot(); err == nil || !strings.Contains(err.Error(), want) || kept != snapshot {
				t.Errorf("%s gives %v, and is now %s", snapshot, err, kept)
			}
			synctest.Wait()
			var owner string
			if s.row(`SELECT owner FROM claudeturns_threads`, &owner); owner == "" || s.leaseEnds().After(time.Now()) {
				t.Errorf("no other host would try it: its owner is %q until %v", owner, s.leaseEnds())
			}
			if err := h.Thread("t").Resume(s.ctx, bridge.Resume{SessionID: "s1"}); err == nil || s.snapshot() != snapshot {
				t.Errorf("Resume gives %v, and leaves %s", err, s.snapshot())
			}
			s.must(h.Close())
			other := s.host(host.Options{})
			synctest.Wait()
			s.must(errors.Join(other.Thread("t").Delete(s.ctx), other.Close()))
		}
	})
}

func TestARecordingIsClosedWithItsThread(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		file, err := os.Create(filepath.Join(t.TempDir(), "recording"))
		s.must(err)
		h := s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
			return bridge.Options{Transport: s.fakes, Record: file}, nil
		}})
		s.run(h.Thread("t"), "hello")
		s.must(h.Close())
		recorded, _ := os.ReadFile(file.Name())
		if err := file.Close(); !errors.Is(err, os.ErrClosed) || !strings.Contains(string(recorded), dialect.HoldHook().Callback) {
			t.Errorf("closing it again gives %v, and it should show that wakes are held:\n%s", err, recorded)
		}
	})
}

func TestANewThreadForksAnother(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.must(thread.Resume(s.ctx, bridge.Resume{SessionID: "other", Fork: true}))
		s.run(thread, "first")
		if len(s.notes("first | --resume=other --fork-session")) != 1 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestARefusedInputLeavesNoThread(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{})
		if _, err := h.Thread("refused").Submit(s.ctx, dialect.Input{Text: "hello", Priority: "soon"}); !errors.Is(err, bridge.ErrBadInput) {
			t.Errorf("got %v", err)
		}
		s.must(h.Thread("set up").SetModel(s.ctx, "haiku"))
		s.must(h.Close())
		if left, err := s.store.List(s.ctx, "", 0); len(left) != 1 || left[0].Name != "set up" || err != nil {
			t.Errorf("%v is left (%v)", left, err)
		}
	})
}

func TestAReusedNameHasAnotherID(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.run(thread, "first")
		first := s.status(thread).ID
		s.must(thread.Delete(s.ctx))
		s.run(thread, "second")
		if s.status(thread).ID == first {
			t.Errorf("both have the id %d", first)
		}
	})
}

func TestACallDuringADeletionBringsNothingBack(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.host(host.Options{Configure: on(s.altered(exitSlowly))})
		s.run(h.Thread("t"), "hello")
		deleted := meanwhile(func() error { return h.Thread("t").Delete(s.ctx) })
		s.fakes.Latest().Wait()
		if err := h.Thread("t").Interrupt(s.ctx); err != nil && !errors.Is(err, host.ErrNoThread) && !errors.Is(err, bridge.ErrClosed) {
			t.Errorf("the call gives %v", err) // it may also come first
		}
		s.must(errors.Join(<-deleted, h.Close()))
		if left, err := s.store.List(s.ctx, "", 0); len(left) != 0 || err != nil {
			t.Errorf("%v is left (%v)", left, err)
		}
	})
}

func TestResumingEndsTheRunningTurn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.ask(thread)
		s.must(thread.Resume(s.ctx, bridge.Resume{SessionID: "other"}))
		if s.has("t", "ask cut exit"); s.fakes.Running() != 0 {
			t.Error("its CLI still runs")
		}
		s.run(thread, "hello")
		if len(s.notes("hello | --resume=other")) != 1 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestTheResumeOfConfigureIsOnlyForANewThread(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		for _, text := range []string{"first", "second"} {
			h := s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
				return bridge.Options{Transport: s.fakes, Resume: bridge.Resume{SessionID: "old", Fork: true}}, nil
			}})
			s.run(h.Thread("t"), text)
			s.must(h.Close())
		}
		if len(s.notes("first | --resume=old --fork-session")) != 1 || len(s.notes("second | --resume=s1")) != 1 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}

func TestACallWhoseContextHasEndedDoesNothing(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.run(thread, "hello")
		ended, end := context.WithCancel(s.ctx)
		end()
		for range 20 {
			if _, err := thread.Send(ended, "again"); !errors.Is(err, context.Canceled) {
				t.Errorf("it gives %v", err)
			}
		}
		pass(soon)
		s.has("t", "hello completed")
	})
}

func TestAThreadsOwnResumeBeatsThatOfConfigure(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		thread := s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
			return bridge.Options{Transport: s.fakes, Resume: bridge.Resume{SessionID: "usual"}}, nil
		}}).Thread("t")
		s.must(thread.Resume(s.ctx, bridge.Resume{SessionID: "chosen"}))
		if s.run(thread, "first"); len(s.notes("first | --resume=chosen")) != 1 {
			t.Errorf("the CLIs got %q", s.notes(""))
		}
	})
}
