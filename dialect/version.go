package dialect

import (
	"github.com/claudeturns/claudeturns/internal/version"
)

// The changes in the CLI that nothing in a stream shows. Each was found by running
// this version and the one before it.
var (
	// firstWaking calls the model by itself when background work ends.
	firstWaking = version.Number{2, 1, 41}
	// firstMerging answers all queued inputs in one cycle (live/queued-2.1.85).
	firstMerging = version.Number{2, 1, 85}
	// firstOrigin says on a wake's result that it is one.
	firstOrigin = version.Number{2, 1, 124}
	// firstLifecycle prints lifecycle lines.
	firstLifecycle = version.Number{2, 1, 206}
)

// firstUntriedTotals follows the last version that was seen to start its totals
// from zero in a resumed session. Later ones are judged by their numbers.
var firstUntriedTotals = version.Number{2, 1, 239}
