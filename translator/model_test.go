package translator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

func TestAConfirmedModelIsReported(t *testing.T) {
	call := func(id, fields string) string {
		return fmt.Sprintf(`send {"type":"control_request","request_id":%q,"request":{%s}}`, id, fields)
	}
	sets := func(id, model string) string { return call(id, fmt.Sprintf(`"subtype":"set_model","model":%q`, model)) }
	replies := func(id, fields string) string {
		return fmt.Sprintf(`{"type":"control_response","response":{"request_id":%q,%s}}`, id, fields)
	}
	confirms := func(id string) string { return replies(id, `"subtype":"success"`) }
	resolves := func(id, model string) string {
		return replies(id, fmt.Sprintf(`"subtype":"success","response":{"model":%q}`, model))
	}
	prints := func(text string) string {
		return fmt.Sprintf(`{"type":"user","isReplay":true,"message":{"content":"<local-command-stdout>Set model to %s</local-command-stdout>"}}`, text)
	}
	initWith := func(model string) string { return with(initLine, fmt.Sprintf(`"model":%q`, model)) }
	refuses := replies("m", `"subtype":"error","error_code":"not_found","model":"other"`)
	oldHaiku := steps(sets("m", "haiku"), prints("haiku (haiku-4[1m])"), confirms("m"))

	// The last step of each script gives the model, or no event if that is "". No earlier one gives any.
	for name, c := range map[string]struct {
		given, when []string
		want        string
	}{
		"the reply resolves an alias":       {nil, steps(sets("m", "haiku"), resolves("m", "haiku-5")), "haiku-5"},
		"the reply resolves the default":    {nil, steps(call("m", `"subtype":"set_model"`), resolves("m", "sonnet-5")), "sonnet-5"},
		"an older CLI prints the name":      {nil, oldHaiku, "haiku-4[1m]"},
		"an older CLI prints the default":   {nil, steps(sets("m", "default"), prints("sonnet-4"), confirms("m")), "sonnet-4"},
		"in drain":                          {steps(badResult), oldHaiku, "haiku-4[1m]"},
		"by a setting":                      {nil, steps(call("m", `"subtype":"apply_flag_settings","settings":{"model":"haiku"}`), prints("`haiku-5`"), confirms("m")), "haiku-5"},
		"no name but the host's":            {nil, steps(sets("m", "claude-5"), confirms("m")), "claude-5"},
		"no name at all":                    {nil, steps(sets("m", "default"), confirms("m"), sets("n", ""), confirms("n"), sets("o", "haiku"), confirms("o")), ""},
		"a refusal":                         {nil, steps(sets("m", "claude-none"), refuses, confirms("m")), ""},
		"the same model":                    {nil, steps(sets("m", "opus"), resolves("m", "opus-5")), ""},
		"the next init":                     {oldHaiku, steps(okResult, initWith("haiku-4[1m]")), ""},
		"repeated in a new process":         {then(oldHaiku, "exit"), then(oldHaiku, initWith("haiku-4[1m]")), ""},
		"an id of the process before":       {steps(sets("m", "claude-5"), "exit"), steps(confirms("m")), ""},
		"another call's reply":              {nil, steps(sets("m", "haiku"), call("n", `"subtype":"get_context_usage"`), resolves("n", "other")), ""},
		"a name printed for no call":        {steps(prints("other")), steps(sets("m", "claude-5"), confirms("m")), "claude-5"},
		"a name printed for the last call":  {then(steps(sets("n", "claude-5")), oldHaiku...), steps(confirms("n")), "claude-5"},
		"a refusal while another one waits": {nil, steps(sets("m", "claude-none"), sets("n", "haiku"), refuses, resolves("n", "haiku-5")), "haiku-5"},
	} {
		th := start(t, then(steps("accept a", initWith("opus-5")), c.given...)...)
		for i, step := range c.when {
			th.restore()
			var got, want []string
			for _, b := range bodies[*turns.SessionUpdated](th.do(step)) {
				got = append(got, b.Model)
			}
			if i == len(c.when)-1 && c.want != "" {
				want = []string{c.want}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: step %d gives %q, want %q", name, i, got, want)
			}
		}
	}
}
