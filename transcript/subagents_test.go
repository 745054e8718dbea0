package transcript_test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
)

const ofAgent = `"isSidechain":true,"agentId":"k"`

// items lists what was completed, with ">" before a subagent's and "~" before a task's.
func items(events []turns.Event) string {
	var parts []string
	for _, e := range events {
		b, ok := e.Body.(*turns.ItemCompleted)
		if !ok {
			continue
		}
		text := cmp.Or(b.Item.Tool, &turns.Tool{Name: b.Item.Text}).Name
		if e.Task != "" {
			text = "~" + text
		} else if b.Item.Parent != "" {
			text = ">" + text
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " ")
}

func TestASubagentIsReadOnceFromWhereverItIs(t *testing.T) {
	var (
		own = rows(userRow("k0", "Look.", ofAgent, at(1)), bashRow("k1", ofAgent, at(2)),
			with(resultRow("k1", "ok"), ofAgent, at(3)), textRow("k2", "Seen.", ofAgent, at(4)))
		file     = chained(own...)
		delegate = callRow("c", "Look.")
		unnamed  = with(resultRow("c", "Seen."), at(5))
		named    = with(unnamed, `"toolUseResult":{"agentId":"k"}`)
		launched = with(resultRow("c", "Started."), at(1), `"toolUseResult":{"isAsync":true,"agentId":"k"}`)
		last     = with(reply, at(6))
		progress = func(i int) string {
			return row("progress", fmt.Sprint("p", i), `"parentToolUseID":"c","data":{"type":"agent_progress","agentId":"k","message":`+own[i]+`}`)
		}
		inFolder  = map[string]string{"s/subagents/agent-k.jsonl": file}
		otherwise = strings.Replace(file, "Look.", "Reworded.", 1)
	)
	const whole = ">Bash >Seen. Task One. | 40/4"
	for name, c := range map[string]struct {
		rows  []string
		files map[string]string
		want  string
	}{
		"by its result":   {rows(ask, delegate, named, last), inFolder, whole},
		"by its prompt":   {rows(ask, delegate, unnamed, last), inFolder, whole},
		"beside the file": {rows(ask, delegate, named, last), map[string]string{"agent-k.jsonl": file}, whole},
		"compressed":      {rows(ask, delegate, named, last), map[string]string{"s/subagents/agent-k.jsonl.gz": zipped(file)}, whole},
		"by its meta file": {rows(ask, delegate, unnamed, last),
			map[string]string{"s/subagents/agent-k.jsonl": otherwise, "s/subagents/agent-k.meta.json": `{"toolUseId":"c"}`}, whole},
		"in sidechain rows":          {rows(ask, delegate, own[0], own[1], own[2], own[3], with(named, childOf("c")), last), nil, whole},
		"and in a file":              {rows(ask, delegate, own[0], own[1], own[2], own[3], with(named, childOf("c")), last), inFolder, whole},
		"in progress rows":           {rows(ask, delegate, progress(1), progress(2), named, last), nil, ">Bash Task One. | 30/3 partial"},
		"and in a file, too":         {rows(ask, delegate, progress(1), progress(2), named, last), inFolder, whole},
		"in the background":          {rows(ask, delegate, launched, textRow("3", "Meanwhile.", at(3)), last, queueRow("enqueue", report, at(7))), inFolder, "Task ~Bash Meanwhile. ~Seen. One. | 50/5"},
		"killed meanwhile":           {rows(ask, delegate), inFolder, ">Bash >Seen. Task | 30/3 partial"},
		"with no call":               {rows(ask, last), inFolder, "One. | 30/3"},
		"interrupted":                {rows(ask, delegate, userRow("i", "[Request interrupted by user]", at(5))), inFolder, ">Bash >Seen. Task | 30/3"},
		"cut short":                  {rows(ask, delegate, named, last), map[string]string{"agent-k.jsonl": chained(own[:3]...)}, ">Bash Task One. | 30/3 partial"},
		"forked from the main agent": {rows(ask, delegate, named, last), map[string]string{"agent-k.jsonl": chained(ask, delegate) + file}, whole},
		"copied by a helper": {rows(ask, delegate, named, last),
			map[string]string{"s/subagents/agent-k.jsonl": file, "s/subagents/agent-aside-1.jsonl": file}, whole},
		"resumed later": {
			rows(ask, delegate, named, last, with(again, at(7)), toolRow("d", "Task", `{"prompt":"More.","resume":"k"}`, at(8)), with(resultRow("d", "x"), at(11))),
			map[string]string{"agent-k.jsonl": file + chained(userRow("k3", "More.", ofAgent, at(9)), textRow("k4", "Again.", ofAgent, at(10)))},
			">Bash >Seen. Task One. >Again. Task | 60/6",
		},
		"nowhere": {rows(ask, delegate, named, last), nil, "Task One. | 20/2 partial"},
	} {
		t.Run(name, func(t *testing.T) {
			events := checked(t, folder(chained(c.rows...), c.files))
			if got := items(events) + " | " + spent(events); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}

	damaged := map[string]string{"s/subagents/agent-k.jsonl": file + `{"type":"assi`}
	events := checked(t, folder(chained(ask, delegate, named, last), damaged))
	if got := trace(events); !strings.HasPrefix(got, "skipped agent-k.jsonl, line 5: ") || spent(events) != "40/4 partial" {
		t.Errorf("a damaged file gives %s, and %s", got, spent(events))
	}
}

func TestManySubagentRowsDoNotStayInMemory(t *testing.T) {
	var file strings.Builder
	file.WriteString(chained(ask, callRow("c", "Look.")))
	const count = 4000
	for i := range count {
		file.WriteString(textRow(fmt.Sprint("k", i), fmt.Sprint(i, strings.Repeat(" word", 1000)), ofAgent) + "\n")
	}
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	text, seen := file.String(), 0
	before := heap()
	for e, err := range transcript.Reader(strings.NewReader(text)).Events() {
		if err != nil || e.Type() != turns.TypeItemCompleted {
			continue
		}
		if seen++; seen == count && heap()-before > len(text)/4 {
			t.Errorf("the heap grew by %d bytes for %d of rows", heap()-before, len(text))
		}
	}
	if seen < count {
		t.Errorf("only %d items", seen)
	}
}

func TestFind(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	config := filepath.Join(home, ".claude")
	write := func(project, text string, age time.Duration) string {
		path := filepath.Join(config, "projects", project, "id.jsonl")
		when := time.Now().Add(-age)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, when, when)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write("a", ask, 2*time.Hour)
	want := write("b", chained(ask, reply), time.Hour)
	write("c", ask, 3*time.Hour)
	write("d", "", 0)
	for _, dir := range []string{"", config} {
		if got, err := transcript.Find(dir, "id"); got != want {
			t.Errorf("in %q: got %q (%v)", dir, got, err)
		}
	}
	if err := os.WriteFile(filepath.Join(filepath.Dir(want), "agent-1.jsonl"), []byte(ask), 0o600); err != nil {
		t.Fatal(err)
	}
	if all, err := transcript.Sessions(""); len(all) != 3 || all[0] != want || filepath.Base(filepath.Dir(all[2])) != "c" {
		t.Errorf("the sessions are %q (%v)", all, err)
	}
	if got := trace(checked(t, transcript.File(want))); got != "A: completed" {
		t.Errorf("the file gives %s", got)
	}
	for id, want := range map[string]error{"other": fs.ErrNotExist, "../b/id": fs.ErrInvalid, "": fs.ErrInvalid} {
		if _, err := transcript.Find("", id); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", id, err, want)
		}
	}
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	if _, err := transcript.Find("", "id"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with another folder set: %v", err)
	}
}
