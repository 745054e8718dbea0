package dialect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

func TestAlwaysGrantsOnlyRulesForTheSession(t *testing.T) {
	writes := func(path, offers string) *turns.RequestOpened {
		return permissionFor("Write", fmt.Sprintf(`{"file_path":%q,"content":"x"}`, path), offers)
	}
	runs := func(command, pattern string) *turns.RequestOpened {
		return permissionFor("Bash", fmt.Sprintf(`{"command":%q}`, command), strings.Replace(offerRule, `"ls"`, `"`+pattern+`"`, 1))
	}
	saying := func(request *turns.RequestOpened, field string) *turns.RequestOpened {
		request.Raw = fmt.Appendf(nil, "{%s,%s", field, request.Raw[1:])
		return request
	}
	ls := func() *turns.RequestOpened {
		return permissionFor("Bash", `{"command":"ls"}`, offerRule+","+offerEdits+","+offerDenial)
	}
	for name, c := range map[string]struct {
		request *turns.RequestOpened
		want    string
	}{
		"a command":               {ls(), "Bash(ls)"},
		"a write":                 {writes("/d/a", offerEdits+","+offerBypass), "Edit(//d/**)"},
		"a write outside":         {writes("/d/a", offerEdits+","+offerFolder), "Edit(//d/a)"},
		"a prefix":                {runs("npm install x", "npm install *"), "Bash(npm install *)"},
		"a prefix before a glob":  {runs("git add *.go", "git add:*"), "Bash(git add:*)"},
		"a glob":                  {runs("rm  *.tmp", "rm *.tmp"), ""},
		"a glob at the end":       {runs("cd a && rm *", "rm *"), ""},
		"a command that reads":    {permissionFor("Bash", `{"command":"cat /d/a"}`, strings.NewReplacer("Bash", "Read", `"ls"`, `"//d/**"`).Replace(offerRule)), "Read(//d/**)"},
		"a write through a link":  {writes("/link/a", offerEdits+","+offerFolder), "Edit(//d/a)Edit(//link/a)"},
		"a write with a rule":     {writes("/d/a", offerEdits+","+offerRule), "Bash(ls)"},
		"a path with dots":        {writes("/d/../e/a", offerEdits), "Edit(//e/**)"},
		"a folder with brackets":  {writes("/d/[id]/a", offerEdits), `Edit(//d/\[id\]/**)`},
		"a folder on Windows":     {writes(`C:\d\a`, offerEdits), "Edit(//c/d/**)"},
		"a folder with a star":    {writes("/d*/a", offerEdits), ""},
		"the root":                {writes("/a", offerEdits), ""},
		"a relative path":         {writes("d/a", offerEdits), ""},
		"a write by an ask rule":  {writes("/d/a", ""), ""},
		"a sensitive file":        {saying(writes("/d/.git/config", offerEdits), `"decision_reason_type":"safetyCheck"`), ""},
		"a read with only a mode": {permissionFor("Read", `{"file_path":"/d/a"}`, offerEdits), ""},
		"not to be offered":       {saying(ls(), `"suppress_always_allow_rule":true`), ""},
		"for a person only":       {saying(ls(), `"requires_user_interaction":true`), ""},
	} {
		got := ""
		for _, grant := range dialect.AlwaysGrants(c.request) {
			if grant.Kind != turns.SuggestAddRules || grant.Behavior != "allow" || grant.Destination != "session" {
				t.Errorf("%s: it grants %+v", name, grant)
			}
			for _, rule := range grant.Rules {
				got += rule.Tool + "(" + rule.Pattern + ")"
			}
		}
		if got != c.want {
			t.Errorf("%s: it grants %q, want %q", name, got, c.want)
		}
	}
}

func TestARequestSaysHowItIsToBeAsked(t *testing.T) {
	decode := func(tool, fields string) turns.RequestOpened {
		line := `{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":"` + tool + `",` + fields + `}}`
		return dialect.Decode([]byte(line), 0).Body.(*dialect.Request).RequestOpened
	}
	if r := decode("Bash", `"decision_reason":"Risky.","requires_user_interaction":true,"default_to_no":true`); r.Warning != "Risky." || !r.OnlyOnce || !r.DefaultNo {
		t.Errorf("got %+v", r)
	}
	for _, tool := range []string{"ExitPlanMode", "AskUserQuestion"} {
		if decode(tool, `"requires_user_interaction":true`).OnlyOnce {
			t.Errorf("%s, which always needs a person, is only once", tool)
		}
	}
	if tool := decode("Monitor", `"input":{"command":"tail -f log"}`).Tool; tool.Command != "tail -f log" {
		t.Errorf("a monitor is %+v", tool)
	}
}
