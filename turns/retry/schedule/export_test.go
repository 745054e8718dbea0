package schedule

import "time"

// SetWallClock lets a test move the clock without the timers, as a suspend does.
func (s *Scheduler) SetWallClock(now func() time.Time) { s.now = now }
