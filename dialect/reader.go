package dialect

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// LineReader splits a stream into lines of any length, in bounded memory.
type LineReader struct {
	in       *bufio.Reader
	maxBytes int
	// failed is an error that came with the start of a line, for the next call.
	failed error
}

// NewLineReader reads lines from r. Give it the same limit as the translator;
// zero means [MaxLineBytes].
func NewLineReader(r io.Reader, maxBytes int) *LineReader {
	return &LineReader{in: bufio.NewReaderSize(r, 64<<10), maxBytes: lineLimit(maxBytes)}
}

// Next returns the next line without its LF or CRLF, or [io.EOF] after the last.
// The bytes are valid until the next call. A last line needs no newline. If
// reading fails inside a line, its start is returned, and then the error.
//
// A line over the limit is cut to one byte over it, and the rest is skipped. So
// it is still too large for the translator, which reports it once.
func (r *LineReader) Next() ([]byte, error) {
	if err := r.failed; err != nil {
		r.failed = nil
		return nil, err
	}
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line, err = r.readLong(line)
	}
	if err != nil && len(line) == 0 {
		return nil, err
	}
	r.failed = err
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if len(line) > r.maxBytes {
		line = line[:r.maxBytes+1]
	}
	return line, nil
}

// readLong joins the parts once, so that it needs twice the line and no more.
func (r *LineReader) readLong(first []byte) ([]byte, error) {
	parts, size := [][]byte{bytes.Clone(first)}, len(first)
	for {
		part, err := r.in.ReadSlice('\n')
		if size-len("\r\n") <= r.maxBytes {
			parts, size = append(parts, bytes.Clone(part)), size+len(part)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(parts, nil), err
		}
	}
}
