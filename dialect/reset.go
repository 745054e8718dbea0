package dialect

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// This file finds when a usage limit resets, in the words of its message.

var (
	limitEpoch = regexp.MustCompile(`limit reached\|(\d{1,15})`)
	limitClock = regexp.MustCompile(`(?i)resets?(?: at)? (?:([a-z]{3})[a-z]* (\d{1,2})(?:, \d{4})?(?:,| at) )?` +
		`(\d{1,2})(?::(\d\d))?[ \x{202f}]?([ap])m \(([\w/+-]+)\)`)
)

func setReset(f *turns.Error, given time.Time, text string) {
	f.ResetsAt = given
	if found := limitEpoch.FindStringSubmatch(text); given.IsZero() && found != nil {
		seconds, _ := strconv.ParseInt(found[1], 10, 64) // at most 15 digits
		f.ResetsAt = epoch(seconds)
	}
	if found := limitClock.FindStringSubmatch(text); f.ResetsAt.IsZero() && found != nil {
		f.ResetClock = parseClock(found[1:])
	}
}

// parseClock takes the groups of limitClock, and lets package time judge them.
func parseClock(group []string) turns.ResetClock {
	month, day, hour, minute, half, zone := group[0], group[1], group[2], group[3], group[4], group[5]
	at, err := time.Parse("3:04pm", hour+":"+cmp.Or(minute, "00")+strings.ToLower(half)+"m")
	if err != nil {
		return turns.ResetClock{}
	}
	clock := turns.ResetClock{Hour: at.Hour(), Minute: at.Minute(), Zone: zone}
	if month != "" {
		date, err := time.Parse("Jan 2", month+" "+day)
		if err != nil {
			return turns.ResetClock{}
		}
		clock.Month, clock.Day = date.Month(), date.Day()
	}
	return clock
}
