package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// unattended is a run with no terminal, on a fake clock. Its CLI prints the next reply for each prompt.
type unattended struct {
	replies [][]string
	retries bool
	timeout time.Duration
}

type outcome struct {
	stdout, stderr, err string
	took                time.Duration
}

func (u unattended) run(t *testing.T, format string) (got outcome) {
	t.Helper()
	synctest.Test(t, func(*testing.T) {
		prompts, count := "", 0
		for _, reply := range u.replies {
			if !slices.Contains(reply, isRetry) {
				prompts += "Go.\n"
			}
		}
		opts := bridge.Options{Transport: &fakecli.Transport{Script: func(c *fakecli.CLI) {
			for line := range c.Lines {
				if line.Kind == fakecli.Prompt {
					c.Write(append([]string{fakecli.Init}, u.replies[count]...)...)
					if count++; slices.Contains(u.replies[count-1], exits) {
						c.Exit(3)
					}
				}
			}
		}}}
		if u.retries {
			opts.Retry = new(retry.Planner)
		}
		var stdout, stderr bytes.Buffer
		began := time.Now()
		err := testApp(strings.NewReader(prompts), &stdout, &stderr).converse(opts, format, opening{timeout: timeoutOf(u.timeout)})
		got = outcome{stdout.String(), stderr.String(), fmt.Sprint(err), time.Since(began)}
	})
	return got
}

const (
	// isRetry marks the reply to a prompt that the run sends by itself. It is noise.
	isRetry = `{"type":"keep_alive"}`
	// exits makes the CLI exit after a reply. It is noise too.
	exits  = `{"type":"keep_alive","exits":true}`
	failed = "exit status 1"
	local  = `{"type":"result","num_turns":0}`
)

func limited(wait time.Duration) string {
	reset := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(wait) // the fake clock starts at midnight
	return fakecli.Failure(fmt.Sprint("Claude AI usage limit reached|", reset.Unix()))
}

func answers(text string) []string { return []string{fakecli.Say(text), fakecli.Done} }

// wakesAfter is a turn that leaves an agent running, and the start of its wake.
func wakesAfter(then ...string) []string {
	return append([]string{fakecli.AgentStarted, fakecli.Say("It has begun."), fakecli.Done, fakecli.TaskEnded, fakecli.Init}, then...)
}

func TestWhatAnUnattendedRunSaysAndReturns(t *testing.T) {
	const (
		blocked   = `{"type":"result","num_turns":0,"result":"Not today.","prompt_ending":{"kind":"blocked_by_hook"}}`
		call      = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash"}]}}`
		printed   = `{"type":"system","subtype":"local_command_output","content":"Cost: 0"}`
		takenBack = `{"type":"system","subtype":"model_fallback","retracted_message_uuids":["m"]}`
	)
	for name, c := range map[string]struct {
		unattended
		stdout, stderr, err string
	}{
		"the last words": {
			unattended{replies: [][]string{{fakecli.Say("Let me see."), call, fakecli.Say("One."), fakecli.Say("Two\x1b."), fakecli.Done}}},
			"One.\n\nTwo\\x1b.\n", "", "<nil>",
		},
		"none that was taken back": {
			unattended{replies: [][]string{{fakecli.With(fakecli.Say("Wrong."), `"uuid":"m"`), takenBack, fakecli.Say("Right."), fakecli.Done}}},
			"Right.\n", "", "<nil>",
		},
		"a structured output": {
			unattended{replies: [][]string{{fakecli.Say("Here."), fakecli.With(fakecli.Done, `"structured_output":{"n":1}`)}}}, `{"n":1}` + "\n", "", "<nil>",
		},
		"each prompt's":     {unattended{replies: [][]string{answers("One."), {printed, local}}}, "One.\nCost: 0\n", "", "<nil>"},
		"the wake's answer": {unattended{replies: [][]string{wakesAfter(answers("Three lines.")...)}}, "Three lines.\n", "", "<nil>"},
		"a wake fails":      {unattended{replies: [][]string{wakesAfter(fakecli.Overloaded)}}, "", "No retry (off): only a run with --retry", failed},
		"and is retried": {
			unattended{retries: true, replies: [][]string{wakesAfter(limited(time.Hour)), {isRetry, fakecli.Say("Three lines."), fakecli.Done}}},
			"Three lines.\n", "Retry at 2000-01-01T01:00:", "<nil>",
		},
		"a later success hides nothing": {unattended{replies: [][]string{{fakecli.Overloaded}, answers("Two."), {local}}}, "Two.\n", "529", failed},
		"a subagent's words":            {unattended{replies: [][]string{{call, fakecli.With(fakecli.Say("Mine."), `"parent_tool_use_id":"c"`), fakecli.Done}}}, "", "", "<nil>"},
		"the CLI exits under an agent":  {unattended{replies: [][]string{{fakecli.AgentStarted, fakecli.Say("It has begun."), fakecli.Done, exits}}}, "", "not done: the process exited: status 3", failed},
		"a hook blocks it":              {unattended{replies: [][]string{{blocked}}}, "", "Not today.", failed},
		"a failure comes late":          {unattended{replies: [][]string{{fakecli.Say("A."), fakecli.Init, fakecli.Say("B."), fakecli.Overloaded}}}, "B.\n", "529", failed},
		"the reset is too far":          {unattended{retries: true, replies: [][]string{{limited(9 * time.Hour)}}}, "", "No retry (reset_too_far)", failed},
	} {
		got := c.run(t, "answer")
		if got.stdout != c.stdout || got.err != c.err || !strings.Contains(got.stderr, c.stderr) || c.stderr == "" && got.stderr != "" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestATimeoutBoundsTheWholeRun(t *testing.T) {
	for want, c := range map[string]struct {
		replies [][]string
		took    time.Duration
	}{
		"the timeout of 10m0s is up": {[][]string{{fakecli.AgentStarted, fakecli.Say("It has begun."), fakecli.Done}}, 10 * time.Minute},
		"usage limit: the API call failed with status 429; no retry": {[][]string{{
			`{"type":"system","subtype":"api_retry","retry_delay_ms":30000,"error_status":429,"usage_limit":{"resets_at":1798200000}}`,
		}}, 0},
		"after the timeout of 10m0s": {[][]string{{limited(time.Hour)}, answers("Never asked.")}, 0},
		"<nil>":                      {[][]string{{limited(time.Minute)}, {isRetry, fakecli.Done}}, time.Minute},
	} {
		got := unattended{replies: c.replies, retries: true, timeout: 10 * time.Minute}.run(t, "answer")
		if got.stdout != "" || !strings.Contains(got.err, want) || got.took.Truncate(time.Minute) != c.took {
			t.Errorf("it ended with %q after %v, want %q after %v", got.err, got.took, want, c.took)
		}
	}
}

func TestATimeoutEndsTheWaitForAPipe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, pipe := io.Pipe()
		defer func() { _ = pipe.Close() }()
		go func() { _, _ = io.WriteString(pipe, "It never ends") }()
		err := testApp(stdin, io.Discard, io.Discard).openWith("Go.", &opening{timeout: timeoutOf(time.Minute)})
		if fmt.Sprint(err) != "the timeout of 1m0s is up" {
			t.Errorf("it gives %v", err)
		}
	})
}
