package main

import (
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

func TestTheTimelineShowsFilesAndSummaries(t *testing.T) {
	events := oneTurn().call(imageCall("")).call(imageCall("A page.")).add(&turns.Notice{Kind: turns.NoticeSummary, Text: "Goals:\none\ntwo"}).file(t)
	const image = "image (image/png, 12.3 kB)\n"
	for args, wants := range map[string][]string{
		"replay -":        {"→ " + image, "→ 1 line\n│     " + image, "│ summary: Goals: (+2 lines)\n"},
		"replay - --full": {"A page.\n│     " + image, "│ summary: Goals:\n│ one\n│ two\n"},
	} {
		_, got, _ := execute(events, strings.Fields(args)...)
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%s: %q is not in:\n%s", args, want, got)
			}
		}
	}
}

func TestTheTimelineKeepsTheEndOfWhatIsLong(t *testing.T) {
	for want, thread := range map[string]*madeUp{
		"│ line 0008\n│ … 10 lines left out (see --full)\n│ line 0019\n│ line 0020\n│ Done.\n": oneTurn().say(numberedLines(20, "Done.")),
		"│ line 0008\n│ line 0009\n│ line 0010\n│ line 0011\n│ Done.\n":                        oneTurn().say(numberedLines(11, "Done.")),
		"→ exit 1: line 0001 (+20 lines)\n│     … FAIL\n":                                      oneTurn().call(commandCall(numberedLines(20, "FAIL\n\n"), 1)),
		"... 2 failed\n": oneTurn().call(commandCall(strings.Repeat(".", 500)+" 2 failed", 1)),
	} {
		if _, got, _ := execute(thread.file(t), "replay", "-"); !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
