package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

type stormReport struct {
	Safe bool `json:"safe"`
	// Storm says that there was more than one 429, with no clean minute since.
	Storm   bool      `json:"storm"`
	Last429 time.Time `json:"last_429,omitzero"`
	SafeAt  time.Time `json:"safe_at,omitzero"`
}

// watch follows the 429s of some files.
type watch struct {
	files  []string
	thread string
	// offset is from the machine's clock to --now, and shifted says there is one.
	offset  time.Duration
	shifted bool
	storm   retry.Storm
	read    map[string]int64 // the last 429 of each file
	waits   bool
	looks   int
}

func (w *watch) now() time.Time { return time.Now().Add(w.offset) }

// passesOver reports that a file's error says nothing of a storm, and must not end the watch.
// The log of an agent that has only just started is empty or half a line, and one may be rotated away.
func (w *watch) passesOver(name string, err error) bool {
	if !errors.Is(err, transcript.ErrNoTranscript) {
		return w.looks > 0 && errors.Is(err, fs.ErrNotExist)
	}
	info, statErr := os.Stat(name)
	return w.waits || statErr == nil && info.Size() == 0
}

func (a *app) storm(args []string) (err error) {
	var (
		given time.Time
		w     = watch{read: map[string]int64{}}
	)
	flags := newFlags()
	format := formatFlag(flags, "json")
	nowFlag(flags, &given)
	thread := threadFlag(flags)
	flags.BoolVar(&w.waits, "wait", false, "read the files each minute until it is safe, for 15 minutes at most")
	if w.files, err = parse(flags, args, 1, math.MaxInt); err != nil {
		return err
	}
	w.thread = *thread
	if w.shifted = !given.IsZero(); w.shifted {
		w.offset = time.Until(given)
	}
	since := w.now()
	report, err := a.look(&w, cmp.Or(given, since))
	if err == nil && w.waits && !report.Safe {
		report, err = a.waitOut(&w, since, report)
	}
	switch {
	case err != nil:
		return err
	case *format == "json":
		err = sayJSON(a, report)
	case report.Last429.IsZero():
		a.say("Safe to start: no request was throttled.\n")
	case report.Safe:
		a.say(fmt.Sprintf("Safe to start: the last 429 was at %s.\n", instant(report.Last429)))
	default:
		a.say(fmt.Sprintf("Not safe to start before %s: %s.\n", instant(report.SafeAt), report.cause()))
	}
	if err == nil && !report.Safe {
		return status(exitNotWell)
	}
	return err
}

func (r stormReport) cause() string {
	if r.Storm {
		return "a storm of 429s, the last at " + instant(r.Last429)
	}
	return "a 429 at " + instant(r.Last429)
}

// look reads what is new in the files.
func (a *app) look(w *watch, now time.Time) (stormReport, error) {
	for _, name := range w.files {
		untimed := now
		if !w.shifted {
			untimed = written(name)
		}
		err := a.eachEvent(name, w.thread, func(e turns.Event) error {
			if !w.shifted && e.At.After(w.now()) { // its clock is ahead
				e.At = time.Time{}
			}
			// A 429 with no time of its own must not seem newer at each reading.
			if e.Seq > w.read[name] || !e.At.IsZero() {
				before := w.storm
				if w.storm.Observe(name, e, untimed); w.storm != before {
					w.read[name] = e.Seq
				}
			}
			return nil
		})
		if err != nil && !w.passesOver(name, err) {
			return stormReport{}, err
		}
		if err != nil && w.looks == 0 {
			a.note(fmt.Sprintf("Passing over %v.\n", err))
		}
	}
	w.looks++
	w.files = slices.DeleteFunc(w.files, func(name string) bool { return name == "-" })
	report := stormReport{Storm: w.storm.Active(now), Last429: w.storm.Last()}
	at := w.storm.StartAt(now, 0)
	if report.Safe = !at.After(now); !report.Safe {
		report.SafeAt = at.UTC()
	}
	return report, nil
}

// waitOut adds jitter, so that the agents that wait do not all start together.
func (a *app) waitOut(w *watch, since time.Time, report stormReport) (stormReport, error) {
	jitter := rand.Float64()
	for {
		now := w.now()
		release := w.storm.StartAt(since, jitter)
		if !release.After(now) {
			if !report.Safe {
				a.note("Gave up waiting after 15 minutes.\n")
			}
			return report, nil
		}
		a.note(fmt.Sprintf("Waiting for a clean minute after %s; until %s at least.\n", report.cause(), instant(release)))
		time.Sleep(min(release.Sub(now), time.Minute))
		var err error
		if report, err = a.look(w, w.now()); err != nil {
			return report, err
		}
	}
}
