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
)

// predates is false for a version that it cannot read.
func predates(text string, change version) bool {
	var v version
	_, err := fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2])
	return err == nil && slices.Compare(v[:], change[:]) < 0
}
