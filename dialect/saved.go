package dialect

import "github.com/claudeturns/claudeturns/turns"

// This file has what no CLI prints. Package transcript adds it to the lines that it makes of
// a session file, for the facts that only such a file has. Recordings keep it.

const (
	// exitedReason is the terminal_reason of a cycle whose process died. The result is only
	// there to carry the cycle's usage.
	exitedReason = "process_exited"
	// partialKey marks totals that may be incomplete.
	partialKey = "transcript_partial"
	// forkKey is the session that an init's own was forked from.
	forkKey = "transcript_forked_from"
	// summaryKey marks a line in the user's role as a compaction's summary, whatever its wording.
	summaryKey = "transcript_summary"
	// causeKey is what an api_retry with no status says of its cause.
	causeKey = "transcript_cause"
)

func decodeSavedTotals(o object) *Totals {
	totals := decodeTotals(o)
	totals.Cost = money(o, "totalCostUSD")
	return &totals
}

func decodeRewind(o object) *Notice {
	return &Notice{Notice: turns.Notice{
		Kind: turns.NoticeRewound, Text: "The conversation goes on from an earlier point.", Turns: o.strings("turns"), Restored: o.strings("restored"),
	}}
}
