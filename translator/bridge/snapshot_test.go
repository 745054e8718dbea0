package bridge_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// savedFormat1 must open in every later release.
const savedFormat1 = `{"format":1,"calls":[{"subtype":"set_permission_mode","fields":{"mode":"plan"}}],` +
	`"grants":[{"kind":"add_rules","behavior":"deny","rules":[{"tool":"Bash","pattern":"rm:*"}]}],"follows_mode":true,"last_mode":"plan",` +
	`"undelivered":{"ID":"a","Text":"Look.","Files":[{"MediaType":"image/png","Data":"cG5n","Title":""}],"Priority":"","ContextOnly":false,"Verbatim":false}}`

// snapshotAfterASilence has a mode, a rule, and a picture that the CLI never read.
func snapshotAfterASilence(t *testing.T) (saved bridge.Snapshot) {
	t.Helper()
	onStage(t, bridge.Options{Retry: new(retry.Planner), MaxSilence: time.Minute}, func(_ *testing.T, s stage) {
		p := s.begin()
		p.Print(fakecli.Permission("r"))
		answer := ruleAnswer(turns.SuggestAddRules, "deny", "rm:*")
		answer.Mode = "plan"
		s.answer(answer)
		p.Print(fakecli.Mode("plan"), fakecli.Done)
		s.submit(dialect.Input{ID: "a", Text: "Look.", Files: []dialect.File{{MediaType: "image/png", Data: []byte("png")}}})
		await[*turns.ProcessExited](s.run)
		stored, err := json.Marshal(s.Snapshot())
		s.must(err)
		s.must(json.Unmarshal(stored, &saved))
	})
	return saved
}

func TestASnapshotHoldsWhatTheSessionKnows(t *testing.T) {
	saved := snapshotAfterASilence(t)
	const lastPrompt = `"last_prompt":{"input":"a","attempt":"a","stage":"ended","seq":10,"status":"failed",` +
		`"error":{"category":"bridge","message":"the CLI printed nothing for 1m0s"}}`
	if string(saved.Session) != strings.Replace(fakecli.With(savedFormat1, lastPrompt), `"format":1`, `"format":2`, 1) {
		t.Errorf("it holds %s", saved.Session)
	}
	saved.Session = []byte(savedFormat1)
	synctest.Test(t, func(t *testing.T) {
		s := openStage(t, restored(t, saved))
		if why := s.RetryNow(); why != "" {
			t.Fatal(why)
		}
		p := s.cli()
		p.Expect(`"mode":"plan"`)
		p.Expect("Bash(rm:*)")
		p.Expect("Look.", "cG5n")
	})
}

func TestASavedSessionThatCannotBeReadStartsNothing(t *testing.T) {
	saved := snapshotAfterASilence(t)
	for text, want := range map[string]string{`{"format":3}`: "format 3", "{": "JSON"} {
		saved.Session = []byte(text)
		synctest.Test(t, func(t *testing.T) {
			s := openStage(t, restored(t, saved))
			if _, err := s.Send("Go."); err == nil || !strings.Contains(err.Error(), want) || s.RetryNow() != bridge.RetryOff {
				t.Errorf("%s gives %v", text, err)
			}
		})
	}
}

func restored(t *testing.T, saved bridge.Snapshot) bridge.Options {
	t.Helper()
	tr, err := translator.Restore(saved.Translator, translator.Options{})
	planner := new(retry.Planner)
	if err := errors.Join(err, json.Unmarshal(saved.Retry, planner)); err != nil {
		t.Fatal(err)
	}
	return bridge.Options{Translator: tr, Retry: planner, Saved: saved.Session}
}

func TestASnapshotKnowsThatItsConversationIsGone(t *testing.T) {
	var saved bridge.Snapshot
	onStage(t, bridge.Options{Retry: new(retry.Planner)}, func(_ *testing.T, s stage) {
		s.send("Zero.")
		p := s.cli()
		p.Print(fakecli.InitOf("old"), fakecli.Done)
		p.Crash()
		await[*turns.ProcessExited](s.run)
		s.send("One.")
		p = s.cli()
		p.Print(fakecli.NoConversation)
		p.Crash()
		await[*turns.ProcessExited](s.run)
		saved = s.Snapshot()
	})
	for want, resume := range map[string]bridge.Resume{"": {}, "--resume=other": {SessionID: "other"}} {
		opts := restored(t, saved)
		opts.Resume = resume
		synctest.Test(t, func(t *testing.T) {
			s := openStage(t, opts)
			s.send("Two.")
			if args := argsOf(s.cli()); args != want {
				t.Errorf("the arguments are %q, want %q", args, want)
			}
		})
	}
}
