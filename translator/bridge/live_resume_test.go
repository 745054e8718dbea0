//go:build unix

package bridge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// remembers checks which of the words the model read in its last request.
func (l live) remembers(want map[string]bool) {
	l.t.Helper()
	for word, wanted := range want {
		if l.api.last().mentions(word) != wanted {
			l.t.Errorf("that the model read %s is %t", word, !wanted)
		}
	}
}

func TestLiveResumeForkAndRewind(t *testing.T) {
	box := newSandbox(t, inTurn(says("Noted.")))
	noted := []string{"turn by input", "completed: Noted.", "completed", "exit"}
	first := box.open(t, "resume_first", bridge.Options{})
	checkpoint := first.turn("APPLE").Checkpoint
	first.turn("BANANA")
	first.must(first.Close())
	id := first.State().SessionID

	fork := box.open(t, "resume_fork", bridge.Options{Resume: bridge.Resume{SessionID: id, Checkpoint: checkpoint, Fork: true}})
	_, err := fork.Info(t.Context())
	fork.must(err)
	fork.kill() // before the fork has been saved
	fork.turn("CHERRY")
	fork.remembers(map[string]bool{"APPLE": true, "BANANA": false})
	fork.awaitSaved("CHERRY")
	fork.kill()
	fork.turn("DATE")
	fork.remembers(map[string]bool{"APPLE": true, "BANANA": false, "CHERRY": true})
	if fork.State().SessionID == id {
		t.Error("the fork kept the session's id")
	}
	fork.finish(slices.Concat([]string{"exit"}, noted, noted)...)

	resumed := box.open(t, "resume_plain", bridge.Options{Resume: bridge.Resume{SessionID: id}})
	resumed.turn("ELDER")
	resumed.remembers(map[string]bool{"APPLE": true, "BANANA": true, "CHERRY": false})
	resumed.finish(noted...)

	recovered, err := translator.Restore(resumed.Snapshot().Translator, translator.Options{})
	resumed.must(err)
	rewound := box.open(t, "resume_rewind", bridge.Options{Translator: recovered, Args: []string{"--resume-session-at", checkpoint}})
	rewound.checker.AllowGaps = true
	rewound.turn("FIG")
	rewound.remembers(map[string]bool{"APPLE": true, "BANANA": false, "ELDER": false})
}

func TestLiveARestartWithNothingSaved(t *testing.T) {
	l := openLive(t, "unsaved", bridge.Options{Args: []string{"--no-session-persistence"}}, inTurn(says("Noted.")))
	l.turn("APPLE")
	l.kill()
	await[*turns.ProcessExited](l.run)
	l.turn("BANANA")
	l.finish("turn by input", "completed: Noted.", "completed", "exit", "turn by input", "completed: Noted.", "completed", "exit")
}

func TestLiveAnIDFromBeforeAResumeIsDropped(t *testing.T) {
	in := dialect.Input{ID: "00000000-0000-4000-8000-000000000001", Text: "Once."}
	first := openLive(t, "id_once", bridge.Options{}, inTurn(says("Done.")))
	first.submit(in)
	await[*turns.TurnCompleted](first.run)
	first.finish("turn by input", "completed: Done.", "completed", "exit")
	again := first.open(t, "id_again", bridge.Options{Resume: bridge.Resume{SessionID: first.State().SessionID}})
	again.submit(in)
	if dropped := await[*turns.InputDropped](again.run); !strings.Contains(dropped.Reason, "that id") {
		t.Errorf("the reason is %q", dropped.Reason)
	}
	again.finish("dropped", "exit")
}
