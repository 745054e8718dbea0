package web

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file has the calls that give a thread work, answer it and stop it.

func (c *call) submit() error {
	var in dialect.Input
	if err := decode(c, &in); err != nil {
		return err
	}
	id, isDuplicate, err := c.send(in)
	return reply(c, struct {
		ID        string `json:"id"`
		Duplicate bool   `json:"duplicate"`
	}{id, isDuplicate}, err)
}

func (c *call) send(in dialect.Input) (id string, isDuplicate bool, err error) {
	if in.Text == "" && len(in.Files) == 0 {
		return "", false, badRequest(`the input has no "text"`)
	}
	if err := c.access.limitInput(&in); err != nil {
		return "", false, err
	}
	if id, err = c.thread.Submit(c.r.Context(), in); errors.Is(err, host.ErrDuplicate) {
		return id, true, nil
	}
	return id, false, err
}

func (c *call) readInput() error {
	in, err := c.thread.Input(c.r.Context(), c.r.PathValue("input"))
	return reply(c, in, err)
}

// readFile serves any text as plain text, so that no upload runs as a page of the app's.
func (c *call) readFile() error {
	in, err := c.thread.Input(c.r.Context(), c.r.PathValue("input"))
	if err != nil {
		return err
	}
	i, err := strconv.Atoi(c.r.PathValue("file"))
	if err != nil || i < 0 || i >= len(in.Files) {
		return &refusal{status: http.StatusNotFound, Code: "no_input", Message: "the input has no such file; they count from 0"}
	}
	c.w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	c.write(http.StatusOK, in.Files[i].SafeMediaType(), in.Files[i].Data)
	return nil
}

func (c *call) withdraw() error {
	isWithdrawn, err := c.thread.Withdraw(c.r.Context(), c.r.PathValue("input"))
	return reply(c, struct {
		Withdrawn bool `json:"withdrawn"`
	}{isWithdrawn}, err)
}

func (c *call) answer() error {
	var answer dialect.Answer
	if err := decode(c, &answer); err != nil {
		return err
	}
	if err := c.access.checkAnswer(answer); err != nil {
		return err
	}
	return c.done(c.thread.Answer(c.r.Context(), c.r.PathValue("request"), answer))
}

func (c *call) interrupt() error { return c.done(c.thread.Interrupt(c.r.Context())) }

func (c *call) stopTask() error {
	return c.done(c.thread.StopTask(c.r.Context(), c.r.PathValue("task")))
}

func (c *call) retry() error {
	why, err := c.thread.RetryNow(c.r.Context())
	if err == nil && why != "" {
		err = noRetry(why)
	}
	return c.done(err)
}

func noRetry(why retry.Reason) error {
	told := conflict("no_retry", "there is nothing to retry now: "+string(why))
	told.Reason = why
	return told
}
