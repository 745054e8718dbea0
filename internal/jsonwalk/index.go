package jsonwalk

import "math/bits"

// This file checks a text and notes where each of its values lies, in one pass. gjson does only one of those at
// a time, and goes over a nested value again at each level.

// node is where a value and its key lie. Nodes are in the order of the text, so those inside one follow it.
type node struct {
	key, keyLength uint32 // without the quotes
	start, end     uint32
	// next is the first node that is not inside this one. Until the value's end is found, it is the node's parent.
	next uint32
}

// index appends the nodes of one JSON value, which may have white space around it. It does not check the UTF-8.
func index(text []byte, nodes []node) (_ []node, hasEscapedKey bool, err error) {
	var (
		parent  uint32 // the innermost object or array that is open
		depth   int
		inArray = true // so that no key is expected
	)
	for at := skipSpace(text, 0); ; {
		var n node
		if !inArray {
			end, escaped := endOfString(text, at)
			n.key, n.keyLength, hasEscapedKey = uint32(at+1), uint32(end-at-2), hasEscapedKey || escaped
			if at = skipSpace(text, end); byteAt(text, at) != ':' { // also if there was no string
				return nil, false, ErrInvalid
			}
			at = skipSpace(text, at+1)
		}
		if n.start = uint32(at); len(nodes) > maxNodes {
			return nil, false, ErrTooWide
		}

		if first := byteAt(text, at); first == '{' || first == '[' {
			if depth++; depth > MaxDepth {
				return nil, false, ErrTooDeep
			}
			n.next, parent, inArray = parent, uint32(len(nodes)), first == '['
			nodes = append(nodes, n)
			if at = skipSpace(text, at+1); byteAt(text, at) != closer(inArray) {
				continue
			}
		} else {
			if at = endOfScalar(text, at); at < 0 {
				return nil, false, ErrInvalid
			}
			n.end, n.next = uint32(at), uint32(len(nodes)+1)
			nodes, at = append(nodes, n), skipSpace(text, at)
		}

		for depth > 0 && byteAt(text, at) == closer(inArray) {
			closed := &nodes[parent]
			parent, closed.next, closed.end = closed.next, uint32(len(nodes)), uint32(at+1)
			depth, inArray, at = depth-1, text[nodes[parent].start] == '[', skipSpace(text, at+1)
		}
		switch {
		case depth == 0 && at == len(text):
			return nodes, hasEscapedKey, nil
		case depth == 0 || byteAt(text, at) != ',':
			return nil, false, ErrInvalid
		}
		at = skipSpace(text, at+1)
	}
}

func closer(inArray bool) byte {
	if inArray {
		return ']'
	}
	return '}'
}

// byteAt gives zero outside the text, which is no part of any JSON.
func byteAt(text []byte, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

func skipSpace(text []byte, at int) int {
	for c := byteAt(text, at); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = byteAt(text, at) {
		at++
	}
	return at
}

// endOfScalar and the functions below return the place after a value, or -1 if there is no valid one.
func endOfScalar(text []byte, at int) int {
	switch rest := text[at:]; {
	case len(rest) > 0 && rest[0] == '"':
		end, _ := endOfString(text, at)
		return end
	case len(rest) >= 4 && (string(rest[:4]) == "null" || string(rest[:4]) == "true"):
		return at + 4
	case len(rest) >= 5 && string(rest[:5]) == "false":
		return at + 5
	}
	return endOfNumber(text, at)
}

func endOfNumber(text []byte, at int) int {
	if byteAt(text, at) == '-' {
		at++
	}
	if byteAt(text, at) == '0' {
		at++
	} else {
		at = endOfDigits(text, at)
	}
	if byteAt(text, at) == '.' {
		at = endOfDigits(text, at+1)
	}
	if c := byteAt(text, at); c == 'e' || c == 'E' {
		if sign := byteAt(text, at+1); sign == '+' || sign == '-' {
			at++
		}
		at = endOfDigits(text, at+1)
	}
	return at
}

func endOfDigits(text []byte, start int) int {
	at := start
	for c := byteAt(text, at); c >= '0' && c <= '9'; c = byteAt(text, at) {
		at++
	}
	if at == start {
		return -1
	}
	return at
}

func endOfString(text []byte, at int) (end int, escaped bool) {
	if byteAt(text, at) != '"' {
		return -1, false
	}
	for at++; ; escaped = true {
		for at+8 <= len(text) {
			if found := specialBytes(text[at : at+8]); found != 0 {
				at += bits.TrailingZeros64(found) / 8
				break
			}
			at += 8
		}
		c := byteAt(text, at)
		for ; c != '"' && c != '\\' && c >= ' '; c = byteAt(text, at) { // the text's last few bytes
			at++
		}
		if c == '"' {
			return at + 1, escaped
		}
		if at = endOfEscape(text, at); at < 0 {
			return -1, false
		}
	}
}

// specialBytes looks at eight bytes at once. The lowest bit of its result is in the first that is a quote, a
// backslash or a control character: only for such a byte does one of the subtractions borrow.
func specialBytes(b []byte) uint64 {
	const each = 0x0101010101010101
	_ = b[7]
	word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 | uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
	return ((word ^ each*'"' - each) | (word ^ each*'\\' - each) | (word - each*' ')) &^ word & (each * 0x80)
}

func endOfEscape(text []byte, at int) int {
	if byteAt(text, at) != '\\' {
		return -1
	}
	if letter := byteAt(text, at+1); letter != 'u' {
		if escapes[letter] == 0 {
			return -1
		}
		return at + 2
	}
	for digit := at + 2; digit < at+6; digit++ {
		if c := byteAt(text, digit); (c < '0' || c > '9') && (c < 'a' || c > 'f') && (c < 'A' || c > 'F') {
			return -1
		}
	}
	return at + 6
}

// escapes has the byte that a backslash and a letter stand for.
var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
