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
