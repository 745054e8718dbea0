package session

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// This file acts on the rows in the user's role, and on the queue.

func (c *Converter) userRow(r *Row) {
	hasNewID := r.promptID != "" && c.promptID != "" && r.promptID != c.promptID
	c.promptID = cmp.Or(r.promptID, c.promptID)
	if m, results := resultsOf(r, author{}); m != nil {
		c.resultRow(r, m, results)
		return
	}
	var blocks []recent.Key
	for block := range r.content().AsList {
		blocks = append(blocks, recent.KeyOf(cmp.Or(block.Text(), block.Get("text").Text(), block.Get("type").Text())))
	}
	if c.history.isCopy(r, blocks...) {
		return
	}
	if r.get("isCompactSummary").AsBool() {
		c.compactSummary(r)
		return
	}
	c.noteSession(r)
	c.usage.root.separate()
	origin := c.originOf(r)
	s := speechOfRow(r, origin)
	if s.interrupt != "" {
		c.interrupted(r, s.interrupt)
	}
	if woken := s.wakeOrigin(origin); woken != "" {
		c.wake(r, s, woken)
		return
	}
	c.endTasks(s.reports)
	switch {
	case origin == autoContinuation && r.meta && !s.isEmpty() && c.cycle.awaits != firstAnswer: // the one meta row that is an input
		c.prompt(r, s)
	case isTypedByPerson(r, origin) && (isHookStop(s.text) || hookFeedback.MatchString(s.text)): // a person has pasted the CLI's words
		c.prompt(r, s)
	case isCaveat(s.text) && (r.meta || !r.get("promptSource").Exists()):
		c.afterCaveat = true
	case isHookStop(s.text) && c.cycle.awaits == firstAnswer:
		c.hookStopped(s.text)
	case r.meta && strings.HasPrefix(s.text, "[Your previous response had no visible output"):
		c.cycle.markEndedInOrder()
		c.cycle.calledModel = true
	case s.isEmpty() || hookFeedback.MatchString(s.text) || isHookStop(s.text):
	case r.meta:
		c.metaRow(r, s, hasNewID)
	case isCompact(s.text) && len(s.files) == 0:
		c.bareCompact(r, s.text)
	case !c.commandText(r, s.text):
		c.prompt(r, s)
	}
}

// continuation is what a resumed CLI adds to a conversation. It is an input only if a model answers it.
const continuation = "Continue from where you left off."

// metaRow looks for a scheduled prompt of a CLI that gives it no origin. All that marks one is that it comes
// after a turn's end. Within a turn such a row is a skill's text or a nudge, and after a command its output.
func (c *Converter) metaRow(r *Row, s speech, hasNewID bool) {
	if !c.cycle.open || c.cycle.awaits != nothing || c.afterCaveat {
		return
	}
	switch {
	case s.text == continuation:
		c.cycle.continuedBy = strings.Clone(r.uuid)
	case c.cycle.over || c.queue.indexOf(s.text) >= 0 || hasNewID && c.cycle.command == noCommand:
		c.wake(r, s, "scheduled")
	}
}

func isTypedByPerson(r *Row, origin string) bool {
	return !r.meta && origin == "human" && r.get("promptSource").Exists()
}

// speechOfRow believes a row that says it is a person's prompt, whatever its words look like.
func speechOfRow(r *Row, origin string) speech {
	s := speechOf(r.content(), r.version)
	if r.meta || !startsTurn(origin) || !s.isEmpty() {
		return s
	}
	var (
		isPrompt    = r.get("promptSource").Exists()
		quotesMark  = isPrompt && s.interrupt != ""
		quotesTask  = len(s.reports) > 0 && (isPrompt && s.reports[0].id == "" || isTypedByPerson(r, origin))
		quotesAPeer = s.fromPeer && origin == "human"
	)
	if quotesMark || quotesTask || quotesAPeer {
		return speech{text: queuedText(r.content())}
	}
	return s
}

func (c *Converter) originOf(r *Row) string {
	origin := r.get("origin.kind").Text()
	if origin == "" && r.meta {
		origin = r.get("turnOrigin").Text() // a scheduled prompt
	}
	if c.ownAgent {
		return "" // its prompts are its parent's
	}
	return origin
}

// resultsOf decodes a row only if it has tool results.
func resultsOf(r *Row, by author) (*Message, []dialect.ToolResult) {
	if !r.hasBlock("tool_result") {
		return nil, nil
	}
	m := messageOf(r, by)
	if u, ok := m.Body.(*dialect.User); ok && len(u.Results) > 0 {
		return m, u.Results
	}
	return nil, nil
}

func (c *Converter) resultRow(r *Row, m *Message, results []dialect.ToolResult) {
	var blocks []recent.Key
	for _, result := range results {
		blocks = append(blocks, recent.KeyOf("result", result.CallID))
	}
	if c.history.isCopy(r, blocks...) {
		return
	}
	if strings.HasPrefix(results[0].Output, "[Tool call interrupted: the session ended") {
		c.cycle.died = c.cycle.open // a resumed CLI makes this result up
		return
	}
	c.noteSession(r)
	c.advance()
	c.history.moveToCurrent(r)
	c.usage.root.separate()
	c.cycle.wakeInCall = "" // it was folded in
	for _, result := range results {
		delete(c.cycle.unreturned, result.CallID)
		c.callReturned(r, result)
	}
	if c.cycle.awaits == firstAnswer {
		c.cycle.awaits = nextAnswer
	}
	if r.endsTurn {
		c.cycle.markEndedInOrder()
	}
	c.writeRootMessage(m)
	if r.hasBlock("text") {
		c.besideResults(r)
	}
}

// besideResults takes what a person typed while approving a tool.
func (c *Converter) besideResults(r *Row) {
	s := speechOf(r.content(), r.version)
	c.endTasks(s.reports)
	if s.interrupt != "" {
		c.cycle.markEndedInOrder()
	}
	// The CLI says "Tool loaded." itself, and puts the pictures that a tool returns here.
	if s.text != "" && s.text != "Tool loaded." && !r.meta && !hookFeedback.MatchString(s.text) {
		c.accept(c.now, userLine(r.uuid, s.text, s.files))
	}
}

func (c *Converter) interrupted(r *Row, mark string) {
	c.advance()
	c.history.moveToCurrent(r)
	c.joinRemoved(c.queue.takeFolded())
	c.finishFork()
	c.finishOpenDelegations()
	l := userLine(r.uuid, mark, nil)
	l.Inputs = c.cycle.newlyNamed()
	c.writeRoot(l)
	c.cycle.markEndedInOrder()
}

func (c *Converter) wake(r *Row, s speech, origin string) {
	c.queue.claim(queuedText(r.content()), dequeued)
	// A row that is only for the transcript asks for no answer, and one after a prompt gets that prompt's.
	asksAnswer := !r.get("queueTranscriptOnly").AsBool()
	switch {
	case len(c.cycle.unreturned) > 0 && !c.cycle.died:
		c.cycle.wakeInCall = origin
	case c.cycle.awaits != firstAnswer || c.cycle.died:
		c.closeCycle(byWake)
	}
	c.endTasks(s.reports)
	if asksAnswer && !c.cycle.open {
		if r.parent != 0 {
			c.writeRewind(r.parent)
		}
		c.openCycle(origin)
	}
	c.history.moveToCurrent(r)
}

func (c *Converter) prompt(r *Row, s speech) {
	l := userLine(r.uuid, s.text, s.files)
	l.ContextOnly = r.get("queueTranscriptOnly").AsBool()
	isSkill := c.afterCaveat && strings.HasPrefix(s.text, "/")
	c.startInput(r, cmp.Or(queuedText(r.content()), s.text), l)
	switch {
	case l.ContextOnly:
		c.cycle.markEndedInOrder()
	case isSkill:
		c.cycle.command = forkedSkill
	}
}

// startInput opens a cycle for an input, unless the open one takes it. queued is its text in the queue.
func (c *Converter) startInput(r *Row, queued string, input line) {
	takenAt, merged := c.queue.claim(queued, dequeued)
	// Prompts that left the queue together can each have a row, and get one answer.
	together := r.promptID != "" && r.promptID == c.cycle.promptID || !r.at.IsZero() && r.at.Equal(c.cycle.start) ||
		!takenAt.IsZero() && takenAt.Before(c.cycle.start)
	if c.cycle.awaits != firstAnswer || c.cycle.died || !together {
		c.closeCycle(byPrompt)
		c.announceRewind(r, queued)
		c.openCycle("")
		c.cycle.promptID = strings.Clone(r.promptID)
	}
	c.afterCaveat = false
	c.history.moveToCurrent(r)
	if len(merged) < 2 || len(input.Files) > 0 {
		c.accept(c.now, input)
		return
	}
	merged[0].id = r.uuid
	for _, p := range merged {
		c.accept(c.now, p.line())
	}
}

func (c *Converter) announceRewind(r *Row, text string) {
	name, isCommand := strings.CutPrefix(text, "/")
	// A plan that is accepted with a cleared context is the first prompt of the new one.
	isPlan := strings.HasPrefix(text, "Implement the following plan:") || r.get("planContent").Exists()
	isNewPlan := isPlan && !c.followsPlan && c.history.placeOf(r.parent) == 0
	if c.history.enterSession(r.sessionID) || isCommand && dialect.ClearsContext(name) || isNewPlan {
		c.branches.startAnew()
		c.followsPlan = isNewPlan
	}
	if r.saysParent {
		c.writeRewind(r.parent)
	}
}

// writeRewind is for what goes on from a row, or from none.
func (c *Converter) writeRewind(from recent.Key) {
	if abandoned, restored := c.branches.goOnFrom(c.history.placeOf(from)); abandoned != nil || restored != nil {
		c.out.write(c.now, line{Type: "system", Subtype: "transcript_rewound", Turns: abandoned, Restored: restored})
	}
}

func hookStopLine(note string) line {
	return line{Type: "system", Subtype: "informational", Content: note, StopsPrompt: true}
}

func (c *Converter) hookStopped(note string) {
	if !c.cycle.hookStopped {
		c.writeRoot(hookStopLine(note))
	}
	c.cycle.markEndedInOrder()
	c.cycle.hookStopped = true
}

func (c *Converter) queueRow(r *Row) {
	text := queuedText(r.get("content"))
	switch r.get("operation").Text() {
	case "enqueue":
		s := speechOf(r.get("content"), c.init.Version)
		c.tasks.queue(c.now, s.reports)
		if s.wakeOrigin("") != "" {
			s.text = ""
		}
		c.queue.enqueue(queuedPrompt{text: text, words: s.text, at: c.now, cycle: c.history.current})
	case "dequeue":
		c.queue.dequeue(c.now)
	case "remove":
		c.queue.remove(removal{
			text: text, id: r.get("commandUuid").Text(), reason: r.get("reason").Text(),
			at: c.now, inGap: c.cycle.canJoinPrompt(), cycle: c.history.current,
		})
	case "popAll":
		c.queue.takeBackAll()
	case "popOne":
		c.queue.takeBackOne(text)
	}
}

// foldedCommand takes the attachment that says what the CLI folded into a running cycle.
func (c *Converter) foldedCommand(r *Row) {
	folded := r.get("attachment")
	content := folded.Get("prompt")
	if c.history.isCopy(r, recent.KeyOf("folded", content.JSON())) {
		return
	}
	s := speechOf(content, c.init.Version)
	c.queue.claim(queuedText(content), removed)
	if len(s.reports) > 0 && c.cycle.open {
		c.advance()
	}
	c.endTasks(s.reports)
	origin := folded.Get("origin.kind").Text()
	isPrompt := cmp.Or(folded.Get("commandMode").Text(), "prompt") == "prompt" && (!folded.Get("isMeta").AsBool() || origin == autoContinuation)
	if !isPrompt || s.isEmpty() || s.wakeOrigin(origin) != "" {
		return
	}
	if !c.cycle.open {
		c.openCycle("")
	}
	c.accept(c.now, userLine(cmp.Or(folded.Get("source_uuid").Text(), r.uuid), s.text, s.files))
}

// joinRemoved adds to the open cycle the prompts that only the queue's rows have.
func (c *Converter) joinRemoved(prompts []queuedPrompt) {
	for _, p := range prompts {
		c.accept(p.at, p.line())
	}
}

// acceptLost is for prompts that the CLI never took up. The exit that follows drops them.
func (c *Converter) acceptLost(prompts []queuedPrompt) {
	for _, p := range prompts {
		c.out.writePrompt(p.at, p.line())
	}
}

func (p queuedPrompt) line() line {
	return userLine(cmp.Or(p.id, "queued-"+strconv.Itoa(p.serial)), p.words, nil)
}
