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

// predates and reaches are both false for a version that they cannot read.
func predates(text string, change version) bool {
	v, ok := parseVersion(text)
	return ok && slices.Compare(v[:], change[:]) < 0
}

func reaches(text string, change version) bool {
	_, ok := parseVersion(text)
	return ok && !predates(text, change)
}

func parseVersion(text string) (v version, ok bool) {
	_, err := fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2])
	return v, err == nil
}
