package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/store"
)

const (
	maxBodyBytes = 32 << 20
	// longestStall is how long a client may send or take nothing, in the middle of a request or a response.
	longestStall = 30 * time.Second
)

// Options configures a handler. Authorize must be set.
type Options struct {
	// Authorize says which threads a request may reach, and how. An error refuses it with 401. It must not read
	// the body. For a stream it is called again every 15 seconds, so that one ends when its caller's access does.
	Authorize func(*http.Request) (Access, error)
	// Origins lists other sites whose pages may make calls with a browser's cookies, such as "https://app.example".
	// A call with a bearer token may come from any. The handler sets no CORS headers.
	Origins []string
	// Transport carries the calls that are forwarded to another host. Nil means one that uses no proxy.
	Transport http.RoundTripper
	// Log gets the cause of each status of 500 and up, which the caller is not told. Nil means [slog.Default].
	Log *slog.Logger
}

type handler struct {
	host    *host.Host
	opts    Options
	origins *http.CrossOriginProtection
}

// New returns the handler of a host's threads. To mount it below a path, use [http.StripPrefix].
func New(threads *host.Host, opts Options) (http.Handler, error) {
	if threads == nil || opts.Authorize == nil {
		return nil, errors.New("the web handler needs a host, and an Authorize")
	}
	opts.Log = cmp.Or(opts.Log, slog.Default())
	if opts.Transport == nil {
		opts.Transport = directTransport()
	}
	h := &handler{host: threads, opts: opts, origins: http.NewCrossOriginProtection()}
	for _, origin := range opts.Origins {
		if err := h.origins.AddTrustedOrigin(origin); err != nil {
			return nil, fmt.Errorf("the web handler's origins: %w", err)
		}
	}
	mux := http.NewServeMux()
	for pattern, serve := range map[string]func(*call) error{
		"GET /threads":                                  (*call).list,
		"GET /threads/{id}":                             (*call).view,
		"PUT /threads/{id}":                             (*call).set,
		"DELETE /threads/{id}":                          (*call).delete,
		"GET /threads/{id}/turns":                       (*call).earlierTurns,
		"GET /threads/{id}/events":                      (*call).streamEvents,
		"POST /threads/{id}/inputs":                     (*call).submit,
		"GET /threads/{id}/inputs/{input}":              (*call).readInput,
		"DELETE /threads/{id}/inputs/{input}":           (*call).withdraw,
		"GET /threads/{id}/inputs/{input}/files/{file}": (*call).readFile,
		"POST /threads/{id}/requests/{request}":         (*call).answer,
		"POST /threads/{id}/interrupt":                  (*call).interrupt,
		"POST /threads/{id}/retry":                      (*call).retry,
		"POST /threads/{id}/tasks/{task}/stop":          (*call).stopTask,
		"POST /chat":                                    (*call).chat,
		"GET /chat/{id}/stream":                         (*call).resumeChat,
		"GET /chat/{id}/messages":                       (*call).chatHistory,
		"POST /chat/{id}/stop":                          (*call).interrupt,
		"/":                                             func(*call) error { return errNoRoute },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { h.serve(w, r, serve) })
	}
	return mux, nil
}

// call is one request.
type call struct {
	*handler
	w      http.ResponseWriter
	r      *http.Request
	access Access
	body   []byte
	// id is the caller's name for the thread, if the request is about one.
	id     string
	thread *host.Thread
}

func (h *handler) serve(w http.ResponseWriter, r *http.Request, route func(*call) error) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	c := &call{handler: h, w: w, r: r}
	err := c.admit()
	if err == nil {
		err = route(c)
	}
	if owned := new(*store.OwnedError); errors.As(err, owned) {
		err = c.forward(*owned)
	}
	if err != nil {
		c.refuse(err)
	}
}

// admit reads the body only of a caller who is let in.
func (c *call) admit() (err error) {
	isRead := c.r.Method == http.MethodGet || c.r.Method == http.MethodHead
	if c.r.ContentLength != 0 { // also for the server's own reading of a body that is refused
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(longestStall)) // a wrapped writer may have none
	}
	if c.access, err = c.authorize(); err != nil {
		return err
	}
	if !strings.HasPrefix(c.r.Header.Get("Authorization"), "Bearer ") && c.origins.Check(c.r) != nil {
		return forbidden("a page of another site may not make this call")
	}
	if c.access.ReadOnly && !isRead {
		return forbidden("you may only read")
	}
	if id := c.r.PathValue("id"); id != "" {
		if err := c.choose(id); err != nil {
			return err
		}
	}
	return c.readBody()
}

// choose makes the call one about a thread.
func (c *call) choose(id string) error {
	name, err := c.access.nameOf(id)
	c.id, c.thread = id, c.host.Thread(name)
	return err
}

func (c *call) readBody() (err error) {
	switch {
	case c.r.ContentLength == 0:
		return nil
	case c.r.ContentLength > maxBodyBytes:
		return errTooLarge
	}
	control := http.NewResponseController(c.w)
	c.body, err = io.ReadAll(steadyReader{http.MaxBytesReader(c.w, c.r.Body, maxBodyBytes), control})
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return errTooLarge
	case err != nil:
		return badRequest("the body did not arrive whole")
	}
	_ = control.SetReadDeadline(time.Time{}) // or else it would end a stream
	return nil
}

// steadyReader gives a slow upload all the time that it needs, and a stalled one none.
type steadyReader struct {
	body    io.Reader
	control *http.ResponseController
}

func (r steadyReader) Read(p []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(longestStall))
	return r.body.Read(p)
}

// steadyWriter is the same for a response.
type steadyWriter struct{ http.ResponseWriter }

func (w steadyWriter) Write(p []byte) (written int, err error) {
	const piece = 64 << 10
	control := http.NewResponseController(w.ResponseWriter)
	for isFirst := true; (isFirst || written < len(p)) && err == nil; isFirst = false {
		var n int
		_ = control.SetWriteDeadline(time.Now().Add(longestStall))
		n, err = w.ResponseWriter.Write(p[written:min(written+piece, len(p))])
		written += n
	}
	if err == nil {
		err = control.Flush()
	}
	if err == nil {
		_ = control.SetWriteDeadline(time.Time{}) // over HTTP/2 it would end a stream that is only quiet
	}
	return written, err
}

// Unwrap is for [http.ResponseController].
func (w steadyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// decode refuses an unknown field, or else a misspelt "allow" would deny.
func decode[T any](c *call, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return badRequest("the body: %v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return badRequest("the body has more than one JSON value")
	}
	return nil
}

// reply answers with a value as JSON, unless getting it has failed.
func reply[T any](c *call, value T, err error) error {
	if err != nil {
		return err
	}
	data, err := json.Marshal(value)
	if err == nil {
		c.write(http.StatusOK, "application/json", append(data, '\n'))
	}
	return err
}

// done answers a call that has no result.
func (c *call) done(err error) error { return reply(c, struct{}{}, err) }

func (c *call) write(status int, mediaType string, body []byte) {
	c.w.Header().Set("Content-Type", mediaType)
	c.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	c.w.WriteHeader(status)
	_, _ = steadyWriter{c.w}.Write(body) // if the client has left, nobody is to be told
}

// number reads a parameter of the query, which must be from 1 to most.
func (c *call) number(name string, unset, most int64) (int64, error) {
	if !c.r.URL.Query().Has(name) {
		return unset, nil
	}
	n, err := strconv.ParseInt(c.r.URL.Query().Get(name), 10, 64)
	if err != nil || n < 1 || n > most {
		return 0, badRequest("%s must be a number from 1 to %d", name, most)
	}
	return n, nil
}
