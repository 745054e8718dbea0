package bridge_test

import (
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func recovered(sessionID string) *translator.Translator {
	tr := translator.New(translator.Options{})
	tr.Received([]byte(fakecli.InitOf(sessionID)))
	tr.Exited(nil)
	return tr
}

func TestTheArgumentsOfEachProcess(t *testing.T) {
	const rewind = "--resume=old --resume-session-at=c"
	for name, c := range map[string]struct {
		args, recovered string
		resume          bridge.Resume
		// The first process only prints its id, the second answers, and the third follows.
		first, second, third string
	}{
		"a new thread":     {args: "--model x", first: "--model x", second: "--model x", third: "--model x --resume=new"}, // it may have no file
		"the host's flags": {args: "--resume old --model x -c --session-id=y", first: "--resume old --model x -c --session-id=y", second: "--model x --resume=new"},
		"an option":        {args: "--continue", recovered: "saved", resume: bridge.Resume{SessionID: "old"}, first: "--resume=old", second: "--resume=new"},
		"a fork": {resume: bridge.Resume{SessionID: "old", Fork: true},
			first: "--resume=old --fork-session", second: "--resume=old --fork-session", third: "--resume=new"},
		"a checkpoint": {recovered: "old", resume: bridge.Resume{Checkpoint: "c"}, first: rewind, second: rewind, third: "--resume=new"},
		"a checkpoint in flags": {args: rewind + " --resume-drops-turn t",
			first: rewind + " --resume-drops-turn t", second: rewind + " --resume-drops-turn t", third: "--resume=new"},
		"a checkpoint in flags, on a recovered thread": {args: "--fork-session --resume-session-at=c", recovered: "old",
			first: rewind + " --fork-session", second: rewind + " --fork-session", third: "--resume=new"},
		"the flags that made the recovered fork": {args: rewind + " --fork-session", recovered: "saved", first: "--resume=saved", second: "--resume=new"},
		"nothing is saved":                       {args: "--no-session-persistence", recovered: "saved", first: "--no-session-persistence", second: "--no-session-persistence"},
	} {
		opts := bridge.Options{Args: strings.Fields(c.args), Resume: c.resume}
		if c.recovered != "" {
			opts.Translator = recovered(c.recovered)
		}
		if c.third == "" {
			c.third = c.second
		}
		onStage(t, opts, func(t *testing.T, s stage) {
			for i, want := range []string{c.first, c.second, c.third} {
				s.send("Go.")
				p := s.cli()
				if argsOf(p) != want {
					t.Errorf("%s: process %d has %q, want %q", name, i+1, argsOf(p), want)
				}
				id := "new"
				if i == 0 && c.args == "--model x" { // each process that resumes nothing makes up an id
					id = "never-saved"
				}
				if p.Print(fakecli.InitOf(id)); i > 0 {
					p.Print(fakecli.Say("Hi."))
				}
				p.Crash()
			}
		})
	}
}

func TestAConversationThatIsGoneStartsAfresh(t *testing.T) {
	onStage(t, bridge.Options{Resume: bridge.Resume{SessionID: "old", Checkpoint: "c"}}, func(t *testing.T, s stage) {
		s.send("One.")
		p := s.cli()
		p.Print(fakecli.NoConversation)
		sent := meanwhile(func() error { _, err := s.Send("Two."); return err }) // before the exit that follows
		p.Expect(`"systemPromptSnapshot":false`)
		p.Expect("One.")
		p.ExpectNothing()
		p.Crash()
		s.must(sent())
		if p = s.cli(); argsOf(p) != "" {
			t.Errorf("the arguments are %q", argsOf(p))
		}
		p.Expect("Two.")
	})
}

func TestARewindThatKeepsItsIDHappensOnce(t *testing.T) {
	for _, saved := range []string{fakecli.Say("Hi."), fakecli.Done} {
		onStage(t, bridge.Options{Translator: recovered("old"), Resume: bridge.Resume{Checkpoint: "c"}}, func(t *testing.T, s stage) {
			s.send("Go.")
			p := s.cli()
			p.Print(fakecli.InitOf("old"), saved)
			p.Crash()
			if s.send("Go on."); argsOf(s.cli()) != "--resume=old" {
				t.Error("the second process rewinds too")
			}
		})
	}
}

func TestSettingTheModelBringsNoEarlierConversationBack(t *testing.T) {
	tr := translator.New(translator.Options{})
	tr.Received([]byte(fakecli.InitOf("earlier")))
	onStage(t, bridge.Options{Translator: tr, Resume: bridge.Resume{SessionID: "wanted"}}, func(t *testing.T, s stage) {
		s.checker.AllowGaps = true
		set := meanwhile(func() error { return s.SetModel(t.Context(), "haiku") })
		p := s.cli()
		p.Expect("initialize")
		p.Reply("set_model", `{"model":"claude-haiku-4-5"}`)
		s.must(set())
		if updated := await[*turns.SessionUpdated](s.run); updated.Model != "claude-haiku-4-5" {
			t.Errorf("the event is %+v", updated)
		}
		p.Crash()
		s.send("Go.")
		if args := argsOf(s.cli()); args != "--resume=wanted" {
			t.Errorf("the arguments are %q", args)
		}
	})
}
