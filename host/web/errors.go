package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// refusal is an error as a caller gets it. docs/web.md lists the codes.
type refusal struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
	// Reason is set for "no_retry".
	Reason retry.Reason `json:"reason,omitempty"`
}

func (r *refusal) Error() string { return r.Code + ": " + r.Message }

var (
	errNoRoute     = &refusal{status: http.StatusNotFound, Code: "no_route", Message: "no route has this method and path"}
	errTooLarge    = &refusal{status: http.StatusRequestEntityTooLarge, Code: "too_large", Message: "the body has over 32 MiB"}
	errStaleCursor = &refusal{status: http.StatusGone, Code: "stale_cursor", Message: "the cursor is not of this thread, but of one that has been deleted"}
)

func badRequest(format string, args ...any) error {
	return &refusal{status: http.StatusBadRequest, Code: "bad_request", Message: fmt.Sprintf(format, args...)}
}

func forbidden(format string, args ...any) error {
	return &refusal{status: http.StatusForbidden, Code: "forbidden", Message: fmt.Sprintf(format, args...)}
}

func conflict(code, message string) *refusal {
	return &refusal{status: http.StatusConflict, Code: code, Message: message}
}

// explain says no more of an unforeseen error than that there was one, since its text can name machines and files.
func (c *call) explain(err error) *refusal {
	if known := new(*refusal); errors.As(err, known) {
		return *known
	}
	for _, kind := range []struct {
		status int
		code   string
		errs   []error
	}{
		{http.StatusBadRequest, "bad_request", []error{bridge.ErrBadInput, bridge.ErrBadAnswer, store.ErrBadName, host.ErrBadSettings, host.ErrBadCursor}},
		{http.StatusNotFound, "no_thread", []error{host.ErrNoThread}},
		{http.StatusNotFound, "no_input", []error{host.ErrNoInput}},
		{http.StatusNotFound, "no_request", []error{bridge.ErrNoRequest}},
		{http.StatusMisdirectedRequest, "not_served", []error{host.ErrNotServed}},
		{http.StatusServiceUnavailable, "closing", []error{host.ErrClosed}},
	} {
		for _, one := range kind.errs {
			if errors.Is(err, one) {
				return &refusal{status: kind.status, Code: kind.code, Message: err.Error()}
			}
		}
	}
	if errors.As(err, new(*dialect.Refusal)) {
		return conflict("refused", err.Error())
	}
	if c.r.Context().Err() == nil {
		c.opts.Log.Error("claudeturns: a request has failed", "route", c.r.Pattern, "thread", c.access.prefix()+c.id, "error", err)
	}
	return &refusal{status: http.StatusServiceUnavailable, Code: "unavailable", Message: "the server cannot do that now; its log says why"}
}

func (c *call) refuse(err error) {
	told := c.explain(err)
	if told.status == http.StatusServiceUnavailable {
		c.w.Header().Set("Retry-After", "1")
	}
	body, _ := json.Marshal(told) // it has only strings
	c.write(told.status, "application/json", append(body, '\n'))
}
