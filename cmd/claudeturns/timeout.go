package main

import (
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

func (t timeout) endsBefore(at time.Time) bool { return t.length > 0 && t.end.Before(at) }

// isUp gives one value at the end, if there is one.
func (t timeout) isUp() <-chan time.Time {
	if t.length == 0 {
		return nil
	}
	return time.After(time.Until(t.end))
}

func (t timeout) err() error { return fmt.Errorf("the timeout of %v is up", t.length) }
