package translator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"strings"
)

// A snapshot is one header line, "claudeturns-snapshot VERSION CRC32", and the
// JSON of a savedState. A change to that JSON that an older release would misread
// needs a new version, and Restore must go on reading the old ones (see upgrade).
const (
	snapshotMagic   = "claudeturns-snapshot"
	snapshotVersion = 2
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
//
// So it costs as much as the answer that is streaming. Take one after a call that
// returned any event but [turns.ItemDelta], or once in a while. One after every delta
// writes that answer again each time: gigabytes, for a long one.
func (t *Translator) Snapshot() []byte {
	var body bytes.Buffer
	_ = verbatim(&body).Encode(t.save()) // neither the dialect nor validate lets in what JSON cannot hold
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
	var stored savedState
	if err := json.Unmarshal(body, &stored); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamagedSnapshot, err)
	}
	stored.upgrade(version)
	t := New(opts)
	if err := t.load(&stored); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamagedSnapshot, err)
	}
	return t, nil
}
