package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
)

// following returns a function that writes rows, waits, and checks all that the command has printed meanwhile.
func following(t *testing.T) func(wait time.Duration, want string, rows ...string) {
	in, toCommand := io.Pipe()
	fromCommand, out := io.Pipe()
	printed := make(chan string, 100)
	go func() {
		testApp(in, out, out).main(strings.Fields("replay --format json --retry -"))
		_ = out.Close()
	}()
	go func() {
		for lines := bufio.NewScanner(fromCommand); lines.Scan(); {
			e := gjson.Parse(lines.Text())
			printed <- e.Get("type").Str + e.Get("reason").Str + e.Get("attempt").Raw + e.Get("retry_of").Str
		}
	}()
	t.Cleanup(func() { _ = toCommand.Close() })
	return func(wait time.Duration, want string, rows ...string) {
		t.Helper()
		for _, row := range rows {
			_, _ = fmt.Fprintln(toCommand, row)
		}
		time.Sleep(wait)
		synctest.Wait()
		var got []string
		for len(printed) > 0 {
			got = append(got, <-printed)
		}
		if !strings.HasSuffix(strings.Join(got, " "), want) || want == "" && got != nil {
			t.Errorf("after %q: got %q, want it to end in %q", rows, got, want)
		}
	}
}

func promptRow(id, retryOf string) string {
	return fmt.Sprintf(`{"dir":"in","retry_of":%q,"line":{"type":"user","uuid":%q,"message":{"content":"Go."}}}`, retryOf, id)
}

const (
	initRow  = `{"dir":"out","line":{"type":"system","subtype":"init"}}`
	textRow  = `{"dir":"out","line":{"type":"assistant","message":{"content":[{"type":"text","text":"Hi."}]}}}`
	faultRow = `{"dir":"out","line":{"type":"result","is_error":true,"api_error_status":500,"result":"API Error: 500"}}`
	doneRow  = `{"dir":"out","line":{"type":"result","result":"Hi."}}`
)

func TestAHostsRowsGiveEventsAndRetriesLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		step := following(t)
		step(0, "input.accepted", promptRow("u1", ""))
		step(0, "item.completed", initRow, textRow)
		step(0, "turn.completed retry.planned2u1", faultRow)
		step(0, "drain.suppressed usage.updated", initRow, textRow, doneRow)
		step(time.Hour, "retry.due2u1")
		step(time.Hour, "")
		step(0, "retry.planned3u2", promptRow("u2", "u1"), initRow, faultRow)
		step(0, "input.accepted", promptRow("u3", ""))
		step(time.Hour, "turn.completed retry.nonecompleted", initRow, textRow, doneRow)
	})
}

func TestEveryPromptEndsWithWordOfARetry(t *testing.T) {
	const localRows = `{"dir":"out","line":{"type":"assistant","message":{"model":"<synthetic>","content":[{"type":"text","text":"Cost: 0"}]}}}
{"dir":"out","line":{"type":"result","subtype":"success","num_turns":0,"result":"Cost: 0"}}`
	command := func(id string) string { return strings.Replace(promptRow(id, ""), "Go.", "/usage", 1) }
	synctest.Test(t, func(t *testing.T) {
		step := following(t)
		step(0, "turn.completed retry.nonecompleted", command("u1"), initRow, localRows)
		step(0, "turn.completed retry.planned2u2", promptRow("u2", ""), initRow, faultRow)
		step(0, "turn.completed retry.planned2u2", command("u3"), initRow, localRows)
		step(0, "process.exitedthe process exited: status 1", `{"dir":"exit","line":1}`)
		step(time.Hour, "retry.due2u2")
	})
}

func TestALiveRowWaitsForNoLaterOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		step := following(t)
		step(0, "", `{"dir":"in","line":{"type":"control_request","request_id":"r","request":{"subtype":"initialize"}}}`)
		step(0, "session.updated", `{"dir":"out","line":{"type":"system","subtype":"init","session_id":"s"}}`)
	})
}

func TestAResetInANamedZoneIsPlanned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		following(t)(0, "retry.planned2u1", promptRow("u1", ""), initRow,
			`{"dir":"out","line":{"type":"result","is_error":true,"result":"You've hit your limit · resets 3am (Europe/Paris)"}}`)
	})
}
