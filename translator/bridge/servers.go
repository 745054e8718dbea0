package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/claudeturns/claudeturns/dialect"
)

// Server serves MCP on a stream of JSON-RPC, one message a line, until the stream or the
// context ends. With the official Go SDK it is:
//
//	func(ctx context.Context, conn io.ReadWriteCloser) error {
//		return server.Run(ctx, &mcp.IOTransport{Reader: conn, Writer: conn})
//	}
//
// It is called anew for each process, and each time that the CLI reconnects. A call that the CLI
// withdraws is followed by notifications/cancelled. If the function returns or panics, its calls
// fail. A panic in a goroutine that it starts is its own to recover.
//
// Its traffic gives no events, but each call of a tool is an item like any other.
type Server func(ctx context.Context, conn io.ReadWriteCloser) error

// serverLink is one connection between the CLI and a server. The session's lock guards it.
type serverLink struct {
	inbox *queue[[]byte]
	stop  context.CancelFunc
	// waiting maps the id of each JSON-RPC request to that of the CLI's request that carried it.
	waiting map[string]string
	// failure is set once the server is gone.
	failure error
}

// rpc is what the bridge has to know of a JSON-RPC message.
type rpc struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

const cancelledMethod = "notifications/cancelled"

func (m rpc) isRequest() bool { return m.Method != "" && m.ID != nil }

// cancelledID returns the id of the request that the message withdraws, or "".
func (m rpc) cancelledID() string {
	var params struct {
		ID json.RawMessage `json:"requestId"`
	}
	if m.Method != cancelledMethod || json.Unmarshal(m.Params, &params) != nil {
		return ""
	}
	return string(params.ID)
}

// serverConn is the server's end of the stream.
type serverConn struct {
	*io.PipeReader
	*io.PipeWriter
}

func (c serverConn) Close() error { return errors.Join(c.PipeReader.Close(), c.PipeWriter.Close()) }

// toServer is called with the lock held.
func (s *Session) toServer(l *link, request *dialect.MCPRequest) {
	var message rpc
	if s.opts.Servers[request.Server] == nil || json.Unmarshal(request.Message, &message) != nil {
		s.writeHandled(l, dialect.EncodeError(request.Request, fmt.Sprintf("The host has no server %q, or cannot read the message.", request.Server)))
		return
	}
	server := l.servers[request.Server]
	if server != nil && message.Method == "initialize" {
		s.endServer(l, server, errors.New("the CLI has reconnected"))
		server = nil
	}
	if server == nil {
		server = s.startServer(l, request.Server)
	}
	server.inbox.push(append(request.Message, '\n'))
	if !message.isRequest() {
		s.answerMCP(l, request.Request, nil)
		s.failMCP(l, server, message.cancelledID(), context.Canceled) // a server need not answer that one
		return
	}
	server.waiting[string(message.ID)] = request.Request
	if server.failure != nil {
		s.failMCP(l, server, string(message.ID), server.failure)
	}
}

func (s *Session) startServer(l *link, name string) *serverLink {
	ctx, stop := context.WithCancel(l.ctx)
	server := &serverLink{inbox: newQueue[[]byte](), stop: stop, waiting: map[string]string{}}
	l.servers[name] = server
	serverReads, toServer := io.Pipe()
	fromServer, serverWrites := io.Pipe()
	conn := serverConn{serverReads, serverWrites}
	context.AfterFunc(ctx, func() {
		server.inbox.close()
		_, _ = toServer.Close(), serverWrites.Close() // a pipe's Close never fails
	})
	s.workers.Go(func() {
		for line := range server.inbox.all {
			_, _ = toServer.Write(line) // it fails only once the server has ended
		}
	})
	s.workers.Go(func() {
		err := s.readServer(l, name, server, fromServer)
		s.update(func() { s.endServer(l, server, err) })
	})
	s.runHandler(func() error { return s.opts.Servers[name](ctx, conn) }, func(err error) {
		_ = serverWrites.CloseWithError(err) // after its last answers, the reader ends it with this
		s.logFailure(ctx, "the MCP server "+name, err)
	})
	return server
}

// readServer returns why the server's output ended.
func (s *Session) readServer(l *link, name string, server *serverLink, output io.Reader) error {
	lines := dialect.NewLineReader(output, 0)
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return errors.New("the server has ended")
		}
		if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var message rpc
		if err := json.Unmarshal(line, &message); err != nil {
			return fmt.Errorf("the server wrote a line that is no JSON-RPC: %w", err) // so no call can know that it has had its answer
		}
		s.update(func() { s.fromServer(l, name, server, message, line) })
	}
}

func (s *Session) fromServer(l *link, name string, server *serverLink, message rpc, line []byte) {
	if request := server.waiting[string(message.ID)]; message.Method == "" && request != "" {
		delete(server.waiting, string(message.ID))
		s.answerMCP(l, request, line)
	}
	if message.Method != "" && server.failure == nil {
		if call, err := dialect.EncodeCall(newUUID(), dialect.ServerMessageCall(name, line)); err == nil { // the line was read as JSON
			s.writeHandled(l, call)
		}
	}
}

func (s *Session) endServer(l *link, server *serverLink, why error) {
	server.failure = cmp.Or(server.failure, why)
	server.stop()
	for id := range server.waiting {
		s.failMCP(l, server, id, server.failure)
	}
}

// failMCP answers a JSON-RPC request in the server's place, if it is still waiting.
func (s *Session) failMCP(l *link, server *serverLink, id string, why error) {
	const internalError = -32603
	if request := server.waiting[id]; request != "" {
		delete(server.waiting, id)
		text, _ := json.Marshal(why.Error()) // a string always encodes
		s.answerMCP(l, request, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, internalError, text))
	}
}

func (s *Session) answerMCP(l *link, requestID string, response []byte) {
	line, err := dialect.EncodeMCPAnswer(requestID, response)
	if err != nil {
		line = dialect.EncodeError(requestID, err.Error())
	}
	s.writeHandled(l, line)
}

// withdrawFromServers tells a server of a withdrawal in its own protocol.
func (l *link) withdrawFromServers(requestID string) {
	for _, server := range l.servers {
		for id, request := range server.waiting {
			if request == requestID {
				delete(server.waiting, id)
				server.inbox.push(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{"requestId":%s}}`+"\n", cancelledMethod, id))
			}
		}
	}
}
