package acp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/tidwall/gjson"
)

const models = `"models":[{"value":"default","resolvedModel":"big-1"},{"value":"big","resolvedModel":"big-1"},{"value":"small","resolvedModel":"small-1"}]`

func TestAModelIsShownAsTheChoiceThatStandsForIt(t *testing.T) {
	withPuppet(t, Options{}, models, func(c *client, p *puppet) {
		for _, step := range [][2]string{{"small-1", "small"}, {"big-1", "big"}, {"other-1", "other-1"}} {
			c.start("session/prompt", aPrompt)
			p.turn(fakecli.With(initLine, `"model":"`+step[0]+`"`), textLine, doneLine)
			if got := c.untilText("config_option_update").Get("params.update.configOptions.1.currentValue").Str; got != step[1] {
				t.Errorf("%s is shown as %s", step[0], got)
			}
		}
	})
}

func TestTheCLIsOwnChangesReachTheClient(t *testing.T) {
	s := settings{mode: modeAsk, model: "default", modes: []choice{{id: modeAsk}}}
	for _, step := range []struct {
		mode, model string
		wasSet      bool
		want        string
	}{
		{modeAsk, "full-name", false, "0 default default"},
		{"plan", "full-name", false, "2 plan default"},
		{"plan", "the-clients", true, "0 plan default"},
		{"plan", "by-command", false, "1 plan by-command"},
	} {
		s.modelWasSet = step.wasSet
		updates := s.observe(&turns.SessionUpdated{PermissionMode: step.mode, Model: step.model})
		if got := fmt.Sprint(len(updates), " ", s.mode, " ", s.model); got != step.want {
			t.Errorf("%+v gives %s", step, got)
		}
	}
}

func TestChoosingAnAliasHidesNoLaterChange(t *testing.T) {
	withPuppet(t, Options{}, models, func(c *client, p *puppet) {
		turnOn := func(model string) {
			c.start("session/prompt", aPrompt)
			p.turn(fakecli.With(initLine, `"model":"`+model+`"`), textLine, doneLine)
		}
		turnOn("big-1")
		c.answer()
		c.call("session/set_config_option", `"configId":"model","value":"big"`)
		turnOn("small-1")
		mustHave(t, c.untilText("config_option_update").Raw, `"currentValue":"small"`)
		c.answer()
		c.call("session/set_config_option", `"configId":"model","value":"unlisted"`)
		turnOn("unlisted-1")
		if m := c.until(func(m gjson.Result) bool { return m.Get("result").Exists() || strings.Contains(m.Raw, "config_option") }); !m.Get("result").Exists() {
			t.Errorf("the client's own choice was changed: %s", m)
		}
	})
}
