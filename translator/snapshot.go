package translator

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/attribution"
	"github.com/claudeturns/claudeturns/translator/internal/content"
	"github.com/claudeturns/claudeturns/translator/internal/outcome"
	"github.com/claudeturns/claudeturns/translator/internal/requests"
	"github.com/claudeturns/claudeturns/translator/internal/session"
	"github.com/claudeturns/claudeturns/translator/internal/tasks"
	"github.com/claudeturns/claudeturns/translator/internal/usage"
	"github.com/claudeturns/claudeturns/turns"
)

// A snapshot is one header line, "claudeturns-snapshot VERSION CRC32", and the
// JSON of a snapshotBody. A change to that JSON that an older release would misread
// needs a new version, and Restore must go on reading the old ones (see upgradeVersion1).
const (
	snapshotMagic   = "claudeturns-snapshot"
	snapshotVersion = 3
)

// snapshotBody lays out the parts that each room stores. A JSON name that has been released
// keeps its meaning, and so do the values of the named states, which are stored as their strings.
type snapshotBody struct {
	Seq        int64                      `json:"seq"`
	TurnCount  int64                      `json:"turn_count"`
	ExitSeq    int64                      `json:"exit_seq"`
	Reopened   bool                       `json:"reopened,omitempty"`
	Wakes      attribution.Wakes          `json:"wakes,omitzero"`
	Gate       Gate                       `json:"gate"`
	Session    turns.SessionUpdated       `json:"session"`
	ModelCalls session.ModelCalls         `json:"model_calls,omitzero"`
	Process    attribution.Process        `json:"process"`
	Cycle      attribution.CycleSnapshot  `json:"cycle"`
	Turn       *turnSnapshot              `json:"turn"`
	Inputs     attribution.InputsSnapshot `json:"inputs"`
	content.Snapshot
	Tasks    tasks.Snapshot      `json:"tasks"`
	Requests []*requests.Request `json:"requests"`
	Plan     content.Unshown     `json:"plan"`
	Usage    usage.Reading       `json:"usage"`
	Limits   usage.KnownLimits   `json:"limits"`
}

type turnSnapshot struct {
	attribution.TurnSnapshot
	outcome.Evidence
}

// The errors that [Restore] wraps.
var (
	// ErrDamagedSnapshot means that the bytes are no snapshot, or have changed.
	ErrDamagedSnapshot = errors.New("damaged snapshot")
	// ErrNewerSnapshot means that a later release wrote the snapshot.
	ErrNewerSnapshot = errors.New("snapshot from a newer release")
)

// Snapshot returns the whole state, for [Restore]. The bytes are opaque, and
// hold the text and tool input of whatever is open.
//
// So it costs as much as the answer that is streaming. Take one after a call that
// returned any event but [turns.ItemDelta], or once in a while. One after every delta
// writes that answer again each time: gigabytes, for a long one.
func (t *Translator) Snapshot() []byte {
	var body bytes.Buffer
	_ = verbatim(&body).Encode(t.snapshotBody()) // neither the dialect nor Restore lets in what JSON cannot hold
	header := fmt.Appendf(nil, "%s %d %s\n", snapshotMagic, snapshotVersion, checksum(body.Bytes()))
	return append(header, body.Bytes()...)
}

// snapshotBody shares memory with the state, so it is encoded at once.
func (t *Translator) snapshotBody() *snapshotBody {
	position, reopened := t.gate.Position()
	tracked := t.tracker.Snapshot()
	s := &snapshotBody{
		Seq: t.events.Seq, TurnCount: t.turnCount, ExitSeq: t.exitSeq, Gate: Gate(position), Reopened: reopened,
		Wakes: tracked.Wakes, Process: tracked.Process, Cycle: tracked.Cycle, Inputs: tracked.Inputs,
		Tasks: t.tasks.Snapshot(), Requests: t.requests.Snapshot(), Usage: t.usage.Snapshot(), Limits: t.limits.Snapshot(),
	}
	s.Session, s.ModelCalls = t.session.Snapshot()
	s.Snapshot, s.Plan = t.content.Snapshot()
	if tracked.Turn != nil {
		s.Turn = &turnSnapshot{*tracked.Turn, t.judge.Evidence()}
	}
	return s
}

func verbatim(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc
}

func checksum(body []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(body)) }

// Restore returns a translator that goes on exactly where the snapshot was
// taken. If the CLI did not survive, call [Translator.Exited] next.
func Restore(data []byte, opts Options) (*Translator, error) {
	header, body, _ := bytes.Cut(data, []byte("\n"))
	magic, rest, _ := strings.Cut(string(header), " ")
	number, sum, _ := strings.Cut(rest, " ")
	version, err := strconv.Atoi(number)
	switch {
	case magic != snapshotMagic || err != nil || version < 1:
		return nil, fmt.Errorf("%w: it starts with %.80q", ErrDamagedSnapshot, header)
	case version > snapshotVersion:
		return nil, fmt.Errorf("%w: it has version %d, and this one reads up to %d", ErrNewerSnapshot, version, snapshotVersion)
	case sum != checksum(body):
		return nil, fmt.Errorf("%w: its checksum does not match", ErrDamagedSnapshot)
	}
	var stored snapshotBody
	err = json.Unmarshal(body, &stored)
	if err == nil && version == 1 {
		err = stored.upgradeVersion1(body)
	}
	t := New(opts)
	if err == nil {
		err = stored.restoreInto(t)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamagedSnapshot, err)
	}
	return t, nil
}

// restoreInto fills a new translator. Each room refuses what it could not work with.
func (s *snapshotBody) restoreInto(t *Translator) error {
	tracked := attribution.Snapshot{Wakes: s.Wakes, Process: s.Process, Cycle: s.Cycle, Inputs: s.Inputs}
	if s.Turn != nil {
		tracked.Turn = &s.Turn.TurnSnapshot
		t.judge.Restore(s.Turn.Evidence)
	}
	t.events.Seq, t.turnCount, t.exitSeq = s.Seq, s.TurnCount, s.ExitSeq
	t.session.Restore(s.Session, s.ModelCalls)
	t.limits.Restore(s.Limits)
	return cmp.Or(
		t.gate.Restore(string(s.Gate), s.Reopened && s.Turn != nil),
		t.tracker.Restore(tracked),
		t.tasks.Restore(s.Tasks),
		t.content.Restore(s.Snapshot, s.Plan, t.tracker.Turn().ID(), t.tasks.IsOpen),
		t.requests.Restore(s.Requests),
		t.usage.Restore(s.Usage),
		s.validate(),
	)
}

// validate checks the counters, what spans several rooms, and that the state can be stored again.
func (s *snapshotBody) validate() error {
	counters := []int64{s.Seq, s.TurnCount, s.Items.Count, s.Inputs.Unnamed, int64(s.Wakes.AwaitingWake), int64(s.Wakes.EndedByToolResult)}
	switch {
	case slices.Min(counters) < 0 || slices.Max(counters) > math.MaxInt64/2:
		return errors.New("a counter is out of range")
	case s.Turn != nil && s.Gate != GateOpen:
		return errors.New("the gate is closed on the open turn")
	case s.Gate == GateReserved && len(s.Inputs.Pending)+len(s.Inputs.Deferred) == 0:
		return errors.New("the gate is reserved for no input")
	}
	return verbatim(io.Discard).Encode(s)
}

// CatchUp gives a restored translator the item.delta events that were stored after its snapshot,
// so that its numbering and its streaming texts go on from those. Call it before anything else.
//
// It stops with an error at an event that is no delta of an open text, or not the next in number.
func (t *Translator) CatchUp(deltas []turns.Event) error {
	for _, e := range deltas {
		delta, isDelta := e.Body.(*turns.ItemDelta)
		if !isDelta || e.Seq != t.events.Seq+1 {
			return fmt.Errorf("catch up: event %d (%s) is not the delta that follows event %d", e.Seq, e.Type(), t.events.Seq)
		}
		if !t.content.CatchUp(delta.ItemID, clean(delta.Text)) {
			return fmt.Errorf("catch up: event %d is for item %.80q, which is not streaming", e.Seq, delta.ItemID)
		}
		t.events.Seq = e.Seq
	}
	return nil
}

// version1 has the fields that only version 1 of the snapshot has.
type version1 struct {
	Process struct {
		OneInputPerCycle bool `json:"one_input_per_cycle"`
	}
	Turn  struct{ Inputs []string }
	Usage struct {
		MayRestart bool `json:"may_restart"`
	}
	Limits struct{ Stands bool }
}

// upgradeVersion1 fills in what version 1 said in another way, with the values that version 2
// stores. What it did not say at all keeps the value with which that release behaved.
func (s *snapshotBody) upgradeVersion1(body []byte) error {
	var old version1
	if err := json.Unmarshal(body, &old); err != nil {
		return err
	}
	if old.Process.OneInputPerCycle {
		s.Process.Queueing = "one_at_a_time"
	}
	for i := range s.Inputs.Pending {
		s.Inputs.Pending[i].Due, s.Inputs.Pending[i].LeftOut = true, true
	}
	if s.Turn != nil {
		for _, id := range old.Turn.Inputs {
			s.Turn.Holds = append(s.Turn.Holds, &attribution.Input{ID: id, Priority: dialect.PriorityNext})
		}
		// Version 1 kept a refused compaction as a rejection, and failed the turn for either.
		if s.Turn.Rejection != nil && !s.Turn.ModelOutput {
			s.Turn.SideCall, s.Turn.SideCallError = "failed", s.Turn.Rejection
		}
	}
	if old.Usage.MayRestart {
		s.Usage.Baseline = "after_exit"
	}
	switch {
	case s.Limits.Reset.IsZero():
	case old.Limits.Stands:
		s.Limits.Rejection = "armed"
	default:
		s.Limits.Rejection = "noted"
	}
	return nil
}
