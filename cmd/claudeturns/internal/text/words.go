package text

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// Count gives "1 turn" or "2 turns".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Some gives "2 failed", or nothing for none.
func Some(n int, adjective string) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n) + " " + adjective
}

// Tokens gives "1.2k".
func Tokens(n int64) string {
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1fB", float64(n)/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return strconv.FormatInt(n, 10)
}

// Size gives "70 B" or "1.2 kB".
func Size(bytes int64) string {
	switch {
	case bytes >= 1e6:
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	case bytes >= 1e3:
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprint(bytes, " B")
}

// Dollars gives "$0.0012".
func Dollars(m turns.Money) string { return fmt.Sprintf("$%.4f", float64(m)/float64(turns.Dollar)) }

// Duration gives "0.1s" or "2m5s".
func Duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Instant gives a date and time with its zone.
func Instant(t time.Time) string { return t.Format("2006-01-02 15:04:05 MST") }

// Join leaves out the parts that are empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// Words gives "usage limit" for "usage_limit".
func Words[S ~string](name S) string { return strings.ReplaceAll(string(name), "_", " ") }

// Tone is how a line is set off. It is also a class of the page's style sheet.
type Tone string

// The tones.
const (
	Plain   Tone = ""
	Strong  Tone = "strong"
	Quiet   Tone = "quiet"
	Good    Tone = "good"
	Bad     Tone = "bad"
	Warning Tone = "warning"
	Action  Tone = "action"
)

var colours = map[Tone]string{Strong: "1", Quiet: "2", Bad: "31", Good: "32", Warning: "33", Action: "36"}

// Colour says whether a terminal's colours are wanted.
type Colour bool

// Paint takes a safe text.
func (c Colour) Paint(tone Tone, text string) string {
	if !c || tone == Plain || text == "" {
		return text
	}
	return "\x1b[" + colours[tone] + "m" + text + "\x1b[0m"
}
