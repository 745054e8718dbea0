package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// heartbeat keeps a quiet stream from a proxy's timeout, and shows when its client is gone.
const heartbeat = 15 * time.Second

var errClientGone = errors.New("the client is gone")

// stream is a response of server-sent events. It begins with the first, or with begin.
type stream struct {
	call *call
	// ctx ends when the client is gone, or has lost its access.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// access is the caller's as of the last heartbeat.
	access  atomic.Pointer[Access]
	beating sync.WaitGroup

	mu       sync.Mutex
	hasBegun bool
}

// newStream returns one that must be closed.
func (c *call) newStream() *stream {
	s := &stream{call: c}
	s.ctx, s.cancel = context.WithCancelCause(c.r.Context())
	s.access.Store(&c.access)
	return s
}

func (s *stream) close() {
	s.cancel(nil)
	s.beating.Wait()
}

func (s *stream) begin() {
	if s.hasBegun {
		return
	}
	s.hasBegun = true
	header := s.call.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
	s.write(nil)
	if s.call.r.Method == http.MethodHead {
		s.cancel(errClientGone)
	}
	s.beating.Go(s.keepBeating)
}

func (s *stream) keepBeating() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		if err := s.authorizeAgain(); err != nil {
			s.cancel(err)
			return
		}
		s.write([]byte(": alive\n\n"))
	}
}

func (s *stream) authorizeAgain() error {
	access, err := s.call.authorize()
	switch {
	case err != nil:
		return err
	case access.Group != s.call.access.Group:
		return forbidden("your threads are no longer these")
	case s.call.id != "":
		_, err = access.nameOf(s.call.id)
	}
	s.access.Store(&access)
	return err
}

func (s *stream) write(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := (steadyWriter{s.call.w}).Write(data); err != nil {
		s.cancel(errClientGone)
	}
}

// send writes an event, after some of its fields, each of which ends in a newline.
func (s *stream) send(fields string, data []byte) {
	s.begin()
	event := make([]byte, 0, len(fields)+len(data)+len("data: \n\n"))
	s.write(append(append(append(append(event, fields...), "data: "...), data...), "\n\n"...))
}

func sendJSON[T any](s *stream, fields string, value T) {
	if data, err := json.Marshal(value); err != nil {
		s.cancel(err)
	} else {
		s.send(fields, data)
	}
}

// why returns what to tell the client of the error that has ended a stream, or nil if that is gone.
func (s *stream) why(err error) *refusal {
	if cause := context.Cause(s.ctx); cause != nil {
		err = cause
	}
	if s.clientIsGone(err) {
		return nil
	}
	return s.call.explain(err)
}

func (s *stream) clientIsGone(cause error) bool {
	return s.call.r.Context().Err() != nil || errors.Is(cause, errClientGone)
}

// end returns the error if a status can still tell of it. Otherwise an event does.
func (s *stream) end(err error) error {
	if !s.hasBegun {
		return err
	}
	if told := s.why(err); told != nil {
		sendJSON(s, "event: end\n", told.Error())
	}
	return nil
}
