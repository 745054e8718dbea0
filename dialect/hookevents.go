package dialect

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/internal/version"
)

// This file has the events that the CLI calls hooks for. It takes any other name in silence.

// PermissionEvent is the event whose hooks the CLI calls while it asks the host for a permission.
const PermissionEvent = "PermissionRequest"

const (
	beforeTool         = "PreToolUse"
	beforeSkillCommand = "PreSkillShellCommand"
	onPrompt           = "UserPromptSubmit"
	onSlashCommand     = "UserPromptExpansion"
)

// hookEvents maps each event to the last version of the CLI that is known to lack it, if one is.
// For the guards that is exact. The other events were looked for in only a few versions.
var hookEvents = map[string]version.Number{
	beforeTool: {}, PermissionEvent: {}, onPrompt: {},
	onSlashCommand: {2, 1, 114}, beforeSkillCommand: {2, 1, 331},

	"PostToolUse": {}, "PostToolUseFailure": {}, "Notification": {}, "SessionStart": {}, "SessionEnd": {},
	"Stop": {}, "SubagentStart": {}, "SubagentStop": {}, "PreCompact": {},

	"PostToolBatch": {2, 0, 77}, "StopFailure": {2, 0, 77}, "PostCompact": {2, 0, 77}, "PermissionDenied": {2, 0, 77},
	"Setup": {2, 0, 77}, "TeammateIdle": {2, 0, 77}, "TaskCreated": {2, 0, 77}, "TaskCompleted": {2, 0, 77},
	"Elicitation": {2, 0, 77}, "ElicitationResult": {2, 0, 77}, "ConfigChange": {2, 0, 77}, "InstructionsLoaded": {2, 0, 77},
	"WorktreeCreate": {2, 0, 77}, "WorktreeRemove": {2, 0, 77}, "CwdChanged": {2, 0, 77}, "FileChanged": {2, 0, 77},

	"MessageDisplay": {2, 1, 150}, "DirectoryAdded": {2, 1, 190},
	"PreModelSwitch": {2, 1, 238}, "PostModelSwitch": {2, 1, 238}, "Interrupt": {2, 1, 330},
}

// guards reports whether an event comes before a tool, a permission or a prompt. On any other event a
// denial protects nothing, and on some, such as "Stop", it makes the model go on.
func guards(event string) bool {
	return event == beforeTool || event == beforeSkillCommand || event == PermissionEvent || isAboutPrompt(event)
}

func isAboutPrompt(event string) bool { return event == onPrompt || event == onSlashCommand }

// HookTimeout returns how long the CLI waits for a hook on an event, unless it is told otherwise.
func HookTimeout(event string) time.Duration {
	if event == onPrompt {
		return 30 * time.Second
	}
	return 10 * time.Minute
}

// check finds a hook that the CLI would never call.
func (h HookMatcher) check() error {
	if h.Event == "" || h.Callback == "" || h.Timeout < 0 {
		return fmt.Errorf("the hook %q needs a name and an event, and a timeout that is not negative", h.Callback)
	}
	if _, known := hookEvents[h.Event]; !known {
		return fmt.Errorf("the CLI would never call a hook for %q: the events are %s", h.Event, strings.Join(slices.Sorted(maps.Keys(hookEvents)), ", "))
	}
	if err := checkMatcher(h.Matcher); err != nil && guards(h.Event) && !isAboutPrompt(h.Event) {
		return fmt.Errorf("the CLI would never call the hook for %s: its matcher %q %w", h.Event, h.Matcher, err)
	}
	return nil
}

// lacksHookEvent is false for a version that is not known.
func lacksHookEvent(v version.Number, event string) bool {
	return v != version.Number{} && hookEvents[event].Reaches(v)
}
