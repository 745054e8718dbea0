package bridge_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

func TestAnErasedPromptGoesOnceWithTheNextPrompt(t *testing.T) {
	onHoldingStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.afterATurn(newInit)
		s.erase(p, dialect.Input{Text: "Erased.", Files: picture()})
		s.send("/usage")
		s.expectTimes(p.Expect("/usage"), "Erased.", 0)
		s.submit(dialect.Input{Text: "A fact.", ContextOnly: true})
		s.expectTimes(p.Expect("A fact."), "Erased.", 0)

		withdrawn := s.send("Withdrawn.")
		p.Print(fakecli.Lifecycle(p.Expect("Erased.", `"data":"cG5n"`, "Withdrawn.").ID, "cancelled"))
		s.send("Next.")
		p.Expect(`{"type":"text","text":"Erased."},{"type":"text","text":"` + dialect.EarlierMark + `"},{"type":"text","text":"Next."}]`)
		s.send("Last.")
		p.Expect(`"content":"Last."`)
		for await[*turns.InputAccepted](s.run).Input != withdrawn {
			continue
		}
		if accepted := await[*turns.InputAccepted](s.run); accepted.Text != "Next." || accepted.Attachments != nil {
			t.Errorf("its event is %+v", accepted)
		}
	})
}

func TestTheRetryOfAnErasedPromptIsThatPrompt(t *testing.T) {
	onHoldingStage(t, bridge.Options{Retry: new(retry.Planner)}, func(_ *testing.T, s stage) {
		p := s.afterATurn(newInit)
		s.erase(p, dialect.Input{Text: "One."})
		s.erase(p, dialect.Input{Text: "Two.", Files: picture()})
		s.retryNow()
		again := p.Expect()
		for _, text := range []string{"One.", "Two.", "cG5n"} {
			s.expectTimes(again, text, 1)
		}
	})
}

func TestWhatForgetsAnErasedPrompt(t *testing.T) {
	for name, then := range map[string]func(stage, *fakecli.CLI){
		"a /clear that waits": func(s stage, p *fakecli.CLI) { s.send("/clear"); p.Expect() },
		"a /clear": func(s stage, p *fakecli.CLI) {
			s.starts(p, dialect.Input{Text: "/clear"})
			p.Print(`{"type":"conversation_reset"}`, newInit, fakecli.With(fakecli.Done, `"num_turns":0`))
		},
		"a guard, and then a kill": func(s stage, p *fakecli.CLI) {
			s.starts(p, dialect.Input{Text: "Blocked."})
			p.Print(newInit, fakecli.With(fakecli.Result("No."), `"num_turns":0,"prompt_ending":{"kind":"blocked_by_hook"}`))
			p.Crash()
		},
	} {
		onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
			p := s.afterATurn(newInit)
			s.erase(p, dialect.Input{Text: "Erased."})
			then(s, p)
			s.send("Next.")
			if p.HasExited() {
				p = s.cli()
			}
			if line := p.Expect("Next."); strings.Contains(line.Raw, dialect.EarlierMark) {
				t.Errorf("after %s it was written %s", name, line.Raw)
			}
		})
	}
}

func TestAClearForLaterForgetsNothingYet(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(_ *testing.T, s stage) {
		p := s.afterATurn(newInit)
		s.erase(p, dialect.Input{Text: "Erased."})
		s.starts(p, dialect.Input{Text: "/usage"})
		s.submit(dialect.Input{Text: "/clear", Priority: dialect.PriorityLater})
		s.send("Next.")
		p.Expect("Erased.", "Next.")
	})
}

func TestTheNewsOfAnErasedWakeOutlivesTheHost(t *testing.T) {
	report := fakecli.With(fakecli.TaskEnded, `"summary":"The summary."`)
	hookCall := fakecli.Request("h", `"subtype":"hook_callback","callback_id":"claudeturns-hold","input":{"hook_event_name":"UserPromptSubmit","prompt":"Task k says hello."}`)
	for want, lines := range map[string][]string{"says hello.": {report, hookCall}, "The summary.": {report}} {
		onHoldingStage(t, bridge.Options{}, func(t *testing.T, s stage) {
			p := s.afterATurn(newInit, fakecli.AgentStarted)
			p.Print(append(lines, newInit, erased)...)
			s.must(s.Close())
			next := reopenStage(t, s.Snapshot())
			next.send("Next.")
			line := next.cli().Expect(want, "Next.")
			s.expectTimes(line, `"type":"text"`, 3)
		})
	}
}

func TestWhatAnExitMayHaveLostGoesWithTheNextPrompt(t *testing.T) {
	report := fakecli.With(fakecli.TaskEnded, `"summary":"Lost."`)
	const prompt, wake, tool = true, false, `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash"}]}}`
	const toolResult = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c"}]}}`
	for name, c := range map[string]struct {
		isPrompt bool
		lines    []string
		wait     time.Duration
		status   int
		want     int
	}{
		"a prompt at its hook":            {prompt, nil, time.Minute, 143, 1},
		"a prompt that has just begun":    {prompt, []string{newInit}, 0, -9, 1},
		"a prompt that has just failed":   {prompt, []string{newInit, fakecli.Overloaded}, 0, -9, 1},
		"SIGTERM saves it":                {prompt, []string{newInit}, 0, 143, 0},
		"so does a launcher's":            {prompt, []string{newInit}, 0, -15, 0},
		"a second saves it":               {prompt, []string{newInit}, time.Second, -9, 0},
		"the model has answered":          {prompt, []string{newInit, fakecli.Say("Hm.")}, 0, -9, 0},
		"a report with no wake yet":       {wake, []string{report}, 0, 143, 1},
		"a report behind a long tool":     {wake, []string{newInit, tool, report}, time.Minute, -9, 1},
		"a report that was folded in":     {wake, []string{newInit, tool, report, toolResult, fakecli.Say("Hm.")}, 0, -9, 0},
		"a wake that has just failed":     {wake, []string{report, newInit, fakecli.Overloaded}, 0, -9, 1},
		"a wake that failed a second ago": {wake, []string{report, newInit, fakecli.Overloaded}, time.Second, -9, 0},
		"a wake that was answered":        {wake, []string{report, newInit, fakecli.Say("Hm.")}, 0, -9, 0},
		"a report on no open task":        {wake, []string{newInit, strings.Replace(report, `"k"`, `"other"`, 1)}, 0, -9, 1},
		"an agent that was stopped":       {wake, []string{strings.Replace(report, "completed", "stopped", 1)}, 0, -9, 0},
		"no wake has come":                {wake, []string{report}, time.Second, -9, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
				p := s.afterATurn(newInit, fakecli.AgentStarted)
				if c.isPrompt {
					s.starts(p, dialect.Input{Text: "Lost."})
				}
				p.Print(c.lines...)
				time.Sleep(c.wait)
				p.Exit(c.status)
				await[*turns.ProcessExited](s.run)
				s.send("Next.")
				s.expectTimes(s.cli().Expect("Next."), "Lost.", c.want)
			})
		})
	}
}

func TestTheRecipeNotesWhatWasMissed(t *testing.T) {
	var missed []dialect.Input
	sent := map[string]dialect.Input{"a": {Text: "Erased.", Earlier: []dialect.Input{{Text: "Carried."}}}, "b": {Text: "Saved."}}
	for _, body := range []turns.Body{
		&turns.Notice{Kind: turns.NoticeErased, Text: "News."}, &turns.Notice{Kind: turns.NoticeInfo, Text: "A remark."},
		&turns.TurnCompleted{Status: turns.StatusInterrupted, Inputs: []string{"a"}, Undelivered: true},
		&turns.TurnCompleted{Status: turns.StatusInterrupted, Inputs: []string{"b"}},
	} {
		missed = noteMissed(missed, turns.Event{Body: body}, sent)
	}
	line, err := dialect.EncodeInput(dialect.Input{Text: "Next.", Earlier: missed})
	const want = `[{"type":"text","text":"News."},{"type":"text","text":"Carried."},{"type":"text","text":"Erased."},{"type":"text","text":"[The above`
	if err != nil || !strings.Contains(string(line), want) {
		t.Errorf("the next prompt is %s (%v)", line, err)
	}
}

// textsOf lists the words of a line that begin with a capital Z.
func textsOf(line fakecli.Line) string {
	return strings.Join(regexp.MustCompile(`Z\w+`).FindAllString(line.Raw, -1), " ")
}

func TestASnapshotHasWhatItsCLIWouldLose(t *testing.T) {
	onHoldingStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		p := s.afterATurn(newInit, fakecli.AgentStarted)
		s.erase(p, dialect.Input{Text: "Zerased."})
		carrier := s.send("Zcarrier.")
		p.Print(fakecli.With(fakecli.TaskEnded, `"summary":"Zreport."`))
		queued := s.Snapshot()
		p.Print(fakecli.Lifecycle(carrier, "started"))
		for want, saved := range map[string]bridge.Snapshot{"Zerased Zreport Znext": queued, "Zerased Zcarrier Zreport Znext": s.Snapshot()} {
			next := reopenStage(t, saved)
			next.send("Znext.")
			if got := textsOf(next.cli().Expect("Znext.")); got != want {
				t.Errorf("the next prompt has %q, want %q", got, want)
			}
		}
		elsewhere := openStage(t, bridge.Options{Saved: queued.Session, Resume: bridge.Resume{SessionID: "other"}})
		elsewhere.send("Znext.")
		other := elsewhere.cli()
		other.Expect("initialize")
		other.Expect(`"content":"Znext."`)
	})
}

func TestWhatBecomesOfWhatAPromptCarries(t *testing.T) {
	blocked := fakecli.With(fakecli.Result("No."), `"num_turns":0,"prompt_ending":{"kind":"blocked_by_hook"}`)
	discarded := fakecli.With(fakecli.Done, `"num_turns":0,"prompt_ending":{"kind":"no_verdict"}`)
	for want, ends := range map[string][]string{
		"Znews Znext": {blocked}, "Znext": {blocked, blocked}, "Znews Zerased Znext": {discarded, discarded},
	} {
		onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
			p := s.afterATurn(newInit, fakecli.AgentStarted)
			p.Print(fakecli.With(fakecli.TaskEnded, `"summary":"Znews."`), newInit, erased)
			s.erase(p, dialect.Input{Text: "Zerased."})
			for _, end := range ends {
				id := s.starts(p, dialect.Input{Text: "Zcarrier."})
				p.Print(newInit, end, fakecli.Lifecycle(id, "completed"))
			}
			s.send("Znext.")
			if got := textsOf(p.Expect()); got != want {
				t.Errorf("the next prompt has %q, want %q", got, want)
			}
		})
	}
}

func TestAPromptThatKillsEachCLIIsGivenUp(t *testing.T) {
	onStage(t, bridge.Options{}, func(t *testing.T, s stage) {
		var line fakecli.Line
		for n := range 6 {
			s.send(fmt.Sprint("Z", n))
			p := s.cli()
			line = p.Expect(fmt.Sprint("Z", n))
			p.Print(newInit)
			p.Crash()
		}
		if got := textsOf(line); got != "Z1 Z2 Z3 Z4 Z5" || !strings.Contains(s.log.String(), "is given up") {
			t.Errorf("the last prompt has %q, and the log: %s", got, &s.log)
		}
	})
}

func TestWhatDoesNotFitWaitsForAShorterPrompt(t *testing.T) {
	opts := bridge.Options{Translator: translator.New(translator.Options{MaxLineBytes: 2000})}
	onStage(t, opts, func(t *testing.T, s stage) {
		p, padding := s.afterATurn(newInit), strings.Repeat(" x", 600)
		s.erase(p, dialect.Input{Text: "Zsmall"})
		s.erase(p, dialect.Input{Text: "Zlarge" + padding})
		for _, c := range [][2]string{{"Zlong" + padding, "Zsmall Zlong"}, {"Zshort", "Zlarge Zshort"}} {
			s.send(c[0])
			if got := textsOf(p.Expect()); got != c[1] {
				t.Errorf("the prompt has %q, want %q", got, c[1])
			}
		}
	})
}

func TestTheSameWordsWithOtherFilesAreCarried(t *testing.T) {
	onStage(t, bridge.Options{}, func(_ *testing.T, s stage) {
		p := s.afterATurn(newInit)
		s.erase(p, dialect.Input{Text: "Look.", Files: picture()})
		s.send("Look.")
		p.Expect("cG5n")
	})
}

func TestTheRetryOfInputsThatNeverArrivedHasThemAll(t *testing.T) {
	onStage(t, bridge.Options{Retry: new(retry.Planner), MaxSilence: time.Minute}, func(t *testing.T, s stage) {
		s.submit(dialect.Input{Text: "Zone", Files: picture()})
		s.send("Ztwo")
		s.cli()
		await[*turns.ProcessExited](s.run)
		s.retryNow()
		if got := textsOf(s.cli().Expect("cG5n")); got != "Zone Ztwo" {
			t.Errorf("the retry has %q", got)
		}
	})
}
