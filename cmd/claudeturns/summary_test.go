package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// savedSession writes the rows of a session file. Each answer takes 1,110 tokens.
type savedSession struct {
	id, last string
	rows     []string
	count    int
	at       time.Time
}

func sessionOn(id string, day int) savedSession {
	return savedSession{id: id, at: time.Date(2026, 3, day, 9, 0, 0, 0, time.UTC)}
}

func (s savedSession) row(fields string) savedSession {
	parent := "null"
	if s.last != "" {
		parent = strconv.Quote(s.last)
	}
	s.count, s.at = s.count+1, s.at.Add(time.Second)
	s.last = fmt.Sprintf("%s-0000-4000-8000-%012d", s.id, s.count)
	s.rows = append(s.rows, fmt.Sprintf(`{"parentUuid":%s,"isSidechain":false,%s,"uuid":%q,"timestamp":%q,"userType":"external","cwd":"/srv/app",`+
		`"sessionId":%q,"version":"2.1.358","gitBranch":"main"}`, parent, fields, s.last, s.at.Format(time.RFC3339), s.id))
	return s
}

func (s savedSession) prompt(words string) savedSession {
	return s.row(fmt.Sprintf(`"type":"user","message":{"role":"user","content":%q}`, words))
}

// answer writes a row for each block, with the fields that CLI 2.1.358 gives it.
func (s savedSession) answer(stop string, blocks ...string) savedSession {
	id := fmt.Sprint(s.id, s.count)
	for i, block := range blocks {
		s = s.row(fmt.Sprintf(`"type":"assistant","message":{"id":"msg_%s","type":"message","role":"assistant","model":"m","content":[%s],"stop_reason":%q,`+
			`"stop_sequence":null,"usage":{"input_tokens":100,"cache_creation_input_tokens":0,"cache_read_input_tokens":1000,"output_tokens":10,`+
			`"output_tokens_details":{"thinking_tokens":0},"server_tool_use":{"web_search_requests":0,"web_fetch_requests":0},"service_tier":"standard",`+
			`"cache_creation":{"ephemeral_1h_input_tokens":0,"ephemeral_5m_input_tokens":0},"inference_geo":"","iterations":[],"speed":"standard",`+
			`"fallback_credit":null},"stop_details":null},"apiBlockIndex":%d,"requestId":"req_%[1]s","requestRef":%[5]q,"requestedModel":"m",`+
			`"promptCacheRequested":"5m","effort":"medium","perTurnEffort":"medium","madeBy":"model","entrypoint":"sdk-cli"`, id, block, stop, i, s.last))
	}
	return s
}

const doneBlock = `{"type":"text","text":"Done."}`

func (s savedSession) done() savedSession { return s.answer("end_turn", doneBlock) }

func (s savedSession) limit() savedSession {
	return s.row(`"type":"assistant","isApiErrorMessage":true,"error":"rate_limit","message":{"model":"<synthetic>","content":[{"type":"text","text":"You've hit your limit"}]}`)
}

// spent saves the totals of a number of answers, at a cent each.
func (s savedSession) spent(answers int) savedSession {
	s.rows = append(s.rows, fmt.Sprintf(`{"type":"cost-state","sessionId":%q,"totalCostUSD":0.0%d,"modelUsage":{"m":`+
		`{"inputTokens":%[2]d00,"outputTokens":%[2]d0,"cacheReadInputTokens":%[2]d000}}}`, s.id, answers))
	return s
}

func (s savedSession) fork(id string, day int) savedSession {
	s.rows = slices.Clone(s.rows)
	for i, row := range s.rows {
		s.rows[i] = strings.Replace(row, `"sessionId":"`+s.id, `"sessionId":"`+id, 1)
	}
	s.id, s.at = id, sessionOn(id, day).at
	return s
}

// forkUnderNewUUIDs is the SDK's forkSession, which copies no totals.
func (s savedSession) forkUnderNewUUIDs(id string, day int) savedSession {
	parent := s.id
	s = s.fork(id, day)
	s.rows = slices.DeleteFunc(s.rows, func(row string) bool { return strings.Contains(row, "cost-state") })
	for i, row := range s.rows {
		row = strings.ReplaceAll(row, `"`+parent+"-0000", `"`+id+"-0000")
		s.rows[i] = fmt.Sprintf(`%s,"forkedFrom":{"sessionId":%q}}`, strings.TrimSuffix(row, "}"), parent)
	}
	s.last = id + strings.TrimPrefix(s.last, parent)
	return s
}

func (s savedSession) later() savedSession {
	s.at = s.at.Add(time.Hour)
	return s
}

func (s savedSession) String() string { return strings.Join(s.rows, "\n") + "\n" }

func writeFiles(t testing.TB, files map[string]string) {
	t.Helper()
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSummary(t *testing.T) {
	t.Chdir(t.TempDir())
	first := sessionOn("a", 1).prompt("/init").done().prompt("Mend the 日本語 test.").limit()
	writeFiles(t, map[string]string{
		"p/a.jsonl":                   first.prompt("Again.").done().spent(2).String(),
		"p/a/subagents/agent-x.jsonl": sessionOn("x", 1).prompt("Help.").String(),
		"p/b.jsonl":                   sessionOn("b", 2).prompt("Two\nlines.").done().prompt("More.").limit().String(),
		"q/notes.md":                  "# Notes",
		"q/0.jsonl":                   sessionOn("c", 3).prompt("Last.").done().String(),
	})
	const want = `WHEN              OK  FAILED  INTERRUPTED  TOKENS     COST  SUPPRESSED  LAST FAILURE  PROMPT                 FILE
2026-03-01 09:00   2       1                 2.2k  $0.0200              usage limit   Mend the 日本語 test.  p/a.jsonl
2026-03-02 09:00   1       1                 1.1k                       usage limit   Two (+1 line)          p/b.jsonl
2026-03-03 09:00   1                         1.1k                                     Last.                  q/0.jsonl

3 threads · 6 turns: 4 completed, 2 failed · $0.0200 · 4.4k tokens
failures: 2 usage limit
not in the cost: 2 threads that reported none
`
	if status, got, stderr := execute("", "summary", "p", "q", "p/b.jsonl"); status != 0 || got != want ||
		stderr != "passed over "+filepath.FromSlash("q/notes.md")+": it is no transcript\n" {
		t.Errorf("status %d, %s%s", status, stderr, got)
	}
	for _, c := range []struct {
		args   string
		status int
		has    string
	}{
		{". --failed", 0, "\n2 threads"},
		{". --since 2026-03-02", 0, "\n2 threads"},
		{". --since 2026-03-02 --failed", 0, "\n1 thread"},
		{"p --since 2026-03-01T09:00:06Z", 0, "\n2 threads"},
		{". --since 1h", 0, "0 threads"},
		{". --since 60000d", 0, "\n3 threads"},
		{". --since soon", 2, "want such as"},
		{". --exit-code", 3, "\n3 threads"},
		{"p/a.jsonl --exit-code", 0, "1 failed"},
		{". --exit-code --since 2026-03-03", 0, "\n1 thread"},
		{"p absent", 1, "\n2 threads"},
		{"q/notes.md", 1, "no transcript was found"},
		{"p/a/subagents", 0, "Help."},
		{"q --format json", 0, `"session_id":"c","began":"2026-03-03T09:00:01Z","latest":"2026-03-03T09:00:02Z","prompt":"Last.",` +
			`"turns":1,"completed":1,"failed":0,"interrupted":0,"suppressed":0,"usage":{"input_tokens":100,"output_tokens":10,"cache_read_tokens":1000,` +
			`"cache_write_tokens":0},"cost_usd":null,"drain_cost_usd":0,"partial":false,"last_status":"completed"}`},
	} {
		if status, stdout, stderr := execute("", append([]string{"summary"}, strings.Fields(c.args)...)...); status != c.status || !strings.Contains(stdout+stderr, c.has) {
			t.Errorf("%s: status %d, want %d and %q in:\n%s%s", c.args, status, c.status, c.has, stdout, stderr)
		}
	}
}

func TestSummarySaysWhatDrainCost(t *testing.T) {
	for format, want := range map[string]string{"text": "$0.0012  7 ($0.0008)  usage limit", "json": `"cost_usd":0.0012,"drain_cost_usd":0.0008,`} {
		if _, got, _ := execute("", "summary", lateDrain, "--format", format); !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func TestWhatAForkInheritsCountsOnce(t *testing.T) {
	start := sessionOn("a", 1).prompt("One.").limit().prompt("Two.").done().spent(1)
	parent := start.fork("a", 2).prompt("Three.").done().spent(2)
	child := parent.fork("b", 3).prompt("Four.").done().spent(3)
	rowOf := func(s savedSession, prompt string) int {
		return slices.IndexFunc(s.rows, func(row string) bool { return strings.Contains(row, prompt) })
	}
	without := func(s savedSession, prompt string, rows int) savedSession {
		s.rows = slices.Delete(slices.Clone(s.rows), rowOf(s, prompt), rowOf(s, prompt)+rows)
		return s
	}
	from := func(s savedSession, prompt string) savedSession {
		s.rows = s.rows[rowOf(s, prompt)+1:]
		return s
	}
	retimed := child.fork("b", 3)
	retimed.rows[2] = strings.Replace(retimed.rows[2], "09:00:03Z", "09:00:03.5Z", 1)
	renamed, gone := parent.forkUnderNewUUIDs("b", 3).prompt("Four.").done(), sessionOn("g", 2).later().prompt("Gone.").done()
	for name, c := range map[string]struct {
		others []savedSession
		want   string
	}{
		"a copy":           {[]savedSession{parent}, "3 turns: 2 completed, 1 failed · $0.0200 · 2.2k tokens"},
		"a fork":           {[]savedSession{child}, "4 turns: 3 completed, 1 failed · $0.0300 · 3.3k tokens"},
		"a fork of a fork": {[]savedSession{child.fork("c", 4).prompt("Five.").done().spent(4), child}, "5 turns: 4 completed, 1 failed · $0.0400 · 4.4k tokens"},
		// Its saved totals go on from all that its parent had spent.
		"a fork of an earlier turn": {[]savedSession{start.fork("b", 3).prompt("Other.").done().spent(3)}, "4 turns: 3 completed, 1 failed · $0.0300 · 3.3k tokens"},
		"a parent that goes on":     {[]savedSession{start.fork("b", 1).later().prompt("Other.").done().spent(2)}, "4 turns: 3 completed, 1 failed · $0.0300 · 3.3k tokens"},
		"a fork with a side call, before its parent goes on twice": {
			[]savedSession{start.fork("b", 3).prompt("Other.").done().spent(4), parent.fork("a", 4).prompt("Late.").done().spent(3)},
			"5 turns: 4 completed, 1 failed · $0.0500 · 5.5k tokens",
		},
		"a fork under new uuids, and one of that": {
			[]savedSession{renamed.forkUnderNewUUIDs("c", 4).prompt("Five.").done(), renamed}, "5 turns: 4 completed, 1 failed · $0.0200 · 4.4k tokens",
		},
		"two of a session that is gone": {
			[]savedSession{gone.forkUnderNewUUIDs("b", 3), gone.forkUnderNewUUIDs("c", 4)}, "4 turns: 3 completed, 1 failed · $0.0200 · 3.3k tokens",
		},
		"one that counts its cost from zero":  {[]savedSession{renamed.spent(1)}, "4 turns: 3 completed, 1 failed · $0.0300 · 3.3k tokens"},
		"one that leaves out a turn":          {[]savedSession{without(child, "Two.", 2)}, "4 turns: 3 completed, 1 failed · $0.0300 · 3.3k tokens"},
		"one that has a turn at another time": {[]savedSession{retimed}, "4 turns: 3 completed, 1 failed · $0.0300 · 3.3k tokens"},
		"one that starts in mid-turn":         {[]savedSession{from(child, "Three.")}, "4 turns: 3 completed, 1 failed · $0.0300 · 3.3k tokens"},
		"the same words, anew":                {[]savedSession{sessionOn("b", 1).prompt("One.").done().spent(1)}, "4 turns: 3 completed, 1 failed · $0.0300 · 3.3k tokens"},
	} {
		folder := t.TempDir()
		for i, s := range append(c.others, parent) {
			writeFiles(t, map[string]string{filepath.Join(folder, strconv.Itoa(i)): s.String()})
		}
		if _, got, _ := execute("", "summary", folder); !strings.Contains(got, c.want+"\nfailures: 1 usage limit\n") {
			t.Errorf("%s: want %q in:\n%s", name, c.want, got)
		}
	}
}

func TestThreadsWithNothingToKnowThemByAreNoCopies(t *testing.T) {
	for _, uuid := range []string{"", "id1"} {
		t.Chdir(t.TempDir())
		log := `{"type":"assistant","uuid":"` + uuid + `","message":{"content":"Hi."}}` + "\n" + `{"type":"result","total_cost_usd":0.5}`
		writeFiles(t, map[string]string{"a": log, "b": log})
		if _, got, _ := execute("", "summary", "."); !strings.Contains(got, "2 turns: 2 completed · $1.0000") {
			t.Error(got)
		}
	}
}

func TestALocalTurnHidesNoFailure(t *testing.T) {
	const events = `{"seq":1,"type":"turn.completed","turn":"t1","status":"failed"}
		{"seq":2,"type":"turn.completed","turn":"t2","status":"completed","local":true}`
	if status, _, stderr := execute(events, "summary", "--exit-code", "-"); status != exitNotWell {
		t.Errorf("status %d: %s", status, stderr)
	}
}

func TestAThreadWithNoTurnHasNotFailed(t *testing.T) {
	if status, _, _ := execute(`{"seq":1,"type":"session.updated"}`, "summary", "--exit-code", "-"); status != 0 {
		t.Errorf("the status is %d", status)
	}
}

func TestAForkWithNoTurnOfItsOwnIsTheOneThatInherits(t *testing.T) {
	t.Chdir(t.TempDir())
	parent := sessionOn("b", 1).prompt("One.").done()
	writeFiles(t, map[string]string{"a": parent.forkUnderNewUUIDs("a", 2).String(), "b": parent.String()})
	if _, got, _ := execute("", "summary", "--format", "json", "."); !regexp.MustCompile(`^{"file":"a".*"inherited".*\n`).MatchString(got) {
		t.Error(got)
	}
}

func TestTheExitCodeIsForAnyLastTurnThatDidNotComplete(t *testing.T) {
	for last, want := range map[string]int{`"failed"`: exitNotWell, `"interrupted"`: exitNotWell, `"completed"`: 0, `"completed","local":true`: 0} {
		if status, _, _ := execute(`{"seq":1,"type":"turn.completed","turn":"t1","status":`+last+`}`, "summary", "--exit-code", "-"); status != want {
			t.Errorf("%s: the status is %d", last, status)
		}
	}
}
