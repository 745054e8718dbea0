package chat

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// page is a client that sends each prompt and answer as the events have them, and resumes whenever it has no response open.
type page struct {
	client
	thread view.Thread
	stream *Stream
}

func (p *page) open(resumes bool, continued *Message, start func(*Stream)) {
	p.newResponse(resumes, continued)
	p.stream = NewStream("c", &p.thread, p.take)
	start(p.stream)
	p.finishIfOver()
}

func (p *page) finishIfOver() {
	if p.stream.IsOver() {
		p.stream.Finish(host.Card{})
		p.stream = nil
	}
}

func (p *page) apply(e turns.Event) {
	if change := p.thread.Apply(e); p.stream != nil {
		p.stream.Take(change)
		p.finishIfOver()
	}
	accepted, _ := e.Body.(*turns.InputAccepted)
	resolved, _ := e.Body.(*turns.RequestResolved)
	switch {
	case accepted != nil && accepted.RetryOf == "":
		p.messages = append(p.messages, &Message{ID: accepted.Input, Role: roleUser})
		if p.stream == nil {
			p.open(false, nil, func(s *Stream) { s.AwaitAnswer(accepted.Input) })
		}
	case p.stream != nil:
	case p.asking() != nil && resolved != nil && strings.HasSuffix(p.asking().Approval.ID, ":"+resolved.Request):
		p.answer(resolved.Outcome != turns.OutcomeDenied)
	case p.asking() == nil:
		p.open(true, nil, (*Stream).Replay)
	}
}

func (p *page) answer(approved bool) {
	part, last := p.asking(), p.messages[len(p.messages)-1]
	part.State, part.Approval.Approved = toolIsAnswered, &approved
	posted, err := ReadPost(fmt.Appendf(nil, `{"id":"c","messages":[%s]}`, encode(last)))
	if err != nil {
		p.t.Fatal(err)
	}
	p.open(false, last, func(s *Stream) { s.Continue(posted) })
	if slices.ContainsFunc(last.Parts, func(p Part) bool { return p.State == toolIsAnswered }) {
		p.t.Error("an answer has no result, so it would be posted for ever")
	}
}

func (p *page) history() (messages []*Message) {
	all, err := History("c", host.View{Thread: &p.thread}, func(string) ([]dialect.File, error) { return nil, nil })
	if err != nil {
		p.t.Fatal(err)
	}
	for i := range all {
		messages = append(messages, &all[i])
	}
	return messages
}

// said lists the texts and the calls of the assistant's messages.
func said(messages []*Message) (lines []string) {
	for _, m := range messages {
		for _, p := range m.Parts {
			switch {
			case m.Role == roleUser:
			case p.Text != nil:
				lines = append(lines, fmt.Sprint(m.ID, " ", p.Type, " ", p.State, " ", *p.Text))
			case p.Type == typeTool:
				lines = append(lines, fmt.Sprint(m.ID, " ", p.ToolName, " ", p.State, " ", string(p.Output), p.ErrorText))
			case p.Type == "data-error":
				lines = append(lines, m.ID+" error")
			}
		}
	}
	return lines
}

func TestWhatIsStreamedIsWhatTheHistoryHas(t *testing.T) {
	files, _ := filepath.Glob("../../../../fixtures/testdata/*/*.wire.jsonl")
	if len(files) < 50 {
		t.Fatalf("%d recordings were found", len(files))
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			p := &page{client: client{t: t}}
			for e, err := range transcript.File(file).Events() {
				if err != nil {
					t.Fatal(err)
				}
				p.apply(e)
			}
			if diff := cmp.Diff(said(p.history()), said(p.messages)); diff != "" {
				t.Errorf("(-history +streamed):\n%s", diff)
			}
		})
	}
}

// play takes events, each of which is its type and then its other fields as JSON.
func (p *page) play(events ...string) {
	for _, brief := range events {
		kind, fields, _ := strings.Cut(brief, " ")
		var e turns.Event
		if err := e.UnmarshalJSON(fmt.Appendf(nil, `{%s,"seq":%d,"type":%q}`, fields, p.thread.Seq+1, kind)); err != nil {
			p.t.Fatal(err)
		}
		p.apply(e)
	}
}

func (p *page) expect(want ...string) {
	p.t.Helper()
	if diff := cmp.Diff(want, said(p.messages)); diff != "" {
		p.t.Errorf("(-want +got):\n%s", diff)
	}
}

func inTurn(t *testing.T) *page {
	p := &page{client: client{t: t}}
	p.play(`input.accepted "input":"a","text":"Go."`, `turn.started "turn":"t1","inputs":["a"]`)
	return p
}

func call(stage, id, fields string) string {
	status := map[string]string{"started": "running", "completed": "completed"}[stage]
	return fmt.Sprintf(`item.%s "item":{%s"id":%q,"status":%q,"tool":{"name":%[3]q}}`, stage, fields, id, status)
}

func text(stage, fields string) string {
	return fmt.Sprintf(`item.%s "item":{"id":"i9","kind":"message",%s}`, stage, fields)
}

func TestRequestsAreAskedOneAtATimeBesideOpenCalls(t *testing.T) {
	p := inTurn(t)
	p.play(call("started", "Agent", ""), call("started", "Bash", ""), call("started", "Inner", `"parent":"Agent",`),
		text("started", `"status":"running"`), `item.delta "item_id":"i9","text":"Ha"`,
		`request.opened "request":"r1","item_id":"Inner","tool":{"name":"Inner"}`, `request.opened "request":"r2","item_id":"Bash","tool":{"name":"Bash"}`)
	p.expect("c-t1 Agent input-available ", "c-t1 Bash input-available ", "c-t1 text streaming Ha")
	p.play(text("completed", `"status":"completed","text":"Half."`))
	p.expect("c-t1 Agent output-available "+stillRuns, "c-t1 Bash output-available "+stillRuns, "c-t1 text done Half.", "c-t1 Inner approval-requested ")
	p.play(`request.resolved "request":"r1","outcome":"denied"`)
	p.expect("c-t1 Agent output-available "+stillRuns, "c-t1 Bash approval-requested ", "c-t1 text done Half.", "c-t1 Inner output-denied ")
	p.play(call("completed", "Agent", ""), `request.resolved "request":"r2","outcome":"allowed"`)
	p.expect(`c-t1 Agent output-available {"name":"Agent"}`, "c-t1 Bash input-available ", "c-t1 text done Half.", "c-t1 Inner output-denied ")
}

func TestARequestThatWasLeftOpenIsAskedAgainAfterTheNextAnswer(t *testing.T) {
	p := inTurn(t)
	p.play(`turn.completed "turn":"t1","status":"completed"`, `request.opened "request":"r1","task_id":"k","tool":{"name":"Bash"}`,
		`input.accepted "input":"b","text":"More."`, `turn.started "turn":"t2","inputs":["b"]`)
	if p.stream == nil {
		t.Fatal("the answer is held up")
	}
	p.play(`turn.completed "turn":"t2","status":"completed"`)
	p.expect("c-t1 Bash approval-requested ", "c-t2 Bash approval-requested ")
	p.play(`request.resolved "request":"r1","outcome":"cancelled"`)
	p.expect("c-t1 Bash approval-requested ", "c-t2 Bash output-error No answer is wanted any more.")
}

func TestAPromptThatJoinsATurnBeginsAMessage(t *testing.T) {
	p := inTurn(t)
	p.play(text("completed", `"status":"withdrawn","text":"One."`), `input.accepted "input":"b","text":"More."`, `input.joined "input":"b"`,
		`notice "kind":"command_output","text":"Two."`, `turn.completed "turn":"t1","status":"failed","error":{"message":"No."}`)
	p.expect("c-t1 text done One.", "c-t1-e5 text done Two.", "c-t1-e5 error")
	var ids []string
	for _, m := range p.history() {
		ids = append(ids, m.ID)
	}
	if !slices.Equal(ids, []string{"a", "c-t1", "b", "c-t1-e5"}) || p.messages[1].Parts[1].ProviderMetadata.Ours.Status != turns.StatusWithdrawn {
		t.Errorf("the history has %q", ids)
	}
}

func TestAMessageThatIsDroppedEndsInAnErrorAndStaysInTheHistory(t *testing.T) {
	p := &page{client: client{t: t}}
	p.play(`input.accepted "input":"a","text":"Go."`)
	p.stream.Take(p.thread.Apply(turns.Event{Seq: 2, Body: &turns.InputDropped{Input: "a", Reason: "interrupted"}}))
	if p.finishIfOver(); !p.hasFailed || len(p.history()) != 1 {
		t.Errorf("it has failed: %t; the history is %+v", p.hasFailed, p.history())
	}
}
