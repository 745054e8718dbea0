package console

import (
	"bytes"
	"regexp"
	"slices"
	"unicode/utf8"
)

// key is a character, or the bytes of a key that has none.
type key string

const (
	escape     = "\x1b"
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	enter   key = "\r"
	newline key = "\x1b\r" // Alt-Enter, and a line break inside a paste
)

var (
	sequence     = regexp.MustCompile(`^\x1b(\[[0-?]*[ -/]*[@-~]|O[@-~]|[^\[O])`)
	sequenceHead = regexp.MustCompile(`^\x1b(\[[0-?]*[ -/]*|O)?$`)
)

// keyboard splits what a terminal sends into keys.
type keyboard struct {
	rest    []byte // of a key that is not complete
	pasting bool
	afterCR bool
}

// press is a key, and whether it was pasted. A pasted key is never a command.
type press struct {
	key    key
	pasted bool
}

func (k *keyboard) feed(chunk []byte) (presses []press) {
	data := slices.Concat(k.rest, chunk)
	for len(data) > 0 {
		size := k.sizeOfKey(data)
		if size == 0 {
			break
		}
		next, afterCR := key(data[:size]), k.afterCR
		data, k.afterCR = data[size:], next == "\r"
		switch {
		case next == pasteStart || next == pasteEnd:
			k.pasting = next == pasteStart
		case next == "\n" && afterCR:
		case next != "\r" && next != "\n":
			presses = append(presses, press{next, k.pasting})
		// A terminal that does not mark a paste still sends it at once, as no person types.
		case k.pasting || len(bytes.TrimPrefix(data, []byte("\n"))) > 0:
			presses = append(presses, press{key: newline})
		default:
			presses = append(presses, press{key: enter})
		}
	}
	k.rest = data
	return presses
}

// sizeOfKey is zero if more must come.
func (k *keyboard) sizeOfKey(data []byte) int {
	switch {
	case string(data) == escape && !k.pasting: // the key of that name
		return 1
	case data[0] == escape[0] && sequenceHead.Match(data), !utf8.FullRune(data):
		return 0
	case data[0] == escape[0]:
		return max(1, len(sequence.Find(data)))
	}
	_, size := utf8.DecodeRune(data)
	return size
}
