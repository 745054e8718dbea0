package retry

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// The bounds on a wait that a server asks for. A shorter one would spend the
// next attempt inside the same minute's quota; quotas refill within the longer.
const (
	minWait = 10 * time.Second
	maxWait = time.Minute
)

// ClampRetryAfter keeps the wait after a 429 within 10 s to 60 s.
func ClampRetryAfter(wait time.Duration) time.Duration { return min(max(wait, minWait), maxWait) }

// ParseRetryAfter reads a Retry-After header: seconds, or an HTTP date, which is
// counted from now. A date in the past is no wait. Garbage gives ok == false.
func ParseRetryAfter(header string, now time.Time) (wait time.Duration, ok bool) {
	header = strings.TrimSpace(header)
	if strings.Trim(header, "0123456789.") == "" { // some gateways send a fraction
		seconds, err := strconv.ParseFloat(header, 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return 0, false
		}
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second)), true
	}
	// GMT is spelt out, because a zone's abbreviation would depend on the machine.
	for _, layout := range [...]string{"Mon, 02 Jan 2006 15:04:05 GMT", "Monday, 02-Jan-06 15:04:05 GMT", time.ANSIC} {
		if at, err := time.Parse(layout, header); err == nil {
			return max(at.Sub(now), 0), true
		}
	}
	return 0, false
}

// clockSlack is how long ago a clock time may be and still mean today: the CLI
// drops the seconds, and two clocks differ.
const clockSlack = 5 * time.Minute

// resolve returns the first instant from the failure on at which a clock in the
// zone shows the reset, or zero if the date does not exist.
func resolve(c turns.ResetClock, zone *time.Location, failed time.Time) time.Time {
	earliest := failed.Add(-clockSlack)
	year, month, day := earliest.In(zone).Date()
	if c.Month != 0 {
		// A dated reset is days ahead at most. One that is months ahead has passed.
		earliest = failed.AddDate(0, -6, 0)
		year, month, day = earliest.Year(), c.Month, c.Day
	}
	for next := range 3 {
		wall := time.Date(year, month, day+next, c.Hour, c.Minute, 0, 0, time.UTC)
		if c.Month != 0 {
			if wall = time.Date(year+next, month, day, c.Hour, c.Minute, 0, 0, time.UTC); wall.Day() != day {
				continue // February 29
			}
		}
		first, second := instants(wall, zone)
		if c.Month != 0 && first.Before(failed.Add(-clockSlack)) {
			first = second
		}
		for _, at := range [...]time.Time{first, second} {
			if !at.Before(earliest) {
				return at
			}
		}
	}
	return time.Time{}
}

// instants returns when a zone's clocks show a time. The two differ in the hour
// that repeats when daylight saving ends. In the hour that is skipped, both are
// as if the clocks had not moved.
func instants(wall time.Time, zone *time.Location) (first, second time.Time) {
	under := func(days int) (time.Time, bool) {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		at := wall.Add(-time.Duration(offset) * time.Second)
		_, actual := at.In(zone).Zone()
		return at, actual == offset
	}
	first, firstShown := under(-1)
	second, secondShown := under(1)
	switch {
	case !secondShown:
		return first, first
	case !firstShown:
		return second, second
	}
	return first, second
}

// nextMinute returns t itself if it is on a boundary.
func nextMinute(t time.Time) time.Time { return t.Add(time.Minute - 1).Truncate(time.Minute) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// part is a share of d, in whole milliseconds.
func part(d time.Duration, share float64) time.Duration {
	return time.Duration(float64(d) * unit(share)).Truncate(time.Millisecond)
}

func unit(random float64) float64 {
	if math.IsNaN(random) {
		return 0
	}
	return min(max(random, 0), 1)
}
