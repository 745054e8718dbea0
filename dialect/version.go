package dialect

import (
	"slices"
	"strconv"
	"strings"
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
	for i := range v {
		rest := strings.TrimLeft(text, "0123456789")
		n, err := strconv.Atoi(text[:len(text)-len(rest)])
		if err != nil {
			return version{}
		}
		v[i], text = n, strings.TrimPrefix(rest, ".")
	}
	return v
}

func (v version) predates(change version) bool { return v != version{} && !v.reaches(change) }

func (v version) reaches(change version) bool { return slices.Compare(v[:], change[:]) >= 0 }
