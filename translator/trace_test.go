package translator_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// Each trace in docs/rules.md and docs/guesses.md is run. A row is a step and then, after two spaces or
// more, the events that it gives. The page explains the steps.
func TestTheTracesInTheDocsAreTrue(t *testing.T) {
	rules, err := os.ReadFile("../docs/rules.md")
	guesses, guessesErr := os.ReadFile("../docs/guesses.md")
	if err := errors.Join(err, guessesErr); err != nil {
		t.Fatal(err)
	}
	traces := regexp.MustCompile("(?s)```trace\n(.*?)```").FindAllStringSubmatch(string(rules)+string(guesses), -1)
	if len(traces) < 15 {
		t.Fatalf("the page has only %d traces", len(traces))
	}
	for n, trace := range traces {
		th := start(t)
		for row := range strings.Lines(trace[1]) {
			step, want, _ := strings.Cut(strings.TrimSpace(row), "  ")
			var shown []string
			for event := range strings.SplitSeq(briefs(th.do(spelledOut(t, step))), "; ") {
				if event != "usage" && !strings.HasPrefix(event, "accepted ") {
					shown = append(shown, event)
				}
			}
			if got := strings.Join(shown, "; "); got != strings.TrimSpace(want) {
				t.Errorf("trace %d, %q:\n got: %s\nwant: %s", n+1, step, got, strings.TrimSpace(want))
			}
		}
	}
}

// spelledOut turns a step of a trace into a step of a script.
func spelledOut(t *testing.T, step string) string {
	t.Helper()
	fixed := map[string]string{
		"init": initLine, "result": okResult, "result, failed": badResult, "result of a wake": wakeOK,
		"result, no model call": noModelCall, "result, aborted": aborted,
		"result, too long": with(okResult, `"is_error":true,"terminal_reason":"blocking_limit"`),
		"API error":        synthetic("rate_limit", limitText), "too long": synthetic("invalid_request", "Prompt is too long"),
		"call": calls("c", "Bash"), "tool result": returns("c"), "task starts": background("k", "c"),
		"task ends": becomes("completed"), "report": task("notification", "k"),
		"compacting": compacting, "compaction refused": compactionFails(limitText), "compaction aborted": compactionFails(abortText),
		"skill starts": skillTask, "skill stopped": skillEnds("stopped"), "skill calls": under("forked-command-survey", calls("c", "Bash")),
		"interrupt mark": marker, "cancelled: true": cancelConfirmed, "No response requested.": noResponse,
		"stopped by a hook": stoppedByHook, "> interrupt": "interrupt", "bridge error": "bridge", "exit": "exit",
		"init, puts back": initPutsBack, "result, erased": erasedResult, "prompt hook": promptHook("h", "News."),
	}
	if line, ok := fixed[step]; ok {
		return line
	}
	switch verb, rest, _ := strings.Cut(step, " "); {
	case strings.HasPrefix(step, "> cancel "):
		return cancels(strings.TrimPrefix(rest, "cancel "))
	case verb == ">" && strings.HasSuffix(rest, ", now"):
		return sends(strings.TrimSuffix(rest, ", now"), "Go.", `"priority":"now"`)
	case verb == ">":
		id, text, _ := strings.Cut(rest, " ")
		return sends(id, text)
	case verb == "init":
		return initOf(rest)
	case verb == "queued" || verb == "started" || verb == "cancelled":
		return life(rest, verb)
	case verb == "echo":
		return echo(rest)
	case verb == "says":
		return says(rest)
	case verb == "prints":
		return synthetic("", rest)
	case verb == "result" && strings.HasPrefix(rest, "says "):
		return with(okResult, fmt.Sprintf(`"result":%q`, strings.TrimPrefix(rest, "says ")))
	}
	t.Fatalf("unknown step %q", step)
	return ""
}
