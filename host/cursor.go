package host

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrBadCursor means that a text is no cursor, of a thread's events or of the list.
var ErrBadCursor = errors.New("it is no cursor")

// Cursor is a place in one thread, which is good on any host. The zero value is before the first event. As text it
// is "SEQ-ID", or "SEQ" if it has no ID.
type Cursor struct {
	// Seq is the number of the last event that you have.
	Seq int64
	// ID is the thread's. With it, the cursor does not fit a later thread of the same name.
	ID int64
}

// String returns the cursor as "SEQ-ID", or as "SEQ" if it has no ID.
func (c Cursor) String() string {
	if c.ID == 0 {
		return strconv.FormatInt(c.Seq, 10)
	}
	return strconv.FormatInt(c.Seq, 10) + "-" + strconv.FormatInt(c.ID, 10)
}

// MarshalText writes the cursor as [Cursor.String] does.
func (c Cursor) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what [Cursor.String] returns. Its error wraps [ErrBadCursor].
func (c *Cursor) UnmarshalText(text []byte) (err error) {
	c.Seq, c.ID, err = parsePair(string(text))
	return err
}

// parsePair reads "1-2", or "1" for "1-0".
func parsePair(text string) (first, second int64, err error) {
	a, b, isPair := strings.Cut(text, "-")
	if !isPair {
		b = "0"
	}
	x, errOfFirst := strconv.ParseUint(a, 10, 62)
	y, errOfSecond := strconv.ParseUint(b, 10, 62)
	if errOfFirst != nil || errOfSecond != nil {
		return 0, 0, fmt.Errorf("%.40q: %w", text, ErrBadCursor)
	}
	return int64(x), int64(y), nil
}

// End returns the cursor after the thread's last event.
func (t *Thread) End(ctx context.Context) (Cursor, error) {
	info, err := t.mustExist(ctx, t.host.readers)
	return Cursor{Seq: info.Seq, ID: info.ID}, err
}
