package frame

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const headBytes = 16

// plainText undoes compression and UTF-16, takes out colour codes, and ends every line
// with a bare LF.
func plainText(r io.Reader) (io.Reader, error) {
	in := bufio.NewReaderSize(r, headBytes) // a large read goes past its buffer
	// A short or failing input shows at the next read.
	if head, _ := in.Peek(2); string(head) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(bufio.NewReader(in))
		if err != nil {
			return nil, fmt.Errorf("damaged gzip data: %w", err)
		}
		in = bufio.NewReaderSize(unpacked, headBytes)
	}
	head, _ := in.Peek(2)
	if string(head) == `{"` { // it is UTF-8, and a decoder would only copy it twice
		return &cleaner{in: in}, nil
	}
	return &cleaner{in: transform.NewReader(in, unicode.BOMOverride(withoutMark(head)))}, nil
}

// withoutMark is the decoder for a text with no byte order mark. In UTF-16, one half of its
// first character is zero.
func withoutMark(head []byte) transform.Transformer {
	switch {
	case len(head) == 2 && head[0] != 0 && head[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(head) == 2 && head[0] == 0 && head[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.Nop
}

const escape = 0x1b

// cleaner turns CRLF and CR into LF, and drops colour codes. A JSON string can hold none of these.
type cleaner struct {
	in    io.Reader
	state cleanerState
}

type cleanerState int

const (
	inText cleanerState = iota
	afterCR
	afterEscape
	inColourCode
)

func (c *cleaner) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	if c.state == inText && bytes.IndexByte(p[:n], '\r') < 0 && bytes.IndexByte(p[:n], escape) < 0 {
		return n, err
	}
	out := p[:0]
	for _, b := range p[:n] {
		before := c.state
		c.state = inText
		switch {
		case b == '\r':
			out, c.state = append(out, '\n'), afterCR
		case b == escape:
			c.state = afterEscape
		case before == afterEscape && b == '[', before == inColourCode && b >= '0' && b <= '?':
			c.state = inColourCode
		case before == inColourCode && isLetter(b), before == afterCR && b == '\n':
		default:
			out = append(out, b)
		}
	}
	return len(out), err
}

func isLetter(b byte) bool { return b >= 'A' && b <= 'Z' || b >= 'a' && b <= 'z' }
