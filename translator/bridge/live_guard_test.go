//go:build unix

package bridge_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func alwaysFails(context.Context, dialect.HookRequest) (dialect.HookAnswer, error) {
	return dialect.HookAnswer{}, errors.New("no policy")
}

func TestLiveAFailingHookDeniesOnlyWhatItGuards(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		for name, c := range map[string]struct {
			hook     bridge.Hook
			ran      bool
			requests int
		}{
			"tool":         {bridge.Hook{Event: "PreToolUse", Func: alwaysFails}, false, 2},
			"slow-tool":    {bridge.Hook{Event: "PreToolUse", Func: untilCancelled, Timeout: time.Millisecond}, false, 2},
			"ignored":      {bridge.Hook{Event: "PreToolUse", Func: alwaysFails, IgnoreFailure: true}, true, 2},
			"slow-ignored": {bridge.Hook{Event: "PreToolUse", Func: untilCancelled, Timeout: time.Millisecond, IgnoreFailure: true}, true, 2},
			"prompt":       {bridge.Hook{Event: "UserPromptSubmit", Func: alwaysFails}, false, 0},
			"command":      {bridge.Hook{Event: "UserPromptExpansion", Func: alwaysFails}, false, 0},
			"stop":         {bridge.Hook{Event: "Stop", Func: alwaysFails}, true, 2},
		} {
			before := len(box.api.requests())
			box.api.script = inTurn(runs("touch "+name), says("Done."))
			l := box.open(t, "failing_"+name, bridge.Options{Args: []string{"--allowedTools", "Bash"}, Hooks: []bridge.Hook{c.hook}})
			l.put(".claude/commands/work.md", "Work.")
			l.turn("/work")
			l.must(l.Close())
			if ran, requests := l.file(name) != "missing", len(box.api.requests())-before; ran != c.ran || requests != c.requests {
				t.Errorf("%s: that the tool ran is %t, after %d requests; want %t and %d", name, ran, requests, c.ran, c.requests)
			}
		}
	})
}

func TestLiveAQuickAllowGetsPastNoGuard(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		failsSlowly := func(ctx context.Context, r dialect.HookRequest) (dialect.HookAnswer, error) {
			time.Sleep(200 * time.Millisecond)
			return alwaysFails(ctx, r)
		}
		box.api.script = inTurn(runs("touch made"), box.writes("written", "x"), says("Done."))
		l := box.open(t, "failing_permission", bridge.Options{Hooks: []bridge.Hook{{Event: "PermissionRequest", Matcher: "Bash", Func: failsSlowly}}})
		l.send("Work.")
		l.answer(dialect.Answer{Allow: true})
		await[*turns.TurnCompleted](l.run)
		l.remembers(map[string]bool{"no policy": true})
		if l.finish("turn by input", "allowed", "completed: Done.", "completed", "exit"); l.file("made") != "missing" || l.file("written") != "x" {
			t.Errorf("the guarded file is %q, and the other %q", l.file("made"), l.file("written"))
		}
	})
}

func TestLiveAPromptThatItsHookFailsOnIsAFailure(t *testing.T) {
	l := openLive(t, "failing_prompt_hook", bridge.Options{Hooks: []bridge.Hook{{Event: "UserPromptSubmit", Func: alwaysFails}}}, inTurn(says("Never.")))
	if done := l.turn("Work."); done.Status != turns.StatusFailed || !done.Undelivered {
		t.Errorf("it ended as %+v", done)
	}
}

// The old CLI lacks this event.
func TestLiveAGuardOnASkillsCommand(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, box *sandbox) {
		box.api.script = inTurn(says("Done."))
		l := box.open(t, "skill_guard", bridge.Options{Hooks: []bridge.Hook{{Event: "PreSkillShellCommand", Func: alwaysFails}}})
		l.put(".claude/commands/work.md", "---\nallowed-tools: Bash(touch:*)\n---\n!`touch made`")
		done := l.turn("/work")
		l.must(l.Close())
		said := l.log.String()
		if done.Error != nil {
			said += done.Error.Message
		}
		if l.file("made") != "missing" || !strings.Contains(said, "PreSkillShellCommand") {
			t.Errorf("the file is %q, and it said %q", l.file("made"), said)
		}
	})
}
