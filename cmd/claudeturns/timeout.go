package main

import (
	"context"
	"fmt"
	"time"
)

// timeout bounds a whole run. The zero value is none.
type timeout struct {
	length time.Duration
	end    time.Time
}

func timeoutOf(length time.Duration) timeout {
	if length == 0 {
		return timeout{}
	}
	return timeout{length, time.Now().Add(length)}
}

func (t timeout) endsBefore(at time.Time) bool { return t.length > 0 && !t.end.After(at) }

func (t timeout) context() (context.Context, context.CancelFunc) {
	if t.length == 0 {
		return context.WithCancel(context.Background())
	}
	return context.WithDeadline(context.Background(), t.end)
}

func (t timeout) err() error { return fmt.Errorf("the timeout of %v is up", t.length) }

func (t timeout) beforeRetry(at time.Time) error {
	return fmt.Errorf("no retry: it would be due at %s, after the timeout of %v", instant(at), t.length)
}
