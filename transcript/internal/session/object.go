package session

import (
	"strconv"
)

// object is JSON that is being written. A text, list or count that is empty or zero is left out.
type object []byte

func (o *object) open()  { *o = append(*o, '{') }
func (o *object) close() { *o = append(*o, '}') }

func (o *object) key(key string) *object {
	if (*o)[len(*o)-1] != '{' {
		*o = append(*o, ',')
	}
	*o = append(appendText(*o, key), ':')
	return o
}

func (o *object) text(key, text string) {
	if text != "" {
		*o = appendText(*o.key(key), text)
	}
}

func (o *object) texts(key string, texts []string) {
	if len(texts) > 0 {
		*o = appendTexts(*o.key(key), texts)
	}
}

func (o *object) count(key string, n int64) {
	if n != 0 {
		*o = strconv.AppendInt(*o.key(key), n, 10)
	}
}

func (o *object) rawIf(present bool, key, json string) {
	if present {
		*o = append(*o.key(key), json...)
	}
}

// appendText takes valid UTF-8, as all that comes from a row is.
func appendText(json []byte, text string) []byte {
	const digits = "0123456789abcdef"
	json, copied := append(json, '"'), 0
	for i, c := range []byte(text) {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		json, copied = append(json, text[copied:i]...), i+1
		switch c {
		case '"', '\\':
			json = append(json, '\\', c)
		case '\n':
			json = append(json, `\n`...)
		default:
			json = append(json, '\\', 'u', '0', '0', digits[c>>4], digits[c&0xf])
		}
	}
	return append(append(json, text[copied:]...), '"')
}

func appendTexts(json []byte, texts []string) []byte {
	json = append(json, '[')
	for i, text := range texts {
		if i > 0 {
			json = append(json, ',')
		}
		json = appendText(json, text)
	}
	return append(json, ']')
}
