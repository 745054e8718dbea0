package retry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

const (
	stormGap  = 2 * time.Minute // two 429s within it are a storm
	cleanTime = time.Minute     // with none, a storm is over
	maxHold   = 15 * time.Minute
)

// Storm watches the 429s of one account, over all of its threads. A storm is a
// rate_limit error within two minutes of another. The zero value is calm.
type Storm struct {
	// latest holds the newest sightings first, down to the first two that make a storm. Those
	// two are all that a retry depends on. The lone ones above them may be from a clock that is
	// ahead, and must not hide them.
	latest [maxSightings]sighting
}

const maxSightings = 16

// sighting names its event, so that seeing one twice counts once.
type sighting struct {
	At     time.Time `json:"at"`
	Thread string    `json:"thread"`
	Seq    int64     `json:"seq"`
}

// Observe takes any event of any thread, in any order. It happened at its own
// time, or at now if it has none.
//
// The CLI's own retries and the failures of subagents count, in drain too. Usage
// limits do not, and one failure counts once.
func (s *Storm) Observe(thread string, e turns.Event, now time.Time) {
	if err := errorOf(e); err != nil && err.Category == turns.CategoryRateLimit {
		s.add(sighting{cmp.Or(e.At, now).UTC(), thread, e.Seq})
	}
}

func errorOf(e turns.Event) *turns.Error {
	switch b := e.Body.(type) {
	case *turns.TurnCompleted:
		return b.Error
	case *turns.ProviderError:
		return &b.Error
	case *turns.ItemCompleted:
		if b.Item.Kind != turns.KindCompaction { // its turn fails on the same error
			return b.Item.Error
		}
	case *turns.TaskCompleted:
		return b.Error
	case *turns.Notice:
		return b.Error
	case *turns.DrainSuppressed:
		if !b.Duplicate {
			return b.Error
		}
	}
	return nil
}

func (s *Storm) add(seen sighting) {
	for _, old := range s.latest {
		if !old.At.IsZero() && old.Thread == seen.Thread && old.Seq == seen.Seq {
			return
		}
	}
	all := append(s.sightings(), seen)
	slices.SortFunc(all, func(a, b sighting) int {
		return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.Thread, a.Thread), cmp.Compare(b.Seq, a.Seq))
	})
	if i := firstPair(all); i >= 0 {
		all = all[:i+2]
	}
	*s = Storm{}
	copy(s.latest[:], all)
}

// sightings returns a copy of those that there are.
func (s Storm) sightings() []sighting {
	return slices.DeleteFunc(s.latest[:], func(seen sighting) bool { return seen.At.IsZero() })
}

// firstPair returns the index of the newest sighting that is close to the one before it, or -1.
func firstPair(newestFirst []sighting) int {
	for i := 1; i < len(newestFirst) && !newestFirst[i].At.IsZero(); i++ {
		if newestFirst[i-1].At.Sub(newestFirst[i].At) <= stormGap {
			return i - 1
		}
	}
	return -1
}

// Merge adds what another value has seen, so that processes can share a storm.
// The order of merging does not matter, and neither does merging twice.
func (s *Storm) Merge(other Storm) {
	for _, seen := range other.latest {
		if !seen.At.IsZero() {
			s.add(seen)
		}
	}
}

// Last returns the time of the latest 429, or zero.
func (s Storm) Last() time.Time { return s.latest[0].At }

// Active reports whether there is a storm, and no clean minute has followed it.
func (s Storm) Active(now time.Time) bool {
	last := s.lastOfStorm()
	return !last.IsZero() && now.Before(last.Add(cleanTime))
}

// lastOfStorm returns the time of the last 429 of the latest storm, or zero.
func (s Storm) lastOfStorm() time.Time {
	if i := firstPair(s.latest[:]); i >= 0 {
		return s.latest[i].At
	}
	return time.Time{}
}

// RetryAt returns when a retry that falls due may go. In a storm, that is the
// first minute boundary after a clean minute, plus jitter from random (0 up to
// 1), but at most 15 minutes after due. Ask again then: the storm may have gone on.
func (s Storm) RetryAt(due time.Time, random float64) time.Time {
	return holdAfter(s.lastOfStorm(), due, random)
}

// StartAt is [Storm.RetryAt] for an agent that has wanted to start since some
// time. It waits after even one 429, because a new agent adds to the load. A lone one
// that lies beyond the 15 minutes is taken to be from a wrong clock.
func (s Storm) StartAt(since time.Time, random float64) time.Time {
	last := s.lastOfStorm()
	for _, seen := range s.latest {
		if !seen.At.After(since.Add(maxHold)) {
			last = later(last, seen.At)
		}
	}
	return holdAfter(last, since, random)
}

func holdAfter(last429, since time.Time, random float64) time.Time {
	if last429.IsZero() {
		return since
	}
	release := nextMinute(last429.Add(cleanTime)).Add(part(boundaryJitter, random))
	if bound := since.Add(maxHold); release.After(bound) {
		return bound
	}
	return later(since, release)
}

type stormJSON struct {
	Format int        `json:"format"`
	Latest []sighting `json:"latest,omitempty"`
}

// MarshalJSON writes the storm's state.
func (s Storm) MarshalJSON() ([]byte, error) {
	return json.Marshal(stormJSON{stormFormat, s.sightings()})
}

// UnmarshalJSON reads the storm's state.
func (s *Storm) UnmarshalJSON(data []byte) error {
	var saved stormJSON
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("retry state: %w", err)
	}
	if err := checkFormat(saved.Format, stormFormat); err != nil {
		return fmt.Errorf("retry state: %w", err)
	}
	*s = Storm{}
	for _, seen := range saved.Latest {
		s.add(seen)
	}
	return nil
}
