package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// These benchmarks run the command as a process. With -short their inputs are a hundredth of the size.

func scaled(n int) int {
	if testing.Short() {
		return max(1, n/100)
	}
	return n
}

func built(b *testing.B) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "claudeturns")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", path, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return path
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// runMeasured runs a process, and returns its CPU time and its peak resident memory. It watches that as the process
// runs, since the figure at its exit would include the memory of the process that started it.
func runMeasured(b *testing.B, cmd *exec.Cmd) (cpu time.Duration, peakMiB float64) {
	b.Helper()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				b.Fatal(err)
			}
			return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakMiB
		case <-time.After(5 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may just have ended
			if found := highWaterMark.FindSubmatch(status); found != nil {
				kiB, _ := strconv.Atoi(string(found[1]))
				peakMiB = float64(kiB) / 1024
			}
		}
	}
}

// longSessions have 5 to 40 turns of 8 calls, each with a 2 KB result.
func longSessions(count int) (sessions []string) {
	lines := strings.Repeat("12\ta line of the file\n", 80)
	for n := range count {
		s := sessionOn(fmt.Sprintf("%08d", n), 1)
		for range 5 + n%8*5 {
			s = s.prompt("Mend the test.")
			for range 8 {
				call := fmt.Sprint("toolu_", s.count)
				s = s.answer("tool_use", `{"type":"thinking","thinking":"The notes may say why it fails.","signature":"c2lnbmF0dXJl"}`, doneBlock,
					fmt.Sprintf(`{"type":"tool_use","id":%q,"name":"Read","input":{"file_path":"/srv/app/notes.txt"}}`, call))
				s = s.row(fmt.Sprintf(`"type":"user","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":%q}]},`+
					`"toolUseResult":{"type":"text","file":{"filePath":"/srv/app/notes.txt","content":%[2]q}}`, call, lines))
			}
			s = s.done()
		}
		sessions = append(sessions, s.String())
	}
	return sessions
}

var uuidEnd = regexp.MustCompile(`(-[[:xdigit:]]{4}-)[[:xdigit:]]{6}([[:xdigit:]]{6}")`)

// shortSessions are copies of the real CLI's session files, each under ids of its own.
func shortSessions(b *testing.B, count int) (sessions []string) {
	b.Helper()
	paths, _ := filepath.Glob("../../fixtures/testdata/session-files/*.jsonl")
	for n := range count {
		text, err := os.ReadFile(paths[n%len(paths)])
		if err != nil {
			b.Fatal(err)
		}
		own := uuidEnd.ReplaceAllString(string(text), fmt.Sprintf("${1}%06d${2}", n))
		sessions = append(sessions, strings.ReplaceAll(own, "_mock", fmt.Sprintf("_%06d", n)))
	}
	return sessions
}

// BenchmarkSummary runs the command in turn with ccusage, if $CCUSAGE has the path of its program.
func BenchmarkSummary(b *testing.B) {
	command, peer := built(b), os.Getenv("CCUSAGE")
	for name, sessions := range map[string][]string{"long": longSessions(scaled(100)), "short": shortSessions(b, scaled(3000))} {
		home := b.TempDir()
		for n, text := range sessions {
			writeFiles(b, map[string]string{filepath.Join(home, "projects", fmt.Sprint("p", n%20), fmt.Sprint(n, ".jsonl")): text})
		}
		b.Run(name, func(b *testing.B) {
			var ours, theirs time.Duration
			var peak float64
			for b.Loop() {
				var rows bytes.Buffer
				cmd := exec.CommandContext(b.Context(), command, "summary", "--format", "json", home)
				cmd.Stdout = &rows
				cpu, memory := runMeasured(b, cmd)
				ours, peak = ours+cpu, max(peak, memory)
				checkRows(b, &rows, len(sessions))
				if peer != "" {
					cmd := exec.CommandContext(b.Context(), peer, "claude", "session", "--offline", "--json")
					cmd.Env = []string{"HOME=" + home, "CLAUDE_CONFIG_DIR=" + home}
					cpu, _ := runMeasured(b, cmd)
					theirs += cpu
				}
			}
			b.ReportMetric(peak, "peak-MiB")
			if peer != "" {
				b.ReportMetric(float64(ours)/float64(theirs), "x-ccusage-CPU")
			}
		})
	}
}

// checkRows keeps doing nothing from being fast.
func checkRows(b *testing.B, rows io.Reader, want int) {
	b.Helper()
	for in := json.NewDecoder(rows); want > 0; want-- {
		var row struct{ Usage, Inherited *turns.Usage }
		if err := in.Decode(&row); err != nil || cmp.Or(row.Usage, &turns.Usage{}).Total() == 0 || row.Inherited != nil {
			b.Fatalf("%d rows before the end, a row has %+v (%v)", want, row, err)
		}
	}
}

// BenchmarkMemory pipes large transcripts to replay.
func BenchmarkMemory(b *testing.B) {
	const (
		start = `{"type":"system","subtype":"init"}` + "\n"
		turn  = start + `{"type":"assistant","message":{"content":"Done."}}` + "\n" + `{"type":"result"}` + "\n"
	)
	command := built(b)
	for name, input := range map[string]struct {
		opening, part string
		parts         int
	}{
		"10,000 turns":                   {"", turn, 10_000},
		"100,000 turns":                  {"", turn, 100_000},
		"a line of 1 GiB":                {turn + `{"type":"user","x":"`, strings.Repeat("x", 1024), 1 << 20},
		"a line of 20 million fields":    {turn + `{"type":"user"`, `,"x":1`, 20_000_000},
		"200,000 messages of a subagent": {start, `{"type":"assistant","parent_tool_use_id":"c","message":{"content":"Hi."}}` + "\n", 200_000},
	} {
		b.Run(name, func(b *testing.B) {
			var peak float64
			for b.Loop() {
				cmd := exec.CommandContext(b.Context(), command, "replay", "--format", "json", "-")
				cmd.Stdin = strings.NewReader(input.opening + strings.Repeat(input.part, scaled(input.parts)) + "}\n")
				_, peak = runMeasured(b, cmd)
			}
			b.ReportMetric(peak, "peak-MiB")
		})
	}
}
