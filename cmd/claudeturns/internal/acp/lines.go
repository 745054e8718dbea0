package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/dialect"
)

const (
	// maxLineBytes is more than the API takes in one request.
	maxLineBytes = 64 << 20
	// sdkLineBytes is well below the length at which the SDK ends the connection.
	sdkLineBytes = 8 << 20
)

// lines stands between the client and the SDK, which answers no bad line and dies of a large one.
// It keeps each call's parameters back, and gives the SDK a numbered ticket for them.
type lines struct {
	writing sync.Mutex
	out     io.Writer
	broken  func()
	order   order

	mu       sync.Mutex
	arrivals int64
	calls    map[int64]call
}

func newLines(out io.Writer, broken func()) *lines {
	return &lines{out: out, broken: broken, calls: map[int64]call{}, order: order{waiting: map[sdk.SessionId][]*place{}}}
}

// Write takes whole lines.
func (l *lines) Write(p []byte) (int, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	n, err := l.out.Write(p)
	if err != nil {
		l.broken()
	}
	return n, err
}

type message struct {
	Version string            `json:"jsonrpc"`
	ID      json.RawMessage   `json:"id,omitempty"`
	Method  string            `json:"method,omitempty"`
	Params  json.RawMessage   `json:"params,omitempty"`
	Result  json.RawMessage   `json:"result,omitempty"`
	Error   *sdk.RequestError `json:"error,omitempty"`
}

func (m message) line() []byte {
	m.Version = "2.0"
	line, _ := json.Marshal(m) // its raw parts have been decoded
	return append(line, '\n')
}

// pass returns the error that ended the input.
func (l *lines) pass(in io.Reader, toSDK io.Writer) error {
	reader := dialect.NewLineReader(in, maxLineBytes)
	for {
		line, err := reader.Next()
		if err == nil && len(bytes.TrimSpace(line)) > 0 {
			err = l.passLine(line, toSDK)
		}
		if err != nil {
			return err
		}
	}
}

func (l *lines) passLine(line []byte, toSDK io.Writer) error {
	var m message
	switch err := json.Unmarshal(line, &m); {
	case len(line) > maxLineBytes:
		return l.refuse(headOf(line), toSDK, codeInvalid, fmt.Sprintf("The line has over %d MiB. Send fewer or smaller files.", maxLineBytes>>20))
	case err != nil && !json.Valid(line):
		return l.refuse(message{}, toSDK, codeParse, "The line is not valid JSON.")
	case err != nil, m.Method == "" && m.Result == nil && m.Error == nil, m.Method != "" && m.ID != nil && !isID(m.ID):
		return l.refuse(m, toSDK, codeInvalid, "The line is no message of JSON-RPC 2.0.")
	case m.Method != "" && m.ID == nil && m.Method != sdk.ProtocolMethodCancelRequest && m.Method != sdk.AgentMethodSessionCancel:
		return nil // there is no other notification, and the SDK would make every call wait for this one
	case m.Method != "" && m.Method != sdk.ProtocolMethodCancelRequest:
		m.Params = l.ticketFor(m)
	}
	if line = m.line(); len(line) > sdkLineBytes {
		return l.refuse(m, toSDK, codeInvalid, "The message is too large.")
	}
	_, err := toSDK.Write(line)
	return err
}

func isID(id json.RawMessage) bool {
	const maxBytes = 4096
	return len(id) > 0 && len(id) <= maxBytes && bytes.ContainsAny(id[:1], `"-0123456789`)
}

// headOf reads the fields that stand before the cut in a line.
func headOf(line []byte) (m message) {
	decoder := json.NewDecoder(bytes.NewReader(line[:min(len(line), 64<<10)]))
	_, err := decoder.Token()
	for err == nil {
		var (
			key   json.Token
			value json.RawMessage
		)
		key, _ = decoder.Token() // if that fails, so does the value
		switch err = decoder.Decode(&value); key {
		case "id":
			m.ID = value
		case "result":
			m.Result = json.RawMessage("null")
		}
	}
	return m
}

// refuse answers a call with an error. For an answer, it fails the request that waits for it.
func (l *lines) refuse(m message, toSDK io.Writer, code int, why string) error {
	refusal := message{ID: m.ID, Error: &sdk.RequestError{Code: code, Message: why}}
	var to io.Writer = l
	switch {
	case !isID(m.ID):
		refusal.ID = json.RawMessage("null")
	case m.Method == "" && (m.Result != nil || m.Error != nil):
		to = toSDK
	}
	_, err := to.Write(refusal.line())
	return err
}

func (l *lines) ticketFor(m message) json.RawMessage {
	if m.Params == nil {
		m.Params = json.RawMessage("{}")
	}
	var named struct {
		ID sdk.SessionId `json:"sessionId"`
	}
	_ = json.Unmarshal(m.Params, &named) // what is wrong with them names no session
	l.mu.Lock()
	defer l.mu.Unlock()
	l.arrivals++
	l.calls[l.arrivals] = call{params: m.Params, session: named.ID, place: l.order.arrived(m.Method, named.ID)}
	return strconv.AppendInt(nil, l.arrivals, 10)
}

func (l *lines) redeem(ctx context.Context, ticket json.RawMessage) call {
	arrival, _ := strconv.ParseInt(string(ticket), 10, 64) // it is our own
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.calls[arrival]
	delete(l.calls, arrival)
	c.Context = ctx
	return c
}
