package bridge_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func TestARequestOpensOnlyAfterItsHooks(t *testing.T) {
	request := fakecli.Request("r", `"subtype":"can_use_tool","tool_name":"Bash","tool_use_id":"c","input":{"command":"ls"}`)
	calls := func(callback string) string {
		return fakecli.Request(callback, `"subtype":"hook_callback","callback_id":"`+callback+`","tool_use_id":"c",`+
			`"input":{"hook_event_name":"PermissionRequest","tool_name":"Bash"}`)
	}
	guard, last := calls("hook-0"), calls("hook-1")
	for name, c := range map[string]struct {
		lines   []string
		failure error
		// opensAfter is negative for never.
		opensAfter time.Duration
	}{
		"a guard with no opinion":    {[]string{request, guard, last}, nil, time.Minute},
		"a guard that fails":         {[]string{request, guard, last}, errors.New("no policy"), -1},
		"a guard for other tools":    {[]string{request, last}, nil, 0},
		"a guard that is withdrawn":  {[]string{request, guard, last, fakecli.CancelRequest("hook-0")}, nil, 0},
		"a request that is given up": {[]string{request, guard, last, fakecli.CancelRequest("r")}, nil, -1},
		"hooks that come first":      {[]string{guard, last, request}, nil, time.Minute},
		"no call of any hook":        {[]string{request}, nil, 5 * time.Second},
	} {
		slow := func(context.Context, dialect.HookRequest) (dialect.HookAnswer, error) {
			time.Sleep(time.Minute)
			return dialect.HookAnswer{}, c.failure
		}
		onStage(t, bridge.Options{Hooks: []bridge.Hook{{Event: "PermissionRequest", Func: slow}}}, func(t *testing.T, s stage) {
			s.begin().Print(c.lines...)
			opened := time.Duration(-1)
			for waited := time.Duration(0); waited < 2*time.Minute; waited += time.Second {
				if synctest.Wait(); opened < 0 && slices.Contains(s.State().Requests, "r") {
					opened = waited
				}
				time.Sleep(time.Second)
			}
			if opened != c.opensAfter {
				t.Errorf("%s: it opened after %v, want %v", name, opened, c.opensAfter)
			}
		})
	}
}
