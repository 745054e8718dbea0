package transcript_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/transcript"
)

// toolRounds is one turn of 600 rounds, each with a text, a call and a 2 KB result, with the
// bookkeeping fields that real lines have.
func toolRounds() (output, session []byte) {
	const (
		id      = "2bb74fe8-ce5b-4b1b-9889-a29be69ee0a6"
		ofLine  = `"session_id":"` + id + `","parent_tool_use_id":null,"uuid":"` + id + `"`
		ofRow   = `"isSidechain":false,"userType":"external","cwd":"/srv/app","version":"2.1.358","gitBranch":"main","requestId":"` + id + `"`
		delta   = `{"type":"stream_event","event":{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"one, two, three "}}}`
		message = `{"type":"stream_event","event":{"type":"message_start","message":{"id":"%s"}}}`
	)
	lines, saved := []string{initLine}, []string{userRow("a", "Go.")}
	for n := range 600 {
		text, call := fmt.Sprint("msg_", n), fmt.Sprint("toolu_", n)
		lines = append(lines, with(fmt.Sprintf(message, text), ofLine))
		for range 20 {
			lines = append(lines, with(delta, ofLine))
		}
		for _, r := range rows(textRow(text, strings.Repeat("one, two, three ", 20)), toolRow(call, "Read", `{"file_path":"/srv/app/notes.txt"}`),
			resultRow(call, strings.Repeat("12\ta line of the file\n", 80))) {
			lines, saved = append(lines, with(r, ofLine)), append(saved, with(r, ofRow))
		}
	}
	return []byte(each(append(lines, okResult), "", "\n")), []byte(chained(saved...))
}

// BenchmarkReplay times the reader in turn with two baselines. Read the ratios; ns/op is the sum of all three.
func BenchmarkReplay(b *testing.B) {
	timed := func(work func()) float64 {
		runtime.GC()
		start := time.Now()
		work()
		return time.Since(start).Seconds()
	}
	output, session := toolRounds()
	for name, data := range map[string][]byte{"output": output, "session": session} {
		b.Run(name, func(b *testing.B) {
			var ours, decoding, validating float64
			for b.Loop() {
				ours += timed(func() {
					for _, err := range transcript.Reader(bytes.NewReader(data)).Events() {
						if err != nil {
							b.Fatal(err)
						}
					}
				})
				decoding += timed(func() {
					for line := range bytes.Lines(data) {
						var generic map[string]any // the baseline: what a quick script does
						_ = json.Unmarshal(line, &generic)
					}
				})
				validating += timed(func() {
					for line := range bytes.Lines(data) {
						gjson.ValidBytes(line)
					}
				})
			}
			b.ReportMetric(decoding/ours, "x-encoding/json")
			b.ReportMetric(ours/validating, "validation-passes")
		})
	}
}
