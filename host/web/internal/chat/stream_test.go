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

func TestAClientThatFollowsARecordingEndsWithTheTextsAndCallsOfTheHistory(t *testing.T) {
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

// eventOf reads a thread's next event from its type, and then its other fields as JSON.
func eventOf(t *testing.T, thread *view.Thread, brief string) (e turns.Event) {
	kind, fields, _ := strings.Cut(brief, " ")
	if err := e.UnmarshalJSON(fmt.Appendf(nil, `{%s,"seq":%d,"type":%q}`, fields, thread.Seq+1, kind)); err != nil {
		t.Fatal(err)
	}
	return e
}

func (p *page) play(events ...string) {
	for _, brief := range events {
		p.apply(eventOf(p.t, &p.thread, brief))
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

func TestARequestThatWasLeftOpenIsAskedOnceTheTurnMayWaitForIt(t *testing.T) {
	p := inTurn(t)
	p.play(`turn.completed "turn":"t1","status":"completed"`, `request.opened "request":"r1","task_id":"k","tool":{"name":"Bash"}`,
		`input.accepted "input":"b","text":"More."`, `turn.started "turn":"t2","inputs":["b"]`)
	if IsBlocked(&p.thread) {
		t.Error("a task's request keeps prompts out")
	}
	p.play(call("started", "TaskOutput", ""))
	p.expect("c-t1 Bash approval-requested ", "c-t2 TaskOutput output-available "+stillRuns, "c-t2 Bash approval-requested ")
}

// follow gives a stream some events with no page around it, and returns its chunks in brief.
func follow(t *testing.T, before []string, start func(*Stream), events ...string) string {
	var (
		thread view.Thread
		chunks []string
	)
	for _, brief := range before {
		thread.Apply(eventOf(t, &thread, brief))
	}
	s := NewStream("c", &thread, func(c Chunk) { chunks = append(chunks, strings.TrimSpace(c.Type+" "+c.MessageID+c.ErrorText)) })
	for start(s); !s.IsOver(); events = events[1:] {
		if len(events) == 0 {
			return strings.Join(append(chunks, "..."), ", ")
		}
		s.Take(thread.Apply(eventOf(t, &thread, events[0])))
	}
	s.Finish(host.Card{})
	return strings.Join(chunks, ", ")
}

func TestWhatEachResponseHoldsAndWhenItEnds(t *testing.T) {
	const (
		acceptsA, acceptsB = `input.accepted "input":"a"`, `input.accepted "input":"b"`
		starts, startsNext = `turn.started "turn":"t1","inputs":["a"]`, `turn.started "turn":"t2","inputs":["b"]`
		ends, fails        = `turn.completed "status":"completed"`, `turn.completed "status":"failed","error":{"message":"No."}`
		asks               = `request.opened "request":"r","tool":{}`
	)
	answerTo := func(input string) func(*Stream) { return func(s *Stream) { s.AwaitAnswer(input) } }
	ended := func(status, fields string) string {
		return `item.completed "item":{"id":"i1","status":"` + status + `","tool":{` + fields + `"output":"Out."}}`
	}
	for name, c := range map[string]struct {
		before, after []string
		start         func(*Stream)
		want          string
	}{
		"a subagent's work": {
			[]string{acceptsA}, []string{starts, call("started", "Agent", ""), call("started", "Read", `"parent":"Agent",`)}, answerTo("a"),
			"start c-t1, start-step, tool-input-available, data-subagent, ...",
		},
		"calls that did not run": {
			[]string{acceptsA, starts}, []string{ended("failed", `"denied":true,`), ended("interrupted", ""), ended("interrupted", `"exit_code":137,`)}, answerTo("a"),
			"start c-t1, start-step, tool-input-available, tool-output-denied, tool-input-available, tool-output-error interrupted, tool-input-available, tool-output-error Out., ...",
		},
		"a prompt that was put back": {
			[]string{acceptsA, starts, `turn.completed "status":"interrupted","requeued":["a"]`}, []string{`turn.started "turn":"t2","inputs":["a"]`, ends}, answerTo("a"),
			"start c-t2, start-step, finish",
		},
		"a replay with a prompt queued": {
			[]string{acceptsA, starts, acceptsB}, []string{ends, startsNext, ends}, (*Stream).Replay, "start c-t1, start-step, finish, start c-t2, start-step, finish",
		},
		"a prompt behind a request": {
			[]string{acceptsA, starts, acceptsB}, []string{asks}, answerTo("b"), "error waits_for_answer: the message is queued behind a request; load the history to answer that",
		},
		"a dropped prompt": {[]string{acceptsA}, []string{`input.dropped "input":"a","reason":"why"`}, answerTo("a"), "error dropped: why"},
		"a failure before the answer came": {
			[]string{acceptsA, starts, asks, `request.resolved "request":"r","outcome":"cancelled"`, fails}, nil, func(s *Stream) { s.Continue(Post{Message: "m", since: 3}) },
			"start m, data-request, tool-input-available, tool-output-error No answer is wanted any more., data-error, message-metadata, error No.",
		},
	} {
		if got := follow(t, c.before, c.start, c.after...); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

func (p *page) expectHistory(want string) {
	p.t.Helper()
	var ids []string
	for _, m := range p.history() {
		if ids = append(ids, m.ID); m.Role == roleUser && m.Metadata != nil {
			ids = append(ids, "("+m.Metadata.Dropped+")")
		}
	}
	if got := strings.Join(ids, " "); got != want {
		p.t.Errorf("the history has %s, want %s", got, want)
	}
}

func TestTheHistoryHasEachPromptOnceAndAnApprovalLast(t *testing.T) {
	p := &page{client: client{t: t}}
	add := func(events ...string) {
		for _, brief := range events {
			p.thread.Apply(eventOf(t, &p.thread, brief))
		}
	}
	add(`input.accepted "input":"x"`, `input.dropped "input":"x","reason":"early"`, `input.accepted "input":"a"`, `turn.started "turn":"t1","inputs":["a"]`,
		`turn.completed "status":"interrupted","requeued":["a"]`, `turn.started "turn":"t2","inputs":["a"]`,
		`input.accepted "input":"y"`, `input.dropped "input":"y","reason":"late"`, `input.accepted "input":"b"`)
	p.expectHistory("x (early) a c-t1 c-t2 y (late) b")
	add(`request.opened "request":"r","tool":{}`)
	p.expectHistory("x (early) a c-t1 c-t2")
}

func TestOneQuestionTakesAPlainAnswer(t *testing.T) {
	approved := true
	for reason, want := range map[string]string{"Blue": "Blue", `{"Which?":"Red"}`: "Red", `{"a":"b"}`: `{"a":"b"}`} {
		answer, err := answerOf(approval{Approved: &approved, Reason: reason}, []turns.Question{{Text: "Which?"}})
		if err != nil || answer.Choices["Which?"] != want {
			t.Errorf("%s gives %+v, %v", reason, answer, err)
		}
	}
}

func TestAPromptThatJoinsATurnBeginsAMessage(t *testing.T) {
	p := inTurn(t)
	p.play(text("completed", `"status":"withdrawn","text":"One."`), `input.accepted "input":"b","text":"More."`, `input.joined "input":"b"`,
		`notice "kind":"command_output","text":"Two."`, `turn.completed "turn":"t1","status":"failed","error":{"message":"No."}`)
	p.expect("c-t1 text done One.", "c-t1-e5 text done Two.", "c-t1-e5 error")
	p.expectHistory("a c-t1 b c-t1-e5")
	if mark := p.messages[1].Parts[1].ProviderMetadata; mark == nil || mark.Ours.Status != turns.StatusWithdrawn {
		t.Errorf("the text that was taken back has the mark %+v", mark)
	}
}
