package docs_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns/view"
)

// browser stands in for a page: an EventSource that the test feeds, and a draw that keeps what it was given.
const browser = `
import { deepStrictEqual } from "node:assert";
class EventSource extends EventTarget {}
let drawn;
const draw = (view) => { drawn = view; };
`

// feed plays each of the streams to that page. It begins anew with each, as after a reconnect.
const feed = `
const send = (type, data) => source.dispatchEvent(new MessageEvent(type, { data: JSON.stringify(data) }));
for (const { first, changes, last } of streams) {
  send("view", { view: first });
  for (const change of changes) send("change", change);
  deepStrictEqual(drawn, last);
}
`

// viewStream is a view, the changes that follow it, and the view that they lead to.
type viewStream struct {
	First   json.RawMessage   `json:"first"`
	Changes []json.RawMessage `json:"changes"`
	Last    json.RawMessage   `json:"last"`
}

func toJSON[T *view.Thread | view.Change | []viewStream](t *testing.T, value T) json.RawMessage {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// streamOf gives a sample's stream to a client that connects after so many events.
func streamOf(t *testing.T, sample string, connectsAfter int64) viewStream {
	t.Helper()
	recording, err := fixtures.Sample(sample)
	if err != nil {
		t.Fatal(err)
	}
	var thread view.Thread
	var stream viewStream
	for e, err := range transcript.Reader(bytes.NewReader(recording)).Events() {
		if err != nil {
			t.Fatal(err)
		}
		change := thread.Apply(e)
		if e.Seq == connectsAfter {
			stream.First = toJSON(t, &thread)
		} else if e.Seq > connectsAfter {
			stream.Changes = append(stream.Changes, toJSON(t, change))
		}
	}
	stream.Last = toJSON(t, &thread)
	return stream
}

func TestTheScriptsOfThePagesKeepAViewUpToDate(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("it needs Node")
	}
	var streams []viewStream
	for _, sample := range fixtures.Samples() {
		streams = append(streams, streamOf(t, sample, 1), streamOf(t, sample, 5))
	}
	scripts := strings.Join(append(blocks(t, "view.md", "js"), blocks(t, "web.md", "js")...), "")
	run := exec.CommandContext(t.Context(), node, "--input-type=module")
	run.Stdin = strings.NewReader(browser + scripts + "const streams = " + string(toJSON(t, streams)) + ";" + feed)
	if out, err := run.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
