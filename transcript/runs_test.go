package transcript_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

const hasAgent = `{"type":"system","subtype":"task_started","task_id":"k","task_type":"local_agent"}`

func starts(version, session string) string {
	return with(initLine, fmt.Sprintf(`"claude_code_version":%q,"session_id":%q`, version, session))
}

// costs is the result of a cycle of 10 tokens, with running totals of a cent for each.
func costs(total int) string {
	return with(okResult, fmt.Sprintf(`"num_turns":1,"total_cost_usd":%.2f,"usage":{"input_tokens":10},"modelUsage":{"m":{"inputTokens":%d}}`, float64(total)/100, total))
}

func plain(t *testing.T, lines []string) []turns.Event {
	t.Helper()
	return checked(t, folder(each(lines, "", "\n"), nil))
}

func TestRunsInOneLogCostTheirSum(t *testing.T) {
	recent, old := starts("2.1.358", "a"), starts("2.1.238", "a")
	for name, c := range map[string]scenario{
		"one run":                    {rows(recent, answer, costs(10), recent, answer, costs(20)), "20/0 $0.2"},
		"one old run":                {rows(old, answer, costs(10), old, answer, costs(20)), "20/0 $0.2"},
		"two sessions":               {rows(recent, answer, costs(10), starts("2.1.358", "b"), answer, costs(10)), "20/0 $0.2"},
		"resumed with an empty wake": {rows(old, answer, costs(10), old, with(wakeResult, `"num_turns":0`), old, answer, costs(10)), "20/0 $0.2"},
		"resumed with a /compact":    {rows(old, answer, costs(10), compacting, old, costs(10)), "20/0 $0.2"},
		"killed with an agent running": {
			rows(recent, hasAgent, answer, with(notified, `"reason":"unfinished_at_resume"`), recent, answer, costs(10)), "10/0 $0.1 partial",
		},
		"an old CLI, resumed": {rows(old, answer, costs(10), old, answer, costs(10)), "20/0 $0.2"},
	} {
		if got := spent(plain(t, c.rows)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestPlainOutputInventsNoInput(t *testing.T) {
	const (
		calls    = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash"}]}}`
		returned = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c"}]}}`
		queued   = `{"type":"command_lifecycle","command_uuid":"a","state":"queued"}`
		started  = `{"type":"command_lifecycle","command_uuid":"a","state":"started"}`
		echo     = `{"type":"user","isReplay":true,"uuid":"u","message":{"content":"Also."}}`
	)
	cli := starts("2.1.190", "a")
	for name, c := range map[string]scenario{
		"a hook's wake":        {rows(cli, badResult, cli, answer, wakeResult), "[input-1] failed"},
		"a wake that's killed": {rows(cli, badResult, notified, cli, calls), "[input-1] failed"},
		"a held-back result is its own turn's": {
			rows(cli, hasAgent, answer, cli, answer, notified, cli, answer, okResult, okResult, wakeResult),
			"[input-1] completed [input-2] completed [] completed",
		},
		"a wake before a prompt": {
			rows(cli, hasAgent, answer, cli, answer, notified, cli, answer, okResult, wakeResult, okResult),
			"[input-1] completed [] completed [input-2] completed",
		},
		"a report that was heard wakes nothing": {rows(cli, calls, notified, returned, answer, badResult, cli, answer), "[input-1] failed [input-2] failed"},
		"a host that gives ids sent no other":   {rows(queued, started, cli, badResult, cli, answer), "[a] failed"},
		"a wake before the first prompt": {
			rows(queued, cli, with(wakeResult, `"num_turns":0`), started, cli, answer, okResult), "[a] completed",
		},
		"an agent can hold a result back": {
			rows(cli, hasAgent, calls, returned, notified, cli, answer, okResult, wakeResult), "[input-1] completed [] completed",
		},
		"a kill, and a new run": {rows(cli, calls, cli, answer, okResult), "[input-1] failed [input-2] completed"},
		"an echo is an input":   {rows(cli, answer, echo, answer, okResult), "[input-1 u] completed"},
	} {
		if got := story(plain(t, c.rows)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAConsumerCanStopAnywhere(t *testing.T) {
	file := chained(userRow("k0", "Look.", ofAgent), textRow("k1", "One.", ofAgent), textRow("k2", "Two.", ofAgent))
	for _, source := range []transcript.Source{
		folder(chained(ask, callRow("c", "Look."), back, reply), map[string]string{"s/subagents/agent-k.jsonl": file}),
		folder(strings.Join(stdout(t), "\n"), nil),
	} {
		for stopAt := range checked(t, source) {
			seen := 0
			for _, err := range source.Events() { // it panics if it is called again after a break
				if seen++; seen > stopAt || err != nil {
					break
				}
			}
			if seen != stopAt+1 {
				t.Errorf("%d events, want %d", seen, stopAt+1)
			}
		}
	}
}

func TestTheCostOfAResumedSessionLacksItsHistory(t *testing.T) {
	tr := translator.New(translator.Options{})
	player := record.NewPlayer(tr)
	for r, err := range transcript.Reader(strings.NewReader(chained(ask, reply))).Records() {
		if player.Apply(r); err != nil {
			t.Fatal(err)
		}
	}
	tr.Received([]byte(starts("2.1.238", "s")))
	if got := spent(tr.Received([]byte(costs(10)))); got != "20/1 $0.1 partial" {
		t.Errorf("got %s", got)
	}
}
