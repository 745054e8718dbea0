package translator_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/translator"
)

// workload is generated output, with the bookkeeping fields that real lines have.
type workload [][]byte

func (w *workload) add(line string) {
	*w = append(*w, []byte(with(line, `"session_id":"2bb74fe8-ce5b-4b1b-9889-a29be69ee0a6","parent_tool_use_id":null`,
		fmt.Sprintf(`"uuid":"9008308a-a6df-4cb1-8401-%012d","api_message_id":"msg_0001"`, len(*w)))))
}

func (w *workload) stream(deltas int) {
	w.add(begins("m"))
	for range deltas {
		w.add(delta("one, two, three "))
	}
	w.add(says(strings.Repeat("one, two, three ", deltas)))
	w.add(`{"type":"stream_event","event":{"type":"content_block_stop","index":1}}`)
}

func longText(deltas int) (w workload) {
	w.stream(deltas)
	return w
}

func manyTools(rounds int) (w workload) {
	for n := range rounds {
		id := fmt.Sprint("toolu_", n)
		w.stream(20)
		w.add(callWith(id, "Read", `{"file_path":"/srv/app/notes.txt"}`))
		w.add(strings.Replace(returns(id), "ok", strings.Repeat(`12\ta line of the file\n`, 80), 1))
	}
	return w
}

func openCalls(count int) (w workload) {
	for n := range count {
		w.add(calls(fmt.Sprint(n), "Bash"))
	}
	for n := range count {
		w.add(returns(fmt.Sprint(n)))
	}
	return w
}

func manyTurns(count int) (w workload) {
	for range count {
		w.add(initLine)
		w.stream(2)
		w.add(okResult)
	}
	return w
}

// pendingInputs are all queued first, and then get a turn each.
func pendingInputs(count int) (w workload) {
	for n := range count {
		w = append(w, []byte(sends(fmt.Sprint(n), "Go.")), []byte(life(fmt.Sprint(n), "queued")))
	}
	for n := range count {
		w = append(w, []byte(life(fmt.Sprint(n), "started")), []byte(initLine), []byte(says("x")), []byte(okResult))
	}
	return w
}

// queuedCommands have no uuid, so each cycle takes one on a guess.
func queuedCommands(count int) (w workload) {
	for range count {
		w = append(w, []byte(sends("", "/usage")))
	}
	for range count {
		w = append(w, []byte(newCLI), []byte(noModelCall))
	}
	return w
}

func joinedInputs(count int) (w workload) {
	w.add(initLine)
	for n := range count {
		w = append(w, []byte(sends(fmt.Sprint(n), "Go.")), []byte(naming(says("x"), fmt.Sprint(n))))
	}
	w.add(okResult)
	return w
}

func openRequests(count int) (w workload) {
	for n := range count {
		id := fmt.Sprintf(`"%d"`, n)
		w.add(strings.NewReplacer(`"r"`, id, `"c"`, id).Replace(asks))
	}
	for n := range count {
		w.add(returns(fmt.Sprint(n)))
	}
	return w
}

func (w workload) translate() *translator.Translator {
	tr := translator.New(translator.Options{})
	tr.Accepted(translator.Input{ID: "a"})
	for _, line := range w {
		if sent, ok := bytes.CutPrefix(line, []byte("send ")); ok {
			tr.Sent(sent)
		} else {
			tr.Received(line)
		}
	}
	return tr
}

func (w workload) decode() {
	for _, line := range w {
		var generic map[string]any // the baseline: what a quick adapter does
		_ = json.Unmarshal(line, &generic)
	}
}

func (w workload) validate() {
	for _, line := range w {
		gjson.ValidBytes(line)
	}
}

func timed(work func()) float64 {
	runtime.GC()
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// BenchmarkTranslate times the translator in turn with two baselines. Read the
// ratios; ns/op is the sum of all three.
func BenchmarkTranslate(b *testing.B) {
	for name, w := range map[string]workload{"long_text": longText(15_000), "many_tools": manyTools(600)} {
		b.Run(name, func(b *testing.B) {
			var ours, decoding, validating float64
			for b.Loop() {
				ours += timed(func() { w.translate() })
				decoding += timed(w.decode)
				validating += timed(w.validate)
			}
			b.ReportMetric(decoding/ours, "x-encoding/json")
			b.ReportMetric(ours/validating, "validation-passes")
			b.ReportMetric(testing.AllocsPerRun(1, func() { w.translate() })/float64(len(w)), "allocs/line")
		})
	}
}

// BenchmarkScaling gives the time for ten times the work, where 10 is linear.
func BenchmarkScaling(b *testing.B) {
	for name, generate := range map[string]func(int) workload{
		"one_answer": longText, "open_calls": openCalls, "turns": manyTurns,
		"pending_inputs": pendingInputs, "joined_inputs": joinedInputs, "open_requests": openRequests, "queued_commands": queuedCommands,
	} {
		b.Run(name, func(b *testing.B) {
			small, large := generate(1000), generate(10_000)
			var once, tenfold float64
			for b.Loop() {
				once += timed(func() {
					for range 10 { // so that both sides collect as much garbage
						small.translate()
					}
				}) / 10
				tenfold += timed(func() { large.translate() })
			}
			b.ReportMetric(tenfold/once, "x-time")
		})
	}
}

func TestADeltaCostsAtMostThreeAllocations(t *testing.T) {
	w := longText(2000)
	if events := w.translate().State().Seq; events < 2000 {
		t.Fatalf("only %d events", events)
	}
	if allocs := testing.AllocsPerRun(3, func() { w.translate() }) / 2000; allocs > 3 {
		t.Errorf("%.2f allocations a delta", allocs)
	}
}

// An id that is a substring of its line would keep the whole line alive.
func TestStateDoesNotPinLines(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	padding, th := `"padding":"`+strings.Repeat("x", 1<<20)+`"`, start(t, inTurn...)
	before := heap()
	for n := range 10 {
		id := fmt.Sprint("id-", n)
		for _, line := range []string{calls(id, "Bash"), background(id, id), strings.Replace(asks, `"r"`, `"`+id+`"`, 1), delta(id)} {
			th.do(with(line, padding))
		}
	}
	if grown := heap() - before; grown > 2<<20 || len(th.State().Requests) != 10 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	runtime.KeepAlive(padding)
}
