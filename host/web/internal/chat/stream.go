package chat

import (
	"cmp"
	"slices"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// Stream is one response. Start it in one of four ways, give it each change of its view until it is over, and finish it.
//
//	Replay        each message since the user spoke   until no turn is open or about to start
//	AwaitAnswer   the message that answers an input   until that ends
//	AwaitRetry    the message of a retry              until that ends
//	Continue      what is new in one message          until that ends
//
// Each also ends at a request to ask, and at a failure that is news to the client.
type Stream struct {
	name   string
	thread *view.Thread
	send   func(Chunk)

	// isWanted picks the reply to begin with, and mayCome reports that it still can. goesOn says that later
	// replies follow, which a client takes only when it resumes.
	isWanted func(reply) bool
	mayCome  func() bool
	goesOn   bool
	// since is the last event that is no news: where a replay began, or where the client was asked. It is zero for a new message.
	since int64
	// borrowedID, if set, is the id of the message.
	borrowedID string

	// current is nil until a reply has begun. entries has the ids of all of its entries, and calls of its tool parts.
	current        *reply
	entries, calls map[string]bool
	out            *sender
	// isOvertaken says that the thread has gone on to a reply that this response cannot hold.
	isOvertaken bool
	// input is the id of the one whose answer is awaited, if any.
	input string
}

// NewStream takes the name by which the client knows the thread.
func NewStream(name string, thread *view.Thread, send func(Chunk)) *Stream {
	return &Stream{name: name, thread: thread, send: send}
}

// Replay sends each message since the user last spoke, whole, and goes on for as long as the thread has work under way.
func (s *Stream) Replay() {
	s.since, s.goesOn = s.thread.Seq, true
	s.isWanted, s.mayCome = func(reply) bool { return true }, s.thread.HasPromptToStart
	replies, first := repliesOf(s.name, s.thread), 0
	for i, r := range replies {
		if r.followsUser() {
			first = i
		}
	}
	for _, r := range replies[first:] {
		s.begin(r)
	}
}

// AwaitAnswer sends the message that answers an input.
func (s *Stream) AwaitAnswer(input string) {
	isIt := func(p *view.Prompt) bool { return p.Input == input }
	s.input, s.mayCome = input, func() bool { return slices.ContainsFunc(s.thread.Queued, isIt) }
	s.await(func(r reply) bool { return slices.ContainsFunc(r.prompts, isIt) && !s.mayCome() })
}

// AwaitRetry sends the message of a retry that was asked for after an event.
//
// The client has dropped all after its last message. The retry takes the id of the first that it dropped,
// so that a later replay puts that one back in its place, and does not add it after the retry.
func (s *Stream) AwaitRetry(after int64, lastMessage string) {
	replies := repliesOf(s.name, s.thread)
	for i, r := range replies {
		isLast := func(p *view.Prompt) bool { return p.Input == inputID(lastMessage) }
		if slices.ContainsFunc(r.prompts, isLast) || i > 0 && replies[i-1].id == lastMessage {
			s.borrowedID = r.id
		}
	}
	s.mayCome = s.thread.HasPromptToStart
	s.await(func(r reply) bool { return r.from > after || r.isOpen() })
}

func (s *Stream) await(isWanted func(reply) bool) {
	s.isWanted = isWanted
	replies := repliesOf(s.name, s.thread)
	for i, r := range slices.Backward(replies) {
		if isWanted(r) {
			s.begin(r)
			s.isOvertaken = i < len(replies)-1
			return
		}
	}
}

// Continue sends what is new in the message whose approval a client has answered. A replay would double its text.
func (s *Stream) Continue(posted Post) {
	s.since, s.out, s.mayCome = posted.since, newSender(s.send), func() bool { return false }
	s.send(Chunk{Type: "start", MessageID: posted.Message})
	replies, at := repliesOf(s.name, s.thread), -1
	for i, r := range replies {
		if r.from <= s.since {
			at = i
		}
	}
	if s.isOvertaken = at < 0 || at < len(replies)-1; at >= 0 {
		s.enter(replies[at])
		for _, part := range s.current.parts() {
			if s.isNews(part) {
				s.out.part(part)
			}
		}
	}
	for _, answered := range posted.answers { // one with no result would be posted again and again
		if _, hasResult := s.out.calls[answered.ToolCallID]; !hasResult {
			s.out.part(withOutcome(answered.bare(), s.outcomeOf(answered)))
		}
	}
}

func (s *Stream) isNews(part Part) bool {
	if part.from == nil {
		return s.current.turn.EndSeq > s.since
	}
	return part.from.Seq > s.since || part.from.EndSeq > s.since || part.from.IsRunning()
}

// outcomeOf is that of a request that was made in an earlier message. If the view does not reach it, it takes the client's word.
func (s *Stream) outcomeOf(answered answeredPart) turns.Outcome {
	for entry := range s.thread.All() {
		if entry.Request != nil && entry.Request.Request == answered.request && entry.Request.Outcome != "" {
			return entry.Request.Outcome
		}
	}
	if *answered.Approval.Approved {
		return turns.OutcomeAllowed
	}
	return turns.OutcomeDenied
}

func (s *Stream) enter(r reply) {
	all := r.entries()
	s.current, s.entries, s.calls = &r, map[string]bool{}, ownCalls(all, r.turn)
	for _, entry := range all {
		s.entries[entry.ID] = true
	}
}

// begin sends all that a reply has so far. It is one step, in which a client finds each of its calls again.
func (s *Stream) begin(r reply) {
	if s.current != nil {
		s.send(Chunk{Type: "finish", MessageMetadata: s.current.metadata()})
	}
	s.enter(r)
	s.out = newSender(s.send)
	s.send(Chunk{Type: "start", MessageID: cmp.Or(s.borrowedID, r.id), MessageMetadata: r.metadata()})
	s.send(Chunk{Type: "start-step"})
	for _, part := range r.parts() {
		s.out.part(part)
	}
}

// Take is for each change of the view.
func (s *Stream) Take(change view.Change) {
	if change.Delta.Text != "" {
		s.takeDelta(change.Delta.Entry)
		return
	}
	beginsReply := len(change.Turns) > 0 && change.Turns[0].End == nil
	for _, entry := range change.Entries {
		if entry.Kind == view.KindPrompt {
			beginsReply = true
		} else if s.current != nil {
			s.takeEntry(entry)
		}
	}
	switch {
	case beginsReply:
		s.takeReply()
	case s.current != nil && s.current.turn.EndSeq == change.Seq && s.current.failure() != nil:
		s.out.part(failurePart(s.current.failure()))
	}
}

// takeDelta finds its text near the end of the turn.
func (s *Stream) takeDelta(id string) {
	if s.current == nil {
		return
	}
	for _, entry := range slices.Backward(s.current.turn.Entries) {
		if entry.ID == id {
			s.takeEntry(entry)
			return
		}
	}
}

// takeEntry passes over one of an earlier message, such as a step of a task that began there.
func (s *Stream) takeEntry(entry *view.Entry) {
	turn := s.current.turn
	if !s.entries[entry.ID] && !s.entries[entry.In] && (entry.In != turn.ID || entry.Seq < s.current.from) {
		return
	}
	s.entries[entry.ID], s.calls[entry.ID] = true, isOwnCall(entry, turn)
	if isTransient(entry) {
		s.send(Chunk{Type: "data-notice", Data: encode(entry), Transient: true})
	}
	for _, part := range partsOf(entry, turn, s.calls) {
		s.out.part(part)
	}
}

func (s *Stream) takeReply() {
	replies := repliesIn(s.name, s.thread.Turns[len(s.thread.Turns)-1])
	next := replies[len(replies)-1]
	if s.current != nil && s.current.turn == next.turn {
		s.current.to = next.from
	}
	switch {
	case s.goesOn || s.current == nil && s.isWanted(next):
		s.begin(next)
	case s.current != nil:
		s.isOvertaken = true
	}
}

// IsOver reports that the response has no more to wait for.
func (s *Stream) IsOver() bool {
	switch {
	case s.isOvertaken:
		return true
	case s.current == nil:
		return !s.mayCome() || IsBlocked(s.thread)
	case s.hasJustFailed() || s.current.requestToAsk(s.thread) != nil:
		return true
	}
	return !s.current.isOpen() && (!s.goesOn || !s.thread.HasPromptToStart())
}

func (s *Stream) hasJustFailed() bool {
	return s.current.failure() != nil && s.current.turn.EndSeq > s.since
}

// Finish takes the thread's card as it is by then.
func (s *Stream) Finish(card host.Card) {
	if s.current == nil {
		s.finishWithNoReply()
		return
	}
	if asked := s.current.requestToAsk(s.thread); asked != nil && !s.isOvertaken {
		for _, part := range withApproval(s.current.parts(), asked, s.thread.Seq) {
			if part.State == toolAsks || string(part.Output) == stillRuns || part.ID == view.EntryID(asked.Seq) {
				s.out.part(part)
			}
		}
	}
	metadata := s.current.metadata()
	metadata.State, metadata.RetryAt = card.State, card.RetryAt
	if s.hasJustFailed() { // a client reads nothing after an error
		s.send(Chunk{Type: "message-metadata", MessageMetadata: metadata})
		s.Fail(s.current.failure().Message)
		return
	}
	s.send(Chunk{Type: "finish", MessageMetadata: metadata})
}

func (s *Stream) finishWithNoReply() {
	switch drop := DropOf(s.thread, s.input); {
	case s.isOvertaken:
		s.send(Chunk{Type: "finish"})
	case s.goesOn: // a replay may have nothing to send
	case s.mayCome():
		s.Fail("waits_for_answer: the message is queued behind a request; load the history to answer that")
	case drop != nil:
		s.Fail("dropped: " + reasonOfDrop(drop))
	case s.input == "":
		s.Fail("dropped: the retry was not run")
	default:
		s.Fail("duplicate: the message was sent long ago; load the history")
	}
}

// Fail ends the response in an error.
func (s *Stream) Fail(why string) { s.send(Chunk{Type: "error", ErrorText: cmp.Or(why, "failed")}) }
