package fuzz

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// This file is a simulated CLI that runs in time, and reads what its host writes. It has a queue, a prompt
// hook, put-backs, erasure, and a conversation that it saves a moment late. world_test.go has the rest.

// marker names a prompt, a note or a report, wherever its text goes.
var marker = regexp.MustCompile(`[PNR]\d+\.`)

// queued is a host's message, or with no id the report of an agent.
type queued struct {
	id, text, priority string
	onlyContext        bool
}

func (q queued) isCommand() bool { return strings.HasPrefix(q.text, "/") }

func (q queued) rank() int { return slices.Index([]string{"now", "", "later"}, q.priority) }

// stage is how far a cycle has come.
type stage int

const (
	starting    stage = iota // before its init, where an abort does harm
	atHook                   // the same, and the hook has not answered
	beingErased              // a second initialize has ended that call
	underWay
)

type liveCycle struct {
	taken []queued
	stage stage
	// began is when it started, hookCall the id of its call, and abortOwed an abort that takes effect after its init.
	began     time.Time
	hookCall  string
	abortOwed bool
}

func (c *liveCycle) ids() (ids []string) {
	for _, q := range c.taken {
		if q.id != "" {
			ids = append(ids, q.id)
		}
	}
	return ids
}

func (c *liveCycle) isWake() bool { return c.taken[0].id == "" }

type process struct {
	*world
	queue         []queued
	cycle         *liveCycle
	hasHook, dead bool
}

// in runs something later, unless the cycle or the process is over by then.
func (p *process) in(wait time.Duration, do func()) {
	cycle := p.cycle
	p.after(wait, func() {
		if !p.dead && p.cycle == cycle {
			do()
		}
	})
}

func (p *process) print(lines ...call) {
	for _, one := range lines {
		p.fromCLI(one.line)
	}
}

func (p *process) life(state string, ids ...string) {
	for _, id := range ids {
		p.print(lifecycle(id, state))
	}
}

func (p *process) printInit() {
	if p.putsBack {
		p.print(initLine(version("2.1.358"), str("session_id", "s"), putsBack, names(p.cycle.ids()...)))
	} else {
		p.print(initLine(version("2.1.238"), str("session_id", "s")))
	}
}

func (p *process) reply(request, fields string) {
	p.print(line(controlLine, `"type":"control_response","response":{"subtype":"success",`+str("request_id", request)+`,"response":{`+fields+`}}`))
}

// read takes one write of the host's.
func (p *process) read(write string) {
	for text := range strings.Lines(write) {
		switch in := gjson.Parse(text); {
		case p.dead:
			return
		case in.Get("type").Str == "user":
			p.readPrompt(in)
		case in.Get("type").Str == "control_request":
			p.readCall(in.Get("request_id").Str, in.Get("request"))
		case p.cycle != nil && p.cycle.stage == atHook && in.Get("response.request_id").Str == p.cycle.hookCall:
			holds := in.Get("response.response.continue").Exists()
			p.cycle.stage = starting
			p.in(3*time.Millisecond, func() { p.begin(holds) })
		}
	}
	p.in(time.Millisecond, p.work)
}

func (p *process) readPrompt(in gjson.Result) {
	q := queued{id: in.Get("uuid").Str, text: in.Get("message.content").String(), priority: in.Get("priority").Str, onlyContext: in.Get("shouldQuery").Exists()}
	p.queue = append(p.queue, q)
	if p.life("queued", q.id); q.priority == "now" {
		p.abort(true)
	}
}

func (p *process) readCall(id string, request gjson.Result) {
	switch request.Get("subtype").Str {
	case "initialize":
		p.hasHook = request.Get("hooks.UserPromptSubmit").Exists()
		if p.reply(id, when(p.putsBack, version("2.1.358"))); p.cycle != nil && p.cycle.stage == atHook {
			p.cycle.stage, p.did["a hook call is ended"] = beingErased, true
			p.in(time.Millisecond, func() {
				p.printInit()
				p.print(system(controlLine, "informational", str("content", hookReplacedText), `"prevent_continuation":true`))
				p.end("completed", result("success", false, noModelCall, str("result", hookReplacedText), p.whose()))
			})
		}
	case "cancel_async_message":
		i := slices.IndexFunc(p.queue, func(q queued) bool { return q.id == request.Get("message_uuid").Str })
		if i >= 0 {
			p.life("cancelled", p.queue[i].id)
			p.queue = slices.Delete(p.queue, i, i+1)
		}
		p.reply(id, fmt.Sprintf(`"cancelled":%t`, i >= 0))
	case "interrupt":
		if p.reply(id, ""); request.Get("cancel_queued").Bool() {
			p.t.Fatalf("this would discard the reports in the queue")
		}
		p.abort(false)
	}
}

func (p *process) abort(byPrompt bool) {
	switch c := p.cycle; {
	case c == nil, c.stage == beingErased, c.taken[0].onlyContext, c.taken[0].isCommand():
	case c.stage == underWay:
		p.print(interruptMarker)
		p.end("cancelled", result("error_during_execution", true, `"num_turns":2,"terminal_reason":"aborted_streaming"`, p.whose()))
	case p.putsBack && byPrompt:
		p.did[when(c.isWake(), "a wake ")+"is put back"] = true
		p.printInit()
		p.queue, p.cycle = append(c.taken, p.queue...), nil
	case p.putsBack:
		p.did[when(c.isWake(), "a wake ")+"is erased"] = true
		p.mayRepeat = p.mayRepeat || c.isWake() && (c.hookCall == "" || !p.hasHook)
		p.printInit()
		p.print(interruptMarker)
		p.end("cancelled", erasedResult(p.whose()))
	case c.stage == atHook:
		p.t.Fatalf("an abort has ended the CLI\n%s", p.story())
	default:
		c.abortOwed = true
	}
}

// whose is what a result says of its cycle.
func (p *process) whose() string {
	if p.cycle.isWake() {
		return fromWake
	}
	return when(p.putsBack, names(p.cycle.ids()...))
}

// work starts a cycle for the most urgent in the queue, and for those of its kind.
func (p *process) work() {
	if p.dead || p.cycle != nil || len(p.queue) == 0 {
		return
	}
	first := slices.MinFunc(p.queue, func(a, b queued) int { return a.rank() - b.rank() })
	p.cycle = &liveCycle{began: p.now, taken: p.dequeue(func(q queued) bool {
		isLike := q.priority == first.priority && q.onlyContext == first.onlyContext && (q.id == "") == (first.id == "")
		return q == first || isLike && !q.isCommand() && !first.isCommand()
	})}
	p.life("started", p.cycle.ids()...)
	p.in(2*time.Millisecond, func() {
		if !p.hasHook || first.onlyContext || first.isCommand() {
			p.begin(false)
			return
		}
		var texts []string
		for _, q := range p.cycle.taken {
			texts = append(texts, q.text)
		}
		p.cycle.stage, p.cycle.hookCall = atHook, p.next("hook")
		p.print(promptHook(p.cycle.hookCall, strings.Join(texts, "\n")))
	})
}

func (p *process) dequeue(match func(queued) bool) (taken []queued) {
	var left []queued
	for _, q := range p.queue {
		if match(q) {
			taken = append(taken, q)
		} else {
			left = append(left, q)
		}
	}
	p.queue = left
	return taken
}

func (p *process) begin(isHeld bool) {
	c, first := p.cycle, p.cycle.taken[0]
	c.stage = underWay
	p.printInit()
	p.remember(c.taken)
	switch {
	case isHeld && !c.isWake():
		p.t.Fatalf("a person's prompt is held\n%s", p.story())
	case isHeld:
		p.did["a wake is held"] = true
		p.print(heldNotice)
		p.end("completed", heldResult)
	case first.onlyContext || first.isCommand():
		p.end("completed", result("success", false, noModelCall, p.whose()))
	case c.abortOwed:
		p.abort(false)
	default:
		p.ask()
	}
}

// ask is one request to the API. The model may start an agent, after which it is asked again.
func (p *process) ask() {
	p.print(requesting)
	request := p.request(p.cycle.began)
	p.in(p.millis(5, 5, 200, 800), func() {
		if request.isOver = true; !request.reset.IsZero() {
			info := fmt.Sprintf(`"rate_limit_info":{"status":"rejected","rateLimitType":"five_hour","resetsAt":%d}`, request.reset.Unix())
			p.print(line(limitLine, `"type":"rate_limit_event"`, info), apiError("rate_limit", "You've hit your limit"))
			p.end("cancelled", result("success", true, `"api_error_status":429`, p.whose()))
			return
		}
		if p.print(says(p.next("m"), request.answer)); !p.mayMisbehave || p.rng.IntN(2) == 0 {
			p.end("completed", result("success", false, `"num_turns":1`, p.whose()))
			return
		}
		p.startAgent()
		folded := p.dequeue(func(q queued) bool { return q.id == "" || q.priority == "" && !q.isCommand() })
		for _, q := range folded {
			if p.hasHook && !q.onlyContext { // the answer is not waited for here, since an abort does no harm
				p.print(promptHook(p.next("hook"), q.text))
			}
		}
		p.life("started", (&liveCycle{taken: folded}).ids()...)
		p.cycle.taken = append(p.cycle.taken, folded...)
		p.remember(folded)
		p.ask()
	})
}

func (p *process) startAgent() {
	task, callID := p.next("task")+"k", p.next("call")
	p.print(calls(callID, "Agent"), taskStarted(task, callID, `"is_backgrounded":true`), returns(callID))
	p.after(p.millis(100, 500, 1500, 4000), func() {
		if !p.dead {
			report := p.next("R") + "."
			p.reports, p.queue = append(p.reports, report), append(p.queue, queued{text: "<" + task + ">" + report, priority: "later"})
			p.print(system(taskReport, "task_notification", str("task_id", task), str("status", "completed"), str("summary", report)))
			p.work()
		}
	})
}

func (p *process) end(state string, result call) {
	p.print(result)
	p.life(state, p.cycle.ids()...)
	p.cycle = nil
	p.in(time.Millisecond, p.work)
}
