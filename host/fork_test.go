package host_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func (s *site) forkOf(h *host.Host, name string) bridge.Resume {
	return bridge.Resume{SessionID: s.status(h.Thread(name)).State.SessionID, Fork: true}
}

// move closes a host, and opens the next on a machine that has no files.
func (s *site) move(from *host.Host) *host.Host {
	s.must(from.Close())
	return s.hostAt(s.t.TempDir())
}

func (s *site) expectCopies(want int) {
	s.t.Helper()
	var got int
	if s.row(`SELECT count(DISTINCT thread) FROM claudeturns_fork_copies`, &got); got != want {
		s.t.Errorf("%d threads have a copy of their source, want %d", got, want)
	}
}

func (s *site) expectFilesWith(words, folder string, want int) {
	s.t.Helper()
	if files := s.filesWith(words, folder); len(files) != want {
		s.t.Errorf("%s is in %q, want it in %d files", words, files, want)
	}
}

func TestAForkOutlivesADeleteOfItsSource(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.hostAt(s.t.TempDir())
		s.run(h.Thread("source"), "hello #1")
		s.run(h.Thread("source"), "hello #2")
		fork := s.forkOf(h, "source")
		for _, name := range []string{"early", "late", "told twice", "set up", "deleted", "diverted"} {
			s.must(h.Thread(name).Resume(s.ctx, fork))
		}
		s.run(h.Thread("source"), "hello #3")
		h = s.move(h)
		s.remembers(h.Thread("early"), "#1 #2 #3") // no copy hides the source itself
		s.must(h.Thread("set up").UpdateSettings(s.ctx, func(s *host.Settings) { s.Title = "A fork" }))
		s.must(h.Thread("set up").SetModel(s.ctx, "sonnet"))
		s.must(h.Thread("source").Delete(s.ctx))
		s.must(h.Thread("told twice").Resume(s.ctx, fork))
		s.must(h.Thread("deleted").Delete(s.ctx))
		s.must(h.Thread("diverted").Resume(s.ctx, bridge.Resume{SessionID: "another", Fork: true}))
		s.expectCopies(3)
		for _, name := range []string{"late", "told twice", "set up"} {
			h = s.move(h)
			s.remembers(h.Thread(name), "#1 #2")
		}
		s.expectCopies(0)
	})
}

func TestAForkWhoseSourceCannotBeCopiedIsRefused(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.hostAt(t.TempDir())
		s.run(h.Thread("source"), "hello #1")
		s.fault(h, scratch.ConversationsFail)
		if err := h.Thread("fork").Resume(s.ctx, s.forkOf(h, "source")); !errors.Is(err, scratch.ErrFault) {
			t.Errorf("Resume returns %v", err)
		}
	})
}

func TestADeleteWhileAForkStartsTakesNothingFromIt(t *testing.T) {
	for _, doomed := range []string{"source", "sibling"} {
		for _, gap := range []time.Duration{0, 100 * time.Millisecond} {
			t.Run(fmt.Sprint(doomed, gap), func(t *testing.T) {
				onFakeClock(t, func(t *testing.T, s *site) {
					machine := t.TempDir()
					h := s.hostAt(machine)
					s.run(h.Thread("source"), "hello #1")
					pass(10 * time.Second) // a Delete on a younger host waits for a former CLI
					s.must(h.Thread("fork").Resume(s.ctx, s.forkOf(h, "source")))
					if doomed == "sibling" {
						s.must(h.Thread("sibling").Resume(s.ctx, s.forkOf(h, "source")))
						s.must(h.Thread("source").Delete(s.ctx))
						s.run(h.Thread("sibling"), "hello")
					}
					s.fakes.Script = func(cli *fakecli.CLI) {
						time.Sleep(time.Second)
						remembering(machine)(cli)
					}
					s.send(h.Thread("fork"), "hello #2")
					time.Sleep(gap)
					s.must(h.Thread(doomed).Delete(s.ctx))
					pass(time.Minute)
					s.remembers(h.Thread("fork"), "#1 #2")
				})
			})
		}
	}
}

func TestAForkOfADeletedThreadPassesOverAnOlderOneWithThatSession(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.hostAt(t.TempDir())
		s.run(h.Thread("older"), "hello #1")
		h = s.move(h)
		s.must(h.Thread("source").Resume(s.ctx, bridge.Resume{SessionID: s.forkOf(h, "older").SessionID}))
		s.run(h.Thread("source"), "hello #2")
		s.must(h.Thread("fork").Resume(s.ctx, s.forkOf(h, "source")))
		s.must(h.Thread("source").Delete(s.ctx))
		s.remembers(s.move(h).Thread("fork"), "#1 #2")
	})
}

// beginFork leaves a fork of a deleted thread in its first turn, as the session "f", with nothing mirrored.
func (s *site) beginFork(h *host.Host) (prompt string) {
	s.run(h.Thread("source"), "hello #1")
	s.must(h.Thread("fork").Resume(s.ctx, s.forkOf(h, "source")))
	s.must(h.Thread("source").Delete(s.ctx))
	s.fakes.Script = nil
	prompt = s.send(h.Thread("fork"), "hello #2")
	pass(0)
	s.fakes.Latest().Print(fakecli.Lifecycle(prompt, "started"), fakecli.With(fakecli.InitOf("f"), `"claude_code_version":"2.1.358"`), fakecli.Say("So"))
	pass(soon)
	return prompt
}

func TestAForkThatIsCutBeforeItsMirrorIsMadeAgain(t *testing.T) {
	eachEnd(t, func(t *testing.T, s *site, end func(*host.Host)) {
		h := s.hostAt(t.TempDir())
		s.beginFork(h)
		end(h)
		h = s.hostAt(t.TempDir())
		pass(time.Minute)
		s.remembers(h.Thread("fork"), "#1 #2")
	})
}

func TestAForkThatOnlyItsFileHasIsTakenIn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		h := s.hostAt(machine)
		prompt := s.beginFork(h)
		s.kill(h)
		s.must(appendTo(sessionFile(machine, "f"), fmt.Sprintf(`{"type":"user","uuid":%q,"text":"#1 #2 #saved"}`+"\n", prompt)))
		h = s.hostAt(machine)
		pass(time.Minute)
		s.remembers(h.Thread("fork"), "#1 #2 #saved")
		s.expectCopies(0)
	})
}

// The fake CLI's fork inherits only the marks, as one from a checkpoint lacks what came later.
func TestDeleteLeavesAForkOnlyWhatItNames(t *testing.T) {
	for _, deletesFirst := range []bool{true, false} {
		t.Run(fmt.Sprint("before it is made: ", deletesFirst), func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, s *site) {
				machine := t.TempDir()
				h := s.hostAt(machine)
				s.run(h.Thread("source"), "hello #output SECRET")
				fork := s.forkOf(h, "source")
				folder := filepath.Join(machine, "projects", "-work", fork.SessionID)
				s.must(errors.Join(
					appendTo(filepath.Join(folder, "tool-results", "#output"), "NAMED"), appendTo(filepath.Join(machine, "plans", "red-fox.md"), "PLAN"),
					appendTo(filepath.Join(folder, "tool-results", "#later"), "SECRET"), appendTo(filepath.Join(folder, "subagents", "a.txt"), "SECRET"),
					appendTo(sessionFile(machine, fork.SessionID), `{"type":"user","uuid":"u","slug":"red-fox"}`+"\n"),
				))
				s.must(h.Thread("fork").Resume(s.ctx, fork))
				if !deletesFirst {
					s.run(h.Thread("fork"), "hello")
				}
				s.must(h.Thread("source").Delete(s.ctx))
				s.run(h.Thread("fork"), "hello")
				pass(0) // the files go just after the turn is published
				s.expectFilesWith("SECRET", machine, 0)
				s.expectFilesWith("PLAN", machine, 1)

				s.must(h.Thread("its fork").Resume(s.ctx, s.forkOf(h, "fork")))
				s.run(h.Thread("its fork"), "hello")
				s.must(h.Thread("fork").Delete(s.ctx))
				s.expectFilesWith("NAMED", machine, 1)
				s.must(h.Thread("its fork").Delete(s.ctx))
				s.expectFilesWith("NAMED", machine, 0)
				s.expectFilesWith("PLAN", machine, 0)
			})
		})
	}
}

func TestAForkOfAThreadFromBeforeTheMirror(t *testing.T) {
	for _, kind := range []string{"a new thread", "one that has run", "one that never runs"} {
		t.Run(kind, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, s *site) {
				machine := t.TempDir()
				h := s.hostAt(machine)
				s.run(h.Thread("source"), "hello #1 SECRET")
				s.must(h.Close())
				s.exec(`DELETE FROM claudeturns_conversations`)
				s.exec(`DELETE FROM claudeturns_settings`)
				if h = s.hostAt(machine); kind == "one that has run" {
					s.run(h.Thread("fork"), "hello")
				}
				s.must(h.Thread("fork").Resume(s.ctx, s.forkOf(h, "source")))
				s.must(h.Thread("source").Delete(s.ctx))
				if kind != "one that never runs" {
					s.remembers(h.Thread("fork"), "#1")
				}
				s.must(h.Thread("fork").Delete(s.ctx))
				s.expectFilesWith("SECRET", machine, 0)
			})
		})
	}
}

func TestDeletingAForkLeavesASessionOfNoThread(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		s.must(appendTo(sessionFile(machine, "typed"), `{"type":"user","uuid":"u","text":"#1 KEPT"}`+"\n"))
		fork := s.hostAt(machine).Thread("fork")
		s.must(fork.Resume(s.ctx, bridge.Resume{SessionID: "typed", Fork: true}))
		s.remembers(fork, "#1")
		s.must(fork.Delete(s.ctx))
		s.expectFilesWith("KEPT", machine, 1)
	})
}

func TestDeletingAForkLeavesTheConversationThatItCameFrom(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		h := s.hostAt(machine)
		s.run(h.Thread("old"), "hello KEPT")
		namesPlan := `{"type":"user","uuid":"u","slug":"red-fox"}` + "\n"
		s.must(errors.Join(
			appendTo(filepath.Join(machine, "plans", "red-fox.md"), "KEPT"),
			appendTo(sessionFile(machine, s.status(h.Thread("old")).State.SessionID), namesPlan), appendTo(sessionFile(machine, "s1"), namesPlan),
		))
		s.fakes.Script = script{}.run // which has the session s1, as a fork has its own
		s.must(h.Thread("fork").Resume(s.ctx, s.forkOf(h, "old")))
		s.run(h.Thread("fork"), "hello")
		if s.must(h.Thread("fork").Delete(s.ctx)); len(s.filesWith("KEPT", machine)) != 2 {
			t.Error("the other thread's file or plan is gone")
		}
	})
}

func TestDeleteLeavesNoWordsAfterAFork(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		root := t.TempDir()
		configDir := func(name string) string { return filepath.Join(root, name) } // a sandbox for each thread
		h := s.host(host.Options{ConfigDir: configDir, Configure: func(_ context.Context, name string) (bridge.Options, error) {
			run := remembering(configDir(name))
			if name == "fork" {
				run = script{}.run // it reports the new session s1
			}
			return bridge.Options{Transport: &fakecli.Transport{T: t, Script: run}}, nil
		}})
		s.run(h.Thread("parent"), "hello SECRET")
		s.must(h.Thread("fork").Resume(s.ctx, s.forkOf(h, "parent")))
		s.run(h.Thread("fork"), "hello")
		s.must(h.Thread("fork").Delete(s.ctx))
		s.must(h.Thread("parent").Delete(s.ctx))
		if left := s.filesWith("SECRET", root); len(left) > 0 {
			t.Errorf("both are deleted, and the words are in %q", left)
		}
	})
}
