package session

import (
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
)

// maxQueued is far more than a CLI's queue holds.
const maxQueued = 1000

// queue follows the CLI's queue, since a prompt that joins a turn may be saved nowhere else.
//
// A row that takes something out seldom says what. So it marks a guess, and a row or an
// attachment that has the text then claims the right entry, and takes that guess back.
type queue struct {
	entries []queuedPrompt
	serial  int
	// claimed is the serial number of the latest entry that a row has claimed.
	claimed int
	// earlyClaims counts the attachments whose removal is still to come.
	earlyClaims int
}

type queuedPrompt struct {
	serial int
	// text is all that was queued, and words the part that a person typed.
	text, words string
	id          string
	at          time.Time
	cycle       int

	state   queueState
	takenAt time.Time
	// stated says that the state is no guess, and folded that a removal was surely into the running cycle.
	stated, folded bool
}

type queueState int

const (
	waiting  queueState = iota
	dequeued            // it gets a row of its own, unless it was cancelled
	removed             // it joins the running cycle, or on old CLIs gets a row
)

// removal is a "remove" row. Older CLIs give no text, id or reason.
type removal struct {
	text, id, reason string
	at               time.Time
	inGap            bool
	cycle            int
}

// queuedText is the text of a prompt as the queue's rows have it.
func queuedText(content jsonwalk.Value) string {
	var texts []string
	for block := range content.AsList {
		if text := block.Text() + block.Get("text").Text(); text != "" && !isEndBlock(text) {
			texts = append(texts, text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

func (q *queue) enqueue(p queuedPrompt) {
	q.serial++
	p.serial, p.text, p.words = q.serial, strings.Clone(p.text), strings.Clone(p.words)
	q.entries = append(q.entries[max(0, len(q.entries)+1-maxQueued):], p)
}

// find returns the oldest waiting entry that matches the first test that any matches, or nil.
func (q *queue) find(tests ...func(*queuedPrompt) bool) *queuedPrompt {
	for _, matches := range tests {
		for i := range q.entries {
			if p := &q.entries[i]; p.state == waiting && matches(p) {
				return p
			}
		}
	}
	return nil
}

func isTyped(p *queuedPrompt) bool { return p.words != "" }
func anyEntry(*queuedPrompt) bool  { return true }

func (q *queue) dequeue(at time.Time) {
	if p := q.find(isTyped, anyEntry); p != nil {
		p.state, p.takenAt = dequeued, at
	}
}

func (q *queue) remove(r removal) {
	isFold := r.reason == "" || r.reason == "absorbed_mid_turn"
	var p *queuedPrompt
	if r.text != "" {
		p = q.find(func(p *queuedPrompt) bool { return p.text == r.text })
	}
	switch {
	case p != nil:
	case isFold && q.earlyClaims > 0:
		q.earlyClaims--
		return
	case r.text != "": // the entry of a prompt with an image has no text
		if p = q.find(func(p *queuedPrompt) bool { return p.text == "" }); p != nil {
			p.text, p.words = strings.Clone(r.text), strings.Clone(withoutContext(r.text))
		}
	default: // an entry of an earlier cycle may be left from a process that died
		ofThisCycle := func(p *queuedPrompt) bool { return p.cycle == r.cycle }
		canFold := func(p *queuedPrompt) bool { return ofThisCycle(p) && !strings.HasPrefix(p.words, "/") }
		p = q.find(func(p *queuedPrompt) bool { return isTyped(p) && canFold(p) }, canFold, ofThisCycle, isTyped, anyEntry)
	}
	if p == nil {
		return
	}
	p.state, p.takenAt, p.id, p.folded = removed, r.at, strings.Clone(r.id), r.inGap || r.reason != ""
	p.stated = r.text != ""
	if !isFold {
		p.words = "" // it was cancelled, or handed to a subagent
	}
}

// claim takes out what a row or an attachment holds, and returns when it left the queue, if that is known.
// If the row is nothing but prompts that left together, it also returns those.
func (q *queue) claim(text string, how queueState) (takenAt time.Time, merged []queuedPrompt) {
	i := q.indexOf(text)
	if i < 0 && how == dequeued && slices.ContainsFunc(q.entries, func(p queuedPrompt) bool { return p.isLineOf(text) }) {
		return q.claimLines(text)
	}
	if i < 0 && strings.HasPrefix(text, "/") { // a command can be saved under another name, as /cost is
		i = slices.IndexFunc(q.entries, func(p queuedPrompt) bool { return p.state == dequeued && strings.HasPrefix(p.words, "/") })
	}
	if i < 0 {
		i = q.indexOfTextless(how)
	}
	if i >= 0 {
		takenAt = q.claimAt(i, how)
	}
	return takenAt, nil
}

// claimLines is claim for a row that has several entries, each on lines of its own.
func (q *queue) claimLines(text string) (takenAt time.Time, merged []queuedPrompt) {
	rest := "\n" + text + "\n"
	for {
		i := slices.IndexFunc(q.entries, func(p queuedPrompt) bool { return p.isLineOf(rest) })
		if i < 0 {
			break
		}
		if rest = strings.Replace(rest, "\n"+q.entries[i].text+"\n", "\n", 1); isTyped(&q.entries[i]) {
			merged = append(merged, q.entries[i])
		}
		takenAt = q.claimAt(i, dequeued)
	}
	if strings.TrimSpace(rest) != "" {
		return takenAt, nil
	}
	return takenAt, merged
}

// indexOf prefers an entry that has left the queue. A shell command is queued without its "! ".
func (q *queue) indexOf(text string) int {
	if len(q.entries) == 0 {
		return -1
	}
	words := withoutContext(text)
	same := func(p queuedPrompt) bool {
		return p.text == text || isTyped(&p) && (p.words == words || "! "+p.words == words)
	}
	if i := slices.IndexFunc(q.entries, func(p queuedPrompt) bool { return same(p) && p.state != waiting }); i >= 0 {
		return i
	}
	return slices.IndexFunc(q.entries, same)
}

// indexOfTextless finds the entry of a prompt with an image, which has no text. One that seems to wait is a row's
// only if another entry was wrongly guessed to have left. Otherwise the row never went through the queue.
func (q *queue) indexOfTextless(how queueState) int {
	i := slices.IndexFunc(q.entries, func(p queuedPrompt) bool { return p.text == "" && p.state != dequeued })
	if i < 0 || how == removed || q.entries[i].state == removed {
		return i
	}
	if slices.ContainsFunc(q.entries, func(p queuedPrompt) bool { return p.state != waiting && !p.stated }) {
		return i
	}
	return -1
}

func (p queuedPrompt) isLineOf(text string) bool {
	return p.text != "" && strings.Contains("\n"+text+"\n", "\n"+p.text+"\n")
}

func (q *queue) claimAt(i int, how queueState) (takenAt time.Time) {
	claimed := q.entries[i]
	q.entries, q.claimed = slices.Delete(q.entries, i, i+1), claimed.serial
	if claimed.state != waiting {
		return claimed.takenAt
	}
	for i := range q.entries {
		if guess := &q.entries[i]; guess.state == how && !guess.stated {
			guess.state = waiting
			return guess.takenAt
		}
	}
	if how == removed {
		q.earlyClaims++
	}
	return time.Time{}
}

// take removes the entries that match, and returns those that a person typed.
func (q *queue) take(matches func(queuedPrompt) bool) (typed []queuedPrompt) {
	q.entries = slices.DeleteFunc(q.entries, func(p queuedPrompt) bool {
		if matches(p) && isTyped(&p) {
			typed = append(typed, p)
		}
		return matches(p)
	})
	return typed
}

// takeRemovedBy is for a response. The queue's rows are written at once and a message a little
// later, so only what left before the response can be in it.
func (q *queue) takeRemovedBy(at time.Time) []queuedPrompt {
	q.take(func(p queuedPrompt) bool { return p.state == dequeued && p.takenAt.Before(at) })
	return q.take(func(p queuedPrompt) bool { return p.state == removed && !p.takenAt.After(at) })
}

// takeDequeued is for a response whose prompt's row is damaged.
func (q *queue) takeDequeued() []queuedPrompt {
	return q.take(func(p queuedPrompt) bool { return p.state == dequeued })
}

// takeFolded is for a cycle that ends with no further response. What else was removed was cancelled.
func (q *queue) takeFolded() []queuedPrompt {
	q.earlyClaims = 0
	folded := q.take(func(p queuedPrompt) bool { return p.state == removed && p.folded })
	q.take(func(p queuedPrompt) bool { return p.state == removed })
	return folded
}

// takeOvertaken is for the first row of a new process. What was queued before it was the last one's.
func (q *queue) takeOvertaken() []queuedPrompt {
	return q.take(func(p queuedPrompt) bool { return p.state == waiting && p.serial < q.claimed })
}

func (q *queue) takeWaiting() []queuedPrompt {
	return q.take(func(p queuedPrompt) bool { return p.state == waiting })
}

// takeBackAll is for a person who calls the prompts back to edit them.
func (q *queue) takeBackAll() {
	q.take(func(p queuedPrompt) bool { return p.state == waiting && (isTyped(&p) || p.text == "") })
}

func (q *queue) takeBackOne(text string) {
	for i, p := range slices.Backward(q.entries) {
		if p.state == waiting && (p.text == text || text == "" && isTyped(&p)) {
			q.entries = slices.Delete(q.entries, i, i+1)
			return
		}
	}
}
