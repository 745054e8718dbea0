//go:build unix

package bridge_test

import (
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func bugsSchema(kind string) []byte {
	return []byte(`{"type":"object","properties":{"bugs":{"type":"` + kind + `"}}}`)
}

func TestLiveASchemaIsFilledOrTheTurnFails(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		box.api.script = inTurn(says("Three."))
		for name, c := range map[string]struct {
			opts bridge.Options
			want turns.Category
		}{
			"invalid":      {bridge.Options{Schema: bugsSchema("integr")}, turns.CategoryBridge},
			"unfilled":     {bridge.Options{Schema: bugsSchema("integer")}, turns.CategorySchema},
			"in_arguments": {bridge.Options{Args: []string{"--json-schema", string(bugsSchema("integer"))}}, turns.CategorySchema},
		} {
			done := box.open(t, "schema_"+name, c.opts).turn("Count.")
			if done.Error == nil || done.Error.Category != c.want || !strings.Contains(done.Error.Message, "schema") {
				t.Errorf("%s: it ended as %s with %+v", name, done.Status, done.Error)
			}
		}
	})
}

func TestLiveASchemaCanBeFilledAfterAnAgentsReport(t *testing.T) {
	released := make(chan struct{})
	beforeReport := inTurn(startsAgent(), says("I will wait."))
	l := openLive(t, "schema_after_agent", bridge.Options{Schema: bugsSchema("integer")}, func(r apiRequest) apiReply {
		switch {
		case r.fromSubagent():
			return apiReply{text: agentReport, after: released}
		case r.mentions(agentReport):
			return uses("StructuredOutput", `{"bugs":3}`)
		}
		return beforeReport(r)
	})
	first := l.turn("Count.")
	close(released)
	if wake := await[*turns.TurnCompleted](l.run); first.Status != turns.StatusCompleted || string(wake.StructuredOutput) != `{"bugs":3}` {
		t.Errorf("the turns ended as %+v and %+v", first, wake)
	}
}

func TestLiveAResumeHasTheSystemPromptOfNow(t *testing.T) {
	box := newSandbox(t, inTurn(says("Noted.")))
	first := box.open(t, "system_prompt", bridge.Options{AppendSystemPrompt: "OLD-RULES"})
	first.turn("One.")
	first.must(first.Close())
	resume := bridge.Resume{SessionID: first.State().SessionID}
	for _, c := range []struct {
		opts bridge.Options
		want string
	}{
		{bridge.Options{Resume: resume, AppendSystemPrompt: "NEW-RULES"}, "NEW-RULES"},
		{bridge.Options{Args: []string{"--continue", "--append-system-prompt", "FLAG-RULES"}}, "FLAG-RULES"},
		{bridge.Options{Resume: resume}, ""},
	} {
		l := box.open(t, "system_prompt_resumed", c.opts)
		l.turn("Again.")
		l.must(l.Close())
		l.remembers(map[string]bool{"One.": true})
		if system := string(l.api.last().System); !strings.Contains(system, c.want) || strings.Contains(system, "OLD-RULES") {
			t.Errorf("the system prompt lacks %q, or has the old rules", c.want)
		}
	}
}
