package dialect

import (
	"fmt"
	"slices"
)

type version [3]int

// The changes in the CLI that nothing in a stream shows. Each was found by running
// this version and the one before it.
var (
	// firstWaking calls the model by itself when background work ends.
	firstWaking = version{2, 1, 41}
	// firstMerging answers all queued inputs in one cycle (live/queued-2.1.85).
	firstMerging = version{2, 1, 85}
	// firstOrigin says on a wake's result that it is one.
	firstOrigin = version{2, 1, 124}
	// firstLifecycle prints lifecycle lines.
	firstLifecycle = version{2, 1, 206}
)

// firstUntriedTotals follows the last version that was seen to start its totals
// from zero in a resumed session. Later ones are judged by their numbers.
var firstUntriedTotals = version{2, 1, 239}

// parseVersion returns the zero version, which neither predates nor reaches any, for a
// text that it cannot read.
func parseVersion(text string) version {
	var v version
	if _, err := fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2]); err != nil {
		return version{}
	}
	return v
}

func (v version) predates(change version) bool { return v != version{} && !v.reaches(change) }

func (v version) reaches(change version) bool { return slices.Compare(v[:], change[:]) >= 0 }
