package translator_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns"
)

// A script is a list of steps. A step is a wire line, or a call of the host:
// "accept ID", "defer ID", "keep ID", "drop ID", "resolve ID", "send LINE", "interrupt", "stop", "budget", "bridge" or "exit".

const (
	initLine   = `{"type":"system","subtype":"init"}`
	okResult   = `{"type":"result","subtype":"success"}`
	badResult  = `{"type":"result","subtype":"success","is_error":true,"api_error_status":500}`
	wakeOK     = `{"type":"result","subtype":"success","origin":{"kind":"task-notification"}}`
	wakeBad    = `{"type":"result","subtype":"success","is_error":true,"api_error_status":500,"origin":{"kind":"task-notification"}}`
	marker     = `{"type":"user","message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}`
	compacting = `{"type":"system","subtype":"status","status":"compacting"}`
	reset      = `{"type":"conversation_reset"}`
	apiRetry   = `{"type":"system","subtype":"api_retry","attempt":2,"retry_delay_ms":600.5,"error_status":529}`
	rejection  = `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","rateLimitType":"five_hour","resetsAt":1798200000}}`
	allowed    = `{"type":"rate_limit_event","rate_limit_info":{"status":"allowed","rateLimitType":"five_hour"}}`
	plain429   = `{"type":"result","is_error":true,"api_error_status":429}`
	noResponse = `{"type":"assistant","message":{"model":"<synthetic>","content":[{"type":"text","text":"No response requested."}]}}`
	asks       = `{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":"Bash","tool_use_id":"c","input":{"command":"ls"}}}`

	noModelCall     = `{"type":"result","subtype":"success","num_turns":0}`
	aborted         = `{"type":"result","subtype":"success","terminal_reason":"aborted_streaming"}`
	boundary        = `{"type":"system","subtype":"compact_boundary"}`
	cancelConfirmed = `{"type":"control_response","response":{"request_id":"x","response":{"cancelled":true}}}`
	limitText       = "You've hit your limit"
	abortText       = "API Error: Request was aborted."
)

func initOf(version string) string { return with(initLine, `"claude_code_version":"`+version+`"`) }

// sends writes a prompt. An empty id is none.
func sends(id, text string, fields ...string) string {
	return "send " + with(fmt.Sprintf(`{"type":"user","message":{"content":%q}}`, text), append(fields, fmt.Sprintf(`"uuid":%q`, id))...)
}

func cancels(id string) string {
	return `send {"type":"control_request","request_id":"x","request":{"subtype":"cancel_async_message","message_uuid":"` + id + `"}}`
}

func echo(id string) string {
	return `{"type":"user","isReplay":true,"uuid":"` + id + `","message":{"content":"Go."}}`
}

func compactionFails(why string) string {
	return fmt.Sprintf(`{"type":"system","subtype":"status","compact_result":"failed","compact_error":%q}`, why)
}

// becomes is a change in the status of task k.
func becomes(status string) string { return task("updated", "k", `"patch":{"status":"`+status+`"}`) }

// with adds fields to a line.
func with(line string, fields ...string) string {
	return strings.TrimSuffix(line, "}") + "," + strings.Join(fields, ",") + "}"
}

func naming(line, id string) string { return with(line, fmt.Sprintf(`"user_message_uuid":%q`, id)) }
func under(callID, line string) string {
	return with(line, fmt.Sprintf(`"parent_tool_use_id":%q`, callID))
}

func life(id, state string) string {
	return fmt.Sprintf(`{"type":"command_lifecycle","command_uuid":%q,"state":%q}`, id, state)
}

func says(text string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"id":"m","model":"opus","content":[{"type":"text","text":%q}]}}`, text)
}

func synthetic(label, text string) string {
	return fmt.Sprintf(`{"type":"assistant","error":%q,"message":{"model":"<synthetic>","content":[{"type":"text","text":%q}]}}`, label, text)
}

func callWith(id, name, input string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"id":"m","content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}}`, id, name, input)
}

func calls(id, name string) string { return callWith(id, name, `{"command":"ls","prompt":"Look."}`) }

func returns(id string) string {
	return fmt.Sprintf(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":"ok"}]}}`, id)
}

func task(subtype, id string, fields ...string) string {
	return with(fmt.Sprintf(`{"type":"system","subtype":"task_%s"}`, subtype), append(fields, fmt.Sprintf(`"task_id":%q`, id))...)
}

func background(id, callID string) string {
	return task("started", id, `"is_backgrounded":true`, fmt.Sprintf(`"tool_use_id":%q`, callID))
}

func begins(id string) string {
	return fmt.Sprintf(`{"type":"stream_event","event":{"type":"message_start","message":{"id":%q}}}`, id)
}

func delta(text string) string {
	return fmt.Sprintf(`{"type":"stream_event","event":{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":%q}}}`, text)
}

func steps(parts ...string) []string { return parts }

var (
	inTurn      = steps("accept a", initLine)
	afterFailed = steps("accept a", initLine, badResult)
	// withTask has failed with task k, and its call x, still open.
	withTask = steps("accept a", initLine, calls("c", "Agent"), background("k", "c"), returns("c"), under("c", calls("x", "Bash")), badResult)
)

// thread is a translator whose events are checked against the grammar.
type thread struct {
	*translator.Translator
	t       *testing.T
	checker turns.Checker
}

func start(t *testing.T, script ...string) *thread {
	t.Helper()
	th := &thread{Translator: translator.New(translator.Options{}), t: t}
	th.do(script...)
	return th
}

func (th *thread) do(script ...string) (events []turns.Event) {
	th.t.Helper()
	for _, step := range script {
		switch verb, id, _ := strings.Cut(step, " "); verb {
		case "accept":
			events = append(events, th.Accepted(translator.Input{ID: id})...)
		case "drop":
			events = append(events, th.Dropped(id)...)
		case "defer":
			events = append(events, th.Deferred(dialect.EncodePrompt(id, "Later."))...)
		case "resolve":
			events = append(events, th.Resolved(id, turns.OutcomeDenied)...)
		case "send":
			events = append(events, th.Sent([]byte(id))...)
		case "interrupt":
			events = append(events, th.InterruptSent()...)
		case "keep":
			events = append(events, th.Keep(id)...)
		case "stop":
			th.HostStops()
		case "budget":
			events = append(events, th.BudgetSpent("It is spent.")...)
		case "bridge":
			events = append(events, th.BridgeFailed(errors.New("the pipe broke"))...)
		case "exit":
			events = append(events, th.Exited(nil)...)
		default:
			events = append(events, th.Received([]byte(step))...)
		}
	}
	for _, e := range events {
		if err := th.checker.Check(e); err != nil {
			th.t.Error(err)
		}
	}
	return events
}

func (th *thread) restore() {
	th.t.Helper()
	var err error
	if th.Translator, err = translator.Restore(th.Snapshot(), translator.Options{}); err != nil {
		th.t.Fatal(err)
	}
}

// scenario says which events, in brief, some steps give after others.
type scenario struct {
	name        string
	given, when []string
	want        string
}

// check also runs each scenario from a snapshot, so that every rule's state must be saved.
func check(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			if got := briefs(start(t, s.given...).do(s.when...)); got != s.want {
				t.Errorf("\n got: %s\nwant: %s", got, s.want)
			}
			th := start(t)
			var events []turns.Event
			for i, step := range then(s.given, s.when...) {
				th.restore()
				if gave := th.do(step); i >= len(s.given) {
					events = append(events, gave...)
				}
			}
			if got := briefs(events); got != s.want {
				t.Errorf("restored before every step:\n got: %s\nwant: %s", got, s.want)
			}
		})
	}
}

func briefs(events []turns.Event) string {
	var parts []string
	for _, e := range events {
		if text := strings.Join(strings.Fields(brief(e)), " "); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "; ")
}

func category(e *turns.Error) turns.Category {
	if e == nil {
		return ""
	}
	return e.Category
}

func flagged(set bool, word string) string {
	if set {
		return word
	}
	return ""
}

func requeued(ids []string) string { return flagged(len(ids) > 0, fmt.Sprint("requeued ", ids)) }

// brief leaves out the starts of items, which the grammar vouches for.
func brief(e turns.Event) string {
	switch b := e.Body.(type) {
	case *turns.InputAccepted:
		return "accepted " + b.Input
	case *turns.InputJoined:
		return b.Input + " joins " + e.Turn
	case *turns.InputDropped:
		if b.Withdrawn {
			return "withdrawn " + b.Input
		}
		return "dropped " + b.Input
	case *turns.TurnStarted:
		return fmt.Sprint(e.Turn, " starts ", b.Inputs)
	case *turns.TurnCompleted:
		return fmt.Sprintln(e.Turn, b.Status, category(b.Error), flagged(b.Undelivered, "undelivered"), flagged(b.Local, "local"), requeued(b.Requeued))
	case *turns.ProcessExited:
		return "process " + requeued(b.Requeued)
	case *turns.ItemStarted, *turns.SessionUpdated:
		return ""
	case *turns.ItemDelta:
		return "+" + b.Text
	case *turns.ItemCompleted:
		item := b.Item
		return fmt.Sprintln(e.Turn+e.Task+":", item.Kind, item.Text, flagged(item.Status != turns.StatusCompleted, string(item.Status)),
			category(item.Error), flagged(item.Parent != "", "under "+item.Parent))
	case *turns.TaskStarted:
		return "task " + e.Task + " starts"
	case *turns.TaskCompleted:
		return fmt.Sprintln("task", e.Task, b.Status, category(b.Error))
	case *turns.RequestResolved:
		return b.Request + " " + string(b.Outcome)
	case *turns.ProviderError:
		return fmt.Sprintln("error", e.Turn, b.Error.Category)
	case *turns.Notice:
		return "notice " + string(b.Kind)
	case *turns.DrainSuppressed:
		return fmt.Sprintln("drain", b.Source, b.Kind, category(b.Error), flagged(b.Duplicate, "again"))
	case *turns.Diagnostic:
		return "diagnostic " + string(b.Code)
	}
	word, _, _ := strings.Cut(string(e.Type()), ".")
	return word
}

// bodies picks the events of one type.
func bodies[B turns.Body](events []turns.Event) (found []B) {
	for _, e := range events {
		if body, ok := e.Body.(B); ok {
			found = append(found, body)
		}
	}
	return found
}

func expect[B turns.Body](t *testing.T, events []turns.Event, want ...B) {
	t.Helper()
	if diff := cmp.Diff(want, bodies[B](events)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func then(script []string, more ...string) []string { return slices.Concat(script, more) }
