package web

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/web/internal/chat"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file has the routes of the AI SDK. Package chat says what a view is in its terms.

func (c *call) chatHistory() error {
	count, err := c.number("turns", 0, math.MaxInt32)
	if err != nil {
		return err
	}
	v, err := c.thread.View(c.r.Context(), int(count))
	if errors.Is(err, host.ErrNoThread) {
		return reply(c, []chat.Message{}, nil)
	}
	if err != nil {
		return err
	}
	messages, err := chat.History(c.id, v, func(input string) ([]dialect.File, error) {
		in, err := c.thread.Input(c.r.Context(), input)
		if errors.Is(err, host.ErrNoInput) { // an earlier release kept no files
			return nil, nil
		}
		return in.Files, err
	})
	return reply(c, messages, err)
}

// chatView goes back to where the user last spoke.
func (c *call) chatView() (v host.View, err error) {
	for count := 2; ; count *= 4 {
		if v, err = c.thread.View(c.r.Context(), count); err != nil || v.Earlier == 0 || chat.HasUserMessage(v.Thread) || count > mostTurns {
			return v, err
		}
	}
}

func (c *call) resumeChat() error {
	v, err := c.chatView()
	if errors.Is(err, host.ErrNoThread) || err == nil && len(v.Thread.Turns)+len(v.Thread.Queued) == 0 {
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if err != nil {
		return err
	}
	return c.streamChat(v, (*chat.Stream).Replay)
}

func (c *call) chat() error {
	posted, err := chat.ReadPost(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	if err := c.choose(posted.Thread); err != nil {
		return err
	}
	switch {
	case posted.Input != nil:
		return c.chatPrompt(posted)
	case posted.Regenerates:
		return c.chatRetry(posted)
	}
	return c.chatAnswers(posted)
}

func (c *call) chatPrompt(posted chat.Post) error {
	in := *posted.Input
	earlier, err := c.thread.Input(c.r.Context(), in.ID)
	switch {
	case errors.Is(err, host.ErrNoInput):
		err = c.sendUnlessBlocked(in)
	case err != nil:
	case earlier.Text != in.Text || !slices.EqualFunc(earlier.Files, in.Files, func(a, b dialect.File) bool { return slices.Equal(a.Data, b.Data) }):
		err = conflict("edited", "a message that has been sent cannot be changed; send a new one")
	case posted.Regenerates:
		return c.chatRetry(posted)
	}
	if err != nil {
		return err
	}
	v, err := c.chatView()
	if err != nil {
		return err
	}
	return c.streamChat(v, func(s *chat.Stream) { s.AwaitAnswer(in.ID) })
}

// sendUnlessBlocked refuses a message that would wait behind a request, which the client could then no longer answer.
func (c *call) sendUnlessBlocked(in dialect.Input) error {
	v, err := c.thread.View(c.r.Context(), 1)
	switch {
	case errors.Is(err, host.ErrNoThread):
	case err != nil:
		return err
	case chat.IsBlocked(v.Thread):
		return conflict("waits_for_answer", "the message was not sent: answer the open request first, or stop the turn")
	}
	_, _, err = c.send(in)
	return err
}

func (c *call) chatRetry(posted chat.Post) error {
	before, err := c.chatView()
	if err != nil {
		return err
	}
	if posted.Input != nil && chat.DropOf(before.Thread, posted.Input.ID) != nil { // or else other work would be retried
		return conflict("dropped", "the message was not run; send it as a new one")
	}
	why, err := c.thread.RetryNow(c.r.Context())
	if err == nil && why != "" && why != retry.InProgress {
		err = noRetry(why)
	}
	if err != nil {
		return err
	}
	v, err := c.chatView()
	if err != nil {
		return err
	}
	return c.streamChat(v, func(s *chat.Stream) { s.AwaitRetry(before.Cursor.Seq, posted.Message) })
}

func (c *call) chatAnswers(posted chat.Post) error {
	v, err := c.thread.View(c.r.Context(), 1)
	if err != nil {
		return err
	}
	for _, request := range v.Thread.Requests {
		answer, isAnswered, err := posted.AnswerTo(request)
		if err != nil {
			return badRequest("%v", err)
		}
		if !isAnswered {
			continue
		}
		if err := c.thread.Answer(c.r.Context(), request.Request, answer); err != nil && !errors.Is(err, bridge.ErrNoRequest) {
			return err
		}
	}
	if v, err = c.chatView(); err != nil {
		return err
	}
	return c.streamChat(v, func(s *chat.Stream) { s.Continue(posted) })
}

// streamChat ends in an error if it is cut short, since a client takes a stream that just closes for a success.
func (c *call) streamChat(v host.View, start func(*chat.Stream)) error {
	s := c.newStream()
	defer s.close()
	c.w.Header().Set("X-Vercel-AI-UI-Message-Stream", "v1")
	s.begin()
	out := chat.NewStream(c.id, v.Thread, func(chunk chat.Chunk) { sendJSON(s, "", chunk) })
	start(out)
	card, err := v.Card, error(nil)
	if !out.IsOver() {
		card, err = c.followChat(s, v, out)
	}
	if err == nil {
		out.Finish(card)
	} else if told := s.why(err); told != nil {
		out.Fail(told.Error())
	}
	s.send("", []byte("[DONE]"))
	return nil
}

// followChat returns the thread's card as the stream ends.
func (c *call) followChat(s *stream, v host.View, out *chat.Stream) (host.Card, error) {
	for next, err := range c.thread.FollowFrom(s.ctx, v.Cursor) {
		if err = cmp.Or(err, s.ctx.Err()); err != nil {
			return host.Card{}, err
		}
		if out.Take(v.Thread.Apply(next.Event)); out.IsOver() {
			break
		}
	}
	return c.thread.Card(s.ctx)
}
