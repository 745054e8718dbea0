package outcome

import (
	"cmp"
	"hash/crc32"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/attribution"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

// Judge gathers the evidence for one turn. Each turn starts with a new one, so what
// it is told between turns counts for nothing.
type Judge struct {
	seen Evidence
}

// Evidence is all that a [Judge] knows, and its part of a snapshot.
type Evidence struct {
	// WholeMessage says that the main agent printed one, from a model or the CLI.
	WholeMessage bool `json:"spoke,omitempty"`
	ModelOutput  bool `json:"answered,omitempty"`
	// APIError or InterruptMark is set while the main agent's last message is the CLI's
	// report of an API error, or its mark of an interrupt.
	APIError      *turns.Error `json:"error,omitempty"`
	InterruptMark bool         `json:"marker,omitempty"`
	// Rejection is the turn's latest word on limits, if that is a hard rejection.
	Rejection  *turns.Error `json:"rejection,omitempty"`
	Checkpoint string       `json:"checkpoint,omitempty"`
	// SilenceExplained says that a notice has told why there is no answer.
	SilenceExplained bool `json:"explained,omitempty"`
	// KnownDenials holds the calls whose permission was asked for or noticed, so
	// that the result's list of denials does not report them again.
	KnownDenials  map[string]bool `json:"refused,omitempty"`
	SideCall      sideCall        `json:"side_call,omitempty"`
	SideCallError *turns.Error    `json:"side_call_error,omitempty"`
	// LastText is the digest of the main agent's last text, which the turn's own result repeats.
	LastText    uint32 `json:"last_text,omitempty"`
	HookNoticed bool   `json:"hook_noticed,omitempty"`
	// FallbackTo is the model that a message has announced, until the CLI says the same.
	FallbackTo string `json:"fallback_to,omitempty"`
}

// sideCall is the state of a turn's latest call to the API outside the main agent's
// loop: a compaction or a forked skill. A result says nothing of it.
type sideCall string

const (
	noSideCall      sideCall = ""
	sideCallRuns    sideCall = "runs"
	sideCallDone    sideCall = "done"
	sideCallFailed  sideCall = "failed"
	sideCallStopped sideCall = "stopped"
)

// Evidence shares memory with the judge.
func (j *Judge) Evidence() Evidence { return j.seen }

// Restore is the inverse of [Judge.Evidence].
func (j *Judge) Restore(seen Evidence) { j.seen = seen }

// setSideCall takes a failure only with sideCallFailed.
func (j *Judge) setSideCall(now sideCall, failure *turns.Error) {
	j.seen.SideCall, j.seen.SideCallError = now, failure
}

// NoteTurnGoesOn is for the start of any message of the main agent, which shows that an interrupt or
// an API error before it did not end the turn. It returns that error, for the caller to report.
func (j *Judge) NoteTurnGoesOn() (survived *turns.Error) {
	survived, j.seen.APIError, j.seen.InterruptMark = j.seen.APIError, nil, false
	return survived
}

// NoteModelOutput also forgets a side call that went badly: the turn has gone on.
func (j *Judge) NoteModelOutput() {
	j.seen.ModelOutput = true
	j.setSideCall(noSideCall, nil)
}

// NoteMessage is for a whole message of the main agent.
func (j *Judge) NoteMessage(a *dialect.Assistant) {
	j.seen.WholeMessage, j.seen.APIError, j.seen.Checkpoint = true, a.Failure, cmp.Or(a.UUID, j.seen.Checkpoint)
	if !a.Synthetic {
		j.NoteModelOutput()
	}
	j.noteOwnContent(a)
}

// NoteSkillMessage is for a message of a forked skill, which is shown as the turn's own.
func (j *Judge) NoteSkillMessage(a *dialect.Assistant) {
	if a.Failure != nil {
		j.setSideCall(sideCallFailed, a.Failure)
	} else if j.seen.SideCall == noSideCall {
		j.NoteSideCall()
	}
	j.noteOwnContent(a)
}

func (j *Judge) noteOwnContent(a *dialect.Assistant) {
	j.NoteFallback(a.Fallback)
	for _, item := range a.Items {
		if item.Kind == turns.KindMessage {
			j.seen.LastText = digest(item.Text)
		}
	}
}

func digest(text string) uint32 {
	const tailBytes = 256 // enough to tell two answers apart, at a cost that no length raises
	return crc32.ChecksumIEEE([]byte(text[max(0, len(text)-tailBytes):]))
}

// NoteFallback takes the change of model that a message has shown, or nil.
func (j *Judge) NoteFallback(f *turns.Fallback) {
	if f != nil {
		j.seen.FallbackTo = f.To
	}
}

// NoteUserLine is for the main agent's tool results, and for the mark of an interrupt.
func (j *Judge) NoteUserLine(u *dialect.User) {
	j.seen.Checkpoint, j.seen.InterruptMark = cmp.Or(u.UUID, j.seen.Checkpoint), u.Interrupted || j.seen.InterruptMark
}

// NoteKnownDenial keeps the result from reporting that a call was denied.
func (j *Judge) NoteKnownDenial(callID string) {
	if callID != "" && len(j.seen.KnownDenials) < table.MaxOpen {
		table.Put(&j.seen.KnownDenials, callID, true)
	}
}

// NoteLimits keeps a rejection that no overage pays for, until the next report.
func (j *Judge) NoteLimits(b *dialect.Limits) {
	j.seen.Rejection = nil
	if b.Hard {
		j.seen.Rejection = &turns.Error{Category: turns.CategoryRateLimit, Message: "the request was rejected by a limit"}
		if !b.ResetsAt.IsZero() {
			j.seen.Rejection.Category, j.seen.Rejection.ResetsAt = turns.CategoryUsageLimit, b.ResetsAt
		}
	}
}

// NoteNotice reports false for a notice that is not to be shown: one that repeats a message, or a
// slash command's failure, which the end of the turn will carry.
func (j *Judge) NoteNotice(u *attribution.Turn, b *dialect.Notice) (show bool) {
	switch {
	case b.Kind == turns.NoticeCommandOutput:
		return j.noteCommandOutput(u, b)
	case b.Kind == turns.NoticeHookBlocked:
		j.seen.SilenceExplained, j.seen.HookNoticed = true, true
	case b.Fallback != nil && j.seen.FallbackTo == b.Fallback.To && len(b.Replaces) == 0 && b.Fallback.To != "":
		j.seen.FallbackTo = ""
		return false
	}
	return true
}

func (j *Judge) noteCommandOutput(u *attribution.Turn, b *dialect.Notice) (show bool) {
	switch {
	case j.seen.ModelOutput:
		// It is not the turn's outcome, as when the host sets the model.
	case b.Failure != nil && !j.CommandSucceeded(u):
		j.seen.APIError = b.Failure
		return false
	case b.Forked:
		j.setSideCall(sideCallDone, nil)
	}
	j.NoteSilenceExplained()
	return true
}

// NoteSilenceExplained is for a notice that tells why the turn has no answer.
func (j *Judge) NoteSilenceExplained() { j.seen.SilenceExplained = true }

// CommandSucceeded reports that the CLI has said so, which outweighs the wording of
// the command's output. A skill's answer can read like an error.
func (j *Judge) CommandSucceeded(u *attribution.Turn) bool {
	return j.seen.SideCall == sideCallDone && !j.seen.ModelOutput && u.OnlyHolds(func(in attribution.Input) bool { return in.Kind.IsCommand() })
}

// NoteSideCall is for the start of a compaction or of a forked skill.
func (j *Judge) NoteSideCall() { j.setSideCall(sideCallRuns, nil) }

// NoteSkill takes a task line of a forked skill.
func (j *Judge) NoteSkill(b *dialect.Task) {
	switch {
	case b.Stage == dialect.Started:
		j.NoteSideCall()
	case j.seen.SideCall != sideCallRuns:
		// The skill's end was noted at an earlier line.
	case b.Info.Status == turns.StatusCompleted:
		j.setSideCall(sideCallDone, nil)
	case b.Info.Status == turns.StatusInterrupted:
		j.setSideCall(sideCallStopped, nil)
	case b.Info.Status == turns.StatusFailed:
		j.setSideCall(sideCallFailed, cmp.Or(output.Copy(b.Info.Error), &turns.Error{Category: turns.CategoryUnknown, Message: "the skill failed"}))
	}
}

// NoteCompactionEnd reports whether a failure was known already. Some CLIs print the status twice.
func (j *Judge) NoteCompactionEnd(b *dialect.Compaction) (repeated bool) {
	repeated = j.seen.SideCall == sideCallFailed
	switch {
	case b.Failure == nil:
		j.setSideCall(sideCallDone, nil)
	case b.Aborted:
		j.setSideCall(sideCallStopped, nil)
	case b.Declined:
		j.setSideCall(noSideCall, nil)
	default:
		j.setSideCall(sideCallFailed, b.Failure)
	}
	return repeated
}
