package translator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// A snapshot is one header line, "claudeturns-snapshot VERSION CRC32", and the
// JSON of the state. A change to that JSON that an older release would misread
// needs a new version, and Restore must go on reading the old ones.
const (
	snapshotMagic   = "claudeturns-snapshot"
	snapshotVersion = 1
)

// The errors that [Restore] wraps.
var (
	// ErrDamagedSnapshot means that the bytes are no snapshot, or have changed.
	ErrDamagedSnapshot = errors.New("damaged snapshot")
	// ErrNewerSnapshot means that a later release wrote the snapshot.
	ErrNewerSnapshot = errors.New("snapshot from a newer release")
)

// Snapshot returns the whole state, for [Restore]. The bytes are opaque, and
// hold the text and tool input of whatever is open.
func (t *Translator) Snapshot() []byte {
	var body bytes.Buffer
	_ = verbatim(&body).Encode(&t.s) // neither the dialect nor validate lets in what JSON cannot hold
	header := fmt.Appendf(nil, "%s %d %s\n", snapshotMagic, snapshotVersion, checksum(body.Bytes()))
	return append(header, body.Bytes()...)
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
	t := New(opts)
	if err = json.Unmarshal(body, &t.s); err == nil {
		err = t.s.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamagedSnapshot, err)
	}
	return t, nil
}

// validate checks what the rest of the package takes for granted.
func (s *state) validate() error {
	for _, n := range [...]int64{s.Seq, s.TurnCount, s.Items.Count, s.Inputs.Unnamed} {
		if n < 0 || n > math.MaxInt64/2 {
			return errors.New("a counter is out of range")
		}
	}
	switch p := s.Cycle.Phase; {
	case p != idle && p != prelude && p != running:
		return fmt.Errorf("unknown phase %.40q", p)
	case s.Turn != nil && (s.Turn.ID == "" || s.Gate.closed()):
		return errors.New("the open turn has no id, or the gate is closed on it")
	case s.Gate.reserved && s.Inputs.Pending.len() == 0:
		return errors.New("the gate is reserved for no input")
	case s.Usage.Cost != nil && *s.Usage.Cost < 0 || s.Usage.LastCost < 0:
		return errors.New("a cost is negative")
	case s.Tasks.Work.get("") != nil || s.Inputs.Pending.get("") != nil:
		return errors.New("a task or an input has no id")
	}
	for _, w := range s.Tasks.Work.all() {
		if w.Announced && !w.Background {
			return fmt.Errorf("task %.40q is not in the background", w.ID)
		}
	}
	return errors.Join(s.validateItems(), verbatim(io.Discard).Encode(s))
}

func (s *state) validateItems() error {
	for _, b := range s.Stream.Blocks {
		if b == nil || s.Turn == nil {
			return errors.New("streamed text has no turn")
		}
	}
	for _, open := range s.Items.Open.all() {
		w := s.Tasks.Work.get(open.In.Task)
		inTurn := s.Turn != nil && open.In == scope{Turn: s.Turn.ID}
		if inTask := w != nil && w.Announced && open.In.Turn == ""; !inTurn && !inTask {
			return fmt.Errorf("item %.40q has no open turn or task", open.Item.ID)
		}
		if open.Item.Tool == nil && strings.HasPrefix(open.Key, callPrefix) || open.Item.Status != turns.StatusRunning {
			return fmt.Errorf("item %.40q is no running call", open.Item.ID)
		}
	}
	return nil
}
