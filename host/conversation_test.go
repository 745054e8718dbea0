package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// hostAt runs CLIs that keep their sessions under a folder.
func (s *site) hostAt(configDir string) *host.Host {
	s.t.Helper()
	s.fakes.Script = remembering(configDir)
	return s.host(host.Options{Name: "a", ConfigDir: func(string) string { return configDir }})
}

// remembers sends a prompt, and checks the marks that the model then has in its conversation.
func (s *site) remembers(t *host.Thread, want string) {
	s.t.Helper()
	s.run(t, "hello")
	items, err := t.Find(s.ctx, turns.Query{Types: []turns.Type{turns.TypeItemCompleted}, Descending: true, Limit: 1})
	if s.must(err); len(items) == 0 {
		s.t.Fatal("the model has not answered")
	}
	if got := strings.TrimSpace(strings.TrimPrefix(items[0].Body.(*turns.ItemCompleted).Item.Text, "heard")); got != want {
		s.t.Errorf("the model has %q, want %q", got, want)
	}
}

func TestAThreadRemembersOnEachMachine(t *testing.T) {
	eachEnd(t, func(t *testing.T, s *site, end func(*host.Host)) {
		here, there := t.TempDir(), t.TempDir()
		for i, machine := range []string{here, there, here} {
			h := s.hostAt(machine)
			s.run(h.Thread("t"), fmt.Sprint("hello #", i))
			end(h)
		}
		s.remembers(s.hostAt(t.TempDir()).Thread("t"), "#0 #1 #2")
	})
}

func TestAPromptThatTheConversationHasIsNotSentAgain(t *testing.T) {
	eachEnd(t, func(t *testing.T, s *site, end func(*host.Host)) {
		first := s.hostAt(t.TempDir())
		s.send(first.Thread("t"), "work 60 #1")
		end(first)
		s.remembers(s.hostAt(t.TempDir()).Thread("t"), "#1")
	})
}

func TestAPromptThatWasAnsweredBeforeItWasMirroredIsNotLost(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.hostAt(t.TempDir())
		s.fakes.Script = nil
		id := s.send(first.Thread("t"), "hello #1")
		s.fakes.Next().Print(fakecli.Lifecycle(id, "started"), fakecli.With(fakecli.InitOf("s"), `"claude_code_version":"2.1.358"`), fakecli.Say("So"))
		pass(soon)
		s.kill(first)
		s.remembers(s.hostAt(t.TempDir()).Thread("t"), "#1")
	})
}

func TestWhatACLISavedAfterItsHostsLastWriteIsTakenIn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		first := s.hostAt(machine)
		s.send(first.Thread("t"), "work 5 #1")
		s.send(first.Thread("t"), "hello #2")
		s.kill(first)
		pass(lease + soon) // in which its CLI answers both
		next := s.hostAt(machine)
		s.wait(next.Thread("t"))
		s.must(next.Close())
		s.remembers(s.hostAt(t.TempDir()).Thread("t"), "#1 #2")
	})
}

func TestAFirstPromptThatOnlyTheFileHasIsNotSentAgain(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		first := s.hostAt(machine)
		s.fakes.Script = nil
		id := s.send(first.Thread("t"), "hello #1")
		s.fakes.Next().Print(fakecli.Lifecycle(id, "started"), fakecli.With(fakecli.InitOf("s"), `"claude_code_version":"2.1.358"`))
		s.kill(first)
		s.must(appendTo(sessionFile(machine, "s"), fmt.Sprintf(`{"parentUuid":null,"type":"user","uuid":%q,"text":"#1"}`+"\n", id)))
		s.remembers(s.hostAt(machine).Thread("t"), "#1")
		s.has("t", "hello cut exit Please hello completed completed")
	})
}

// dieWriting kills a host whose CLI has the first prompt of the thread "t", and adds a second to its file two seconds later.
func (s *site) dieWriting(machine, prompt string) {
	first := s.hostAt(machine)
	s.run(first.Thread("t"), "hello #1")
	file := sessionFile(machine, s.status(first.Thread("t")).State.SessionID)
	s.kill(first)
	time.AfterFunc(2*time.Second, func() { s.must(appendTo(file, `{"uuid":"last","text":"`+prompt+`"}`+"\n")) })
}

func TestWhatADyingCLISavesIsTakenIn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		s.dieWriting(machine, "#2")
		s.remembers(s.hostAt(machine).Thread("t"), "#1 #2")
	})
}

func TestDeleteLeavesNoWordsOfADyingCLI(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		s.dieWriting(machine, "SECRET")
		s.must(s.hostAt(machine).Thread("t").Delete(s.ctx))
		if pass(lease); len(s.filesWith("SECRET", machine)) > 0 {
			t.Errorf("its words are in %q", s.filesWith("SECRET", machine))
		}
	})
}

func TestAThreadFromBeforeTheMirrorTakesItsFileIn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		first := s.hostAt(machine)
		s.run(first.Thread("t"), "hello #1")
		s.must(first.Close())
		s.exec(`DELETE FROM claudeturns_conversations`)
		second := s.hostAt(machine)
		s.run(second.Thread("t"), "hello #2")
		s.must(second.Close())
		s.remembers(s.hostAt(t.TempDir()).Thread("t"), "#1 #2")
	})
}

func TestAThreadThatResumesAnothersConversationKeepsItsOwnCopy(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.hostAt(t.TempDir())
		s.run(first.Thread("old"), "hello #1")
		s.must(first.Close())
		second := s.hostAt(t.TempDir())
		s.must(second.Thread("new").Resume(s.ctx, bridge.Resume{SessionID: s.status(second.Thread("old")).State.SessionID}))
		s.run(second.Thread("new"), "hello #2")
		s.must(errors.Join(second.Thread("old").Delete(s.ctx), second.Close()))
		s.remembers(s.hostAt(t.TempDir()).Thread("new"), "#1 #2")
	})
}

func TestAnOutageAsACLIStartsFailsNoTurn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.hostAt(t.TempDir())
		s.run(first.Thread("t"), "hello #1")
		s.must(first.Close())
		var h *host.Host
		machine := t.TempDir()
		s.fakes.Script = remembering(machine)
		h = s.host(host.Options{ConfigDir: func(string) string {
			s.links[h].Set(scratch.ConversationsFail)
			time.AfterFunc(shortOutage, func() { s.links[h].Set(scratch.Healthy) })
			return machine
		}})
		start := time.Now()
		if s.remembers(h.Thread("t"), "#1"); time.Since(start) < shortOutage {
			t.Error("no read has failed")
		}
	})
}

func TestACLIThatIsTooOldForAMirrorRunsWithout(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{Configure: on(bridge.TransportFunc(func(ctx context.Context, args []string) (*bridge.Process, error) {
			p, err := s.fakes.Start(ctx, args)
			if slices.Contains(args, dialect.MirrorFlag) {
				p.Stderr = io.NopCloser(strings.NewReader("error: unknown option '--session-mirror'\n"))
				s.fakes.Latest().Exit(1)
			}
			return p, err
		}))})
		s.send(h.Thread("t"), "hello")
		s.expect("t", "hello exit completed")
	})
}

func TestTheMirrorIsInNoRecordingUnlessItIsAskedFor(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		s.fakes.Script = remembering(t.TempDir())
		for name, args := range map[string][]string{"plain": nil, "asked": {dialect.MirrorFlag}} {
			var recording bytes.Buffer
			h := s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
				return bridge.Options{Transport: s.fakes, Args: args, Record: &recording}, nil
			}})
			s.run(h.Thread(name), "hello")
			s.must(h.Close())
			if has := strings.Contains(recording.String(), "transcript_mirror"); has != (args != nil) || slices.ContainsFunc(s.events(name), is(turns.TypeDiagnostic)) {
				t.Errorf("%s has the recording\n%s", name, &recording)
			}
		}
	})
}

// filesWith lists those under a folder that hold a word.
func (s *site) filesWith(word, folder string) (files []string) {
	s.must(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); err == nil && !entry.IsDir() && bytes.Contains(data, []byte(word)) {
			files = append(files, path)
		}
		return err
	}))
	return files
}

func TestDeleteLeavesNoWords(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		h := s.hostAt(machine)
		s.run(h.Thread("kept"), "hello KEPT")
		for _, name := range []string{"t", "old"} {
			s.must(h.Thread(name).UpdateSettings(s.ctx, func(s *host.Settings) { s.Title = "SECRET" }))
			s.run(h.Thread(name), "hello SECRET")
		}
		s.send(h.Thread("t"), "work 60 SECRET")
		s.send(h.Thread("t"), "queued SECRET")
		s.must(h.Thread("t").Delete(s.ctx))
		s.must(h.Close())
		s.exec(`DELETE FROM claudeturns_conversations`) // as for a thread of the first schema
		s.exec(`UPDATE claudeturns_settings SET settings = '{}'`)
		s.must(s.hostAt(machine).Thread("old").Delete(s.ctx))
		if left := s.filesWith("SECRET", filepath.Dir(machine)); len(left) > 0 || len(s.filesWith("KEPT", machine)) != 1 {
			t.Errorf("its words are in %q, and the other thread's in %q", left, s.filesWith("KEPT", machine))
		}
	})
}

func TestADeleteThatWasCutShortIsFinished(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.host(host.Options{})
		s.run(first.Thread("t"), "hello")
		s.must(first.Close())
		s.exec(`INSERT INTO claudeturns_deleted (thread, deleted_at) SELECT id, 0 FROM claudeturns_threads`)
		s.exec(`DELETE FROM claudeturns_threads`)
		s.host(host.Options{})
		pass(soon)
		var rows int
		if s.row(`SELECT (SELECT count(*) FROM claudeturns_events) + (SELECT count(*) FROM claudeturns_deleted)`, &rows); rows != 0 {
			t.Errorf("%d rows are left", rows)
		}
	})
}

func TestAThreadGoesOnWithItsOwnCopyOfASharedConversation(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		first := s.hostAt(t.TempDir())
		s.run(first.Thread("old"), "hello #1")
		s.must(first.Close())
		second := s.hostAt(t.TempDir())
		s.must(second.Thread("new").Resume(s.ctx, bridge.Resume{SessionID: s.status(second.Thread("old")).State.SessionID}))
		s.run(second.Thread("new"), "hello #2")
		s.must(second.Close())
		s.remembers(s.hostAt(t.TempDir()).Thread("old"), "#1")
	})
}

func TestDeleteSparesTheFilesOfAThreadWithTheSameSession(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		h := s.hostAt(machine)
		s.run(h.Thread("old"), "hello #1")
		session := s.status(h.Thread("old")).State.SessionID
		backup := filepath.Join(machine, "file-history", session, "a@v1")
		s.must(appendTo(backup, "what RewindFiles needs"))
		s.must(h.Thread("new").Resume(s.ctx, bridge.Resume{SessionID: session}))
		s.run(h.Thread("new"), "hello #2")
		s.must(h.Thread("new").Delete(s.ctx))
		for _, path := range []string{backup, sessionFile(machine, session)} {
			if _, err := os.Stat(path); err != nil {
				t.Errorf("the other thread, whose CLI runs, has lost a file: %v", err)
			}
		}
	})
}

// Its host has stored only the first so many of the lines, and the CLI's file has only the first so many of the prompts.
func TestNoPromptIsDoubledOrLostHoweverFarTheFileIsAhead(t *testing.T) {
	const linesPerTurn, putsBack = 6, `"claude_code_version":"2.1.358","capabilities":["interrupt_requeue_taken_v1"]`
	for stored := range 2 * linesPerTurn {
		for saved := (stored + linesPerTurn - 1) / linesPerTurn; saved <= 3; saved++ {
			t.Run(fmt.Sprint(stored, saved), func(t *testing.T) {
				onFakeClock(t, func(_ *testing.T, s *site) {
					machine := t.TempDir()
					first := s.hostAt(machine)
					s.run(first.Thread("t"), "hello #0")
					session := s.status(first.Thread("t")).State.SessionID
					s.fakes.Latest().Crash()
					s.fakes.Script = func(cli *fakecli.CLI) { cli.Wait() }
					var lines []string
					for i := range 3 {
						id := s.send(first.Thread("t"), fmt.Sprint("hello #", i+1))
						row := fmt.Sprintf(`{"parentUuid":null,"type":"user","uuid":%q,"text":"#%d"}`, id, i+1)
						if pass(0); i < saved {
							s.must(appendTo(sessionFile(machine, session), row+"\n"))
						}
						lines = append(lines, fakecli.Lifecycle(id, "started"), fakecli.With(fakecli.InitOf(session), putsBack),
							fmt.Sprintf(`{"type":"transcript_mirror","filePath":%q,"entries":[%s]}`, sessionFile(machine, session), row),
							fakecli.Say("heard"), fakecli.Result("Done."), fakecli.Lifecycle(id, "completed"))
					}
					for i := 0; stored == 4 && i < 70; i++ { // more than a planner keeps in mind
						s.send(first.Thread("t"), "hello")
					}
					pass(0)
					s.fakes.Latest().Print(lines[:stored]...)
					s.kill(first)
					next := s.hostAt(machine).Thread("t")
					s.wait(next)
					s.remembers(next, "#0 #1 #2 #3")
				})
			})
		}
	}
}

func TestDeleteSparesTheOnlyCopyOfAnOlderThreadsConversation(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		machine := t.TempDir()
		first := s.hostAt(machine)
		s.run(first.Thread("old"), "hello #1")
		s.must(first.Close())
		s.exec(`DELETE FROM claudeturns_conversations`) // as for a thread of the first schema
		s.exec(`DELETE FROM claudeturns_settings`)
		h := s.hostAt(machine)
		session := s.status(h.Thread("old")).State.SessionID
		s.must(h.Thread("new").Resume(s.ctx, bridge.Resume{SessionID: session}))
		s.run(h.Thread("new"), "hello")
		s.must(h.Thread("new").Delete(s.ctx))
		s.remembers(h.Thread("old"), "#1")
	})
}

func TestDeleteSparesASessionThatAnotherThreadHasBeenToldToResume(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *site) {
		h := s.hostAt(t.TempDir())
		s.run(h.Thread("old"), "hello #1")
		s.must(h.Thread("new").Resume(s.ctx, bridge.Resume{SessionID: s.status(h.Thread("old")).State.SessionID}))
		s.must(h.Thread("old").Delete(s.ctx))
		s.remembers(h.Thread("new"), "#1")
	})
}

func TestDeleteOutlastsASlowConfigure(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		h := s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
			time.Sleep(lease + time.Second)
			return bridge.Options{Transport: s.fakes}, nil
		}})
		s.run(h.Thread("t"), "hello")
		s.must(h.Thread("t").Delete(s.ctx))
	})
}

func TestAnEmptyMirrorLineStopsNoThread(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *site) {
		thread := s.host(host.Options{}).Thread("t")
		s.send(thread, "work 5")
		pass(time.Second)
		s.fakes.Latest().Print(`{"type":"transcript_mirror","filePath":"/projects/p/s1.jsonl","entries":[]}`)
		pass(time.Minute)
		s.has("t", "work completed")
	})
}
