package web_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/host/web"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// site is a database, fake CLIs and a network in memory, all on a fake clock.
type site struct {
	t        *testing.T
	database scratch.Database
	fakes    *fakecli.Transport
	network  *http.Transport

	mu        sync.Mutex
	listeners map[string]*listener
	// callers has the access of each token.
	callers map[string]web.Access
}

func onSite(t *testing.T, test func(*testing.T, *site, caller)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		database, drop, err := scratch.New(t.TempDir())
		s := &site{t: t, database: database, listeners: map[string]*listener{}, callers: map[string]web.Access{}}
		s.must(err)
		t.Cleanup(func() { s.must(drop()) })
		s.fakes = &fakecli.Transport{T: t, Script: obey, Settle: synctest.Wait}
		s.network = &http.Transport{DialContext: s.dial, DisableKeepAlives: true}
		s.serve("one")
		test(t, s, s.caller("admin", web.Access{All: true, Trusted: true}))
	})
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// obey does as a prompt's first word says.
func obey(cli *fakecli.CLI) {
	awaitReply := func() fakecli.Line {
		for line := range cli.Lines {
			if line.Kind == fakecli.Call {
				cli.Write(fakecli.Response(line.ID, "{}"))
			}
			if line.Kind == fakecli.Answer || line.Text == "interrupt" {
				return line
			}
		}
		return fakecli.Line{}
	}
	verb := ""
	for line := range cli.Lines {
		if line.Kind != fakecli.Prompt {
			cli.Write(fakecli.Response(line.ID, "{}"))
			continue
		}
		cli.Write(fakecli.Lifecycle(line.ID, "started"), fakecli.InitOf("s1"))
		result := fakecli.Done
		if first, _, _ := strings.Cut(line.Text, " "); first != "Please" || verb != "stall" { // the retry of a stall stalls too
			verb = first
		}
		switch verb {
		case "stall":
			cli.Write(fakecli.Delta("Half"))
			awaitReply()
			result = fakecli.Aborted
		case "limit":
			cli.Write(fakecli.Say("Begun."))
			result = fakecli.Failure(fmt.Sprint("Claude AI usage limit reached|", time.Now().Add(2*time.Hour).Unix()))
		case "ask":
			cli.Write(fakecli.Request("r1", `"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"ls"},`+
				`"permission_suggestions":[{"type":"addRules","behavior":"allow","rules":[{"toolName":"Bash","ruleContent":"ls"}]}]`))
			cli.Write(fakecli.Say(gjson.Get(awaitReply().Raw, "response.response").Raw))
		case "question":
			cli.Write(fakecli.PermissionFor("r1", "AskUserQuestion", `"questions":[{"question":"Which?"},{"question":"Why?"}]`))
			cli.Write(fakecli.Say(gjson.Get(awaitReply().Raw, "response.response.updatedInput.answers").Raw))
		default:
			cli.Write(fakecli.Delta("Heard "), fakecli.Say("Heard "+line.Text))
		}
		cli.Write(result, fakecli.Lifecycle(line.ID, "completed"))
	}
}

type listener struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
	// shutDown ends its server as a deploy does, and link is that one's way to the database.
	shutDown func()
	link     *scratch.Link
	isCutOff atomic.Bool
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error { l.close(); return nil }
func (*listener) Addr() net.Addr { return &net.TCPAddr{} }

func (s *site) listener(name string) *listener {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listeners[name]
}

func (s *site) dial(_ context.Context, _, address string) (net.Conn, error) {
	l := s.listener(strings.TrimSuffix(address, ":80"))
	if l.isCutOff.Load() {
		return nil, errors.New("no route to the host")
	}
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed.Done():
		return nil, errors.New("connection refused")
	}
}

// serve starts a server, whose handler is mounted below /api.
func (s *site) serve(name string) {
	link, err := s.database.Link()
	s.must(err)
	db, open := sql.OpenDB(link), store.OpenPostgreSQL
	s.t.Cleanup(func() { s.must(db.Close()) })
	if s.database.IsSQLite() {
		open = store.OpenSQLite
	}
	threads, err := open(s.t.Context(), db)
	s.must(err)
	log := slog.New(slog.NewTextHandler(s.t.Output(), nil))
	h, err := host.Open(s.t.Context(), threads, host.Options{Name: "http://" + name, Log: log, Configure: func(context.Context, string) (bridge.Options, error) {
		return bridge.Options{Transport: s.fakes}, nil
	}})
	s.must(err)
	handler, err := web.New(h, web.Options{Authorize: s.authorize, Transport: s.network, Origins: []string{"http://friend"}, Log: log})
	s.must(err)
	l := &listener{conns: make(chan net.Conn), link: link}
	l.closed, l.close = context.WithCancel(context.Background())
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- web.Serve(ctx, l, http.StripPrefix("/api", handler), h, time.Second) }()
	l.shutDown = sync.OnceFunc(func() {
		stop()
		s.must(<-ended)
	})
	s.t.Cleanup(l.shutDown)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[name] = l
}

func (s *site) authorize(r *http.Request) (web.Access, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	access, known := s.callers[cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.Header.Get("Cookie"))]
	if !known {
		return web.Access{}, errors.New("who are you?")
	}
	return access, nil
}

// caller is a client of one server, with some headers.
type caller struct {
	*site
	server string
	header http.Header
}

func (s *site) caller(token string, access web.Access) caller {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.callers[token] = access
	return caller{s, "one", http.Header{"Authorization": {"Bearer " + token}}}
}

func (c caller) with(key, value string) caller {
	c.header = c.header.Clone()
	c.header.Set(key, value)
	return c
}

func (c caller) at(server string) caller {
	c.server = server
	return c
}

// open takes a route such as "GET /threads". The body of the response stays open until the test ends.
func (c caller) open(route, body string) (status int, header http.Header, answer io.Reader) {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequestWithContext(c.t.Context(), method, "http://"+c.server+"/api"+path, strings.NewReader(body))
	c.must(err)
	r.Header = c.header
	response, err := c.network.RoundTrip(r)
	c.must(err)
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, response.Header, response.Body
}

// ok returns the answer, once all that follows from the call at once has happened.
func (c caller) ok(route, body string) gjson.Result {
	c.t.Helper()
	return c.expect(route, body, http.StatusOK, "")
}

func (c caller) expect(route, body string, wantStatus int, wantCode string) gjson.Result {
	c.t.Helper()
	status, header, answer := c.open(route, body)
	if header.Get("Content-Type") == "text/event-stream" { // which might never end
		c.t.Fatalf("%s gives a stream", route)
	}
	text, err := io.ReadAll(answer)
	c.must(err)
	if status != wantStatus || gjson.GetBytes(text, "code").Str != wantCode {
		c.t.Errorf("%s %.80s: %d %.300s, want %d %s", route, body, status, text, wantStatus, wantCode)
	}
	pass(time.Millisecond)
	return gjson.ParseBytes(text)
}

func (c caller) send(thread, text string) {
	c.t.Helper()
	c.ok("POST /threads/"+thread+"/inputs", fmt.Sprintf(`{"text":%q}`, text))
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// stream returns a function that gives what has come since it was last called, with "EOF" at the end of all.
func (c caller) stream(route, body string) func() string {
	c.t.Helper()
	status, header, answer := c.with("Accept", "text/event-stream").open(route, body)
	if status != http.StatusOK || header.Get("Content-Type") != "text/event-stream" {
		text, _ := io.ReadAll(answer)
		c.t.Fatalf("%s gives %d %s", route, status, text)
	}
	var (
		mu   sync.Mutex
		news bytes.Buffer
	)
	go func() {
		for lines, more := bufio.NewScanner(answer), true; more; {
			more = lines.Scan()
			mu.Lock()
			news.WriteString(map[bool]string{true: lines.Text() + "\n", false: "EOF"}[more])
			mu.Unlock()
		}
	}()
	return func() string {
		pass(time.Second)
		mu.Lock()
		defer mu.Unlock()
		defer news.Reset()
		return news.String()
	}
}

// has checks that a text has some others, in their order. One that begins with "!" it must not have at all.
func (s *site) has(text string, wants ...string) {
	s.t.Helper()
	rest := text
	for _, want := range wants {
		var isFine bool
		if unwanted, negated := strings.CutPrefix(want, "!"); negated {
			isFine = !strings.Contains(text, unwanted)
		} else {
			_, rest, isFine = strings.Cut(rest, want)
		}
		if !isFine {
			s.t.Errorf("it fails on %s:\n%s", want, text)
			return
		}
	}
}
