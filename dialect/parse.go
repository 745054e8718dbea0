package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/turns"
)

// This file refuses the lines that are not safe to read.

// MaxLineBytes is the default limit for one line. It leaves room for a tool
// result that holds several images or a large document.
const MaxLineBytes = 128 << 20

// excerptBytes is enough to recognise a line by.
const excerptBytes = 120

// resultHeadBytes is how far into a result its duration is, which no other line has.
const resultHeadBytes = 200

func lineLimit(maxBytes int) int {
	if maxBytes <= 0 {
		return MaxLineBytes
	}
	return maxBytes
}

// parse returns the object that a line holds, or nothing at all for a blank line.
func parse(line []byte, maxBytes int) (value, *Invalid) {
	refuse := func(code turns.DiagnosticCode, why string) (value, *Invalid) {
		return value{}, &Invalid{
			Diagnostic: turns.Diagnostic{Code: code, Message: "the line " + why, Excerpt: excerpt(line)},
			HadTotals:  bytes.Contains(line[:min(len(line), resultHeadBytes)], []byte(`"duration_api_ms":`)),
		}
	}
	if limit := lineLimit(maxBytes); len(line) > limit {
		return refuse(turns.CodeTooLarge, fmt.Sprintf("has over %d bytes", limit))
	}
	text := bytes.TrimSpace(line)
	root, err := jsonwalk.ParseObject(text)
	switch {
	case err == nil || len(text) == 0:
		return value{root}, nil
	case errors.Is(err, jsonwalk.ErrTooDeep):
		return refuse(turns.CodeTooDeep, err.Error())
	case errors.Is(err, jsonwalk.ErrTooWide):
		return refuse(turns.CodeTooLarge, err.Error())
	}
	return refuse(turns.CodeMalformed, err.Error())
}

func invalid(code turns.DiagnosticCode, message string) *Invalid {
	return &Invalid{Diagnostic: turns.Diagnostic{Code: code, Message: message}}
}

func unknown(what, name string) *Invalid {
	if name == "" {
		return invalid(turns.CodeUnknownMessage, "the line has no "+what)
	}
	return invalid(turns.CodeUnknownMessage, fmt.Sprintf("unknown %s %.60q", what, name))
}

func lacks(key string) *Invalid { return invalid(turns.CodeMalformed, "the message has no "+key) }

func excerpt(line []byte) string {
	if len(line) <= excerptBytes {
		return strings.ToValidUTF8(string(line), "\uFFFD")
	}
	return strings.ToValidUTF8(string(line[:excerptBytes]), "") + "…"
}
