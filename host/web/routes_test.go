package web_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/scratch"
)

func TestAThreadIsMadeListedShownAndDeleted(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		s.has(c.ok("GET /threads", "").Raw, `{"threads":[]}`)
		c.ok("PUT /threads/a", `{"title":"First","budget_usd":2,"data":{"k":1}}`)
		s.has(c.ok("PUT /threads/a", `{"model":"opus"}`).Raw, `{"model":"opus","budget_usd":2,"title":"First","data":{"k":1}}`)
		s.has(c.ok("GET /threads/a", "").Raw, `"state":"idle"`, `"turns":[]`)
		for _, text := range []string{"one", "two", "three"} {
			c.send("a", text)
		}
		c.send("b", "limit")
		first := c.ok("GET /threads?limit=1", "")
		s.has(first.Raw, `"name":"b"`, `"state":"waits_for_retry"`, `"usage_limit"`, `"retry_at"`, `!First`)
		s.has(c.ok("GET /threads?after="+first.Get("next").Str, "").Raw, `"title":"First"`, `!"next"`, `!"name":"b"`)

		shown := c.ok("GET /threads/a?turns=1", "")
		s.has(shown.Raw, "Heard three", `"settings"`, "!Heard two")
		s.has(c.ok("GET /threads/a/turns?before="+shown.Get("earlier").Raw, "").Raw, "Heard one", "Heard two", "!Heard three", `!"earlier"`)
		events := c.stream("GET /threads/a/events?after="+shown.Get("cursor").Str, "")
		c.send("a", "four")
		s.has(events(), "id: ", "Heard four", "!three")

		s.has(c.expect("POST /threads/a/retry", "", http.StatusConflict, "no_retry").Raw, `"reason":"completed"`)
		c.ok("POST /threads/b/retry", "")
		s.has(c.ok("GET /threads/b", "").Raw, `"state":"idle"`, "Heard Please continue.")
		c.ok("DELETE /threads/a", "")
		s.has(events(), "event: end", `data: "no_thread: `, "EOF")
		c.expect("GET /threads/a", "", http.StatusNotFound, "no_thread")
	})
}

func TestTheViewAndTheListAreStreamed(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		c.send("a", "stall")
		list, view := c.stream("GET /threads", ""), c.stream("GET /threads/a", "")
		s.has(list(), "event: list", `"state":"running"`)
		s.has(view(), "event: view", `"text":"Half"`)
		c.ok("POST /threads/a/interrupt", "")
		c.send("a", "ask")
		s.has(view(), "event: change", `"status":"interrupted"`, `"requests":[{`, "!event: view")
		s.has(list(), "event: card", `"waits_for_answer"`, `"about":"ls"`)
		c.ok("POST /threads/a/requests/r1", `{"allow":true}`)
		s.has(view(), `"requests":[]`, "event: card", `"state":"idle"`)
		c.ok("DELETE /threads/a", "")
		s.has(list(), `"name":"a"`, `"state":"deleted"`, "!EOF")
		s.listener("one").shutDown()
		s.has(list(), "event: end", "closing", "EOF")
	})
}

func TestAFileIsServedAsNoPage(t *testing.T) {
	onSite(t, func(t *testing.T, s *site, c caller) {
		input := `{"id":"u","text":"Look.","files":[{"MediaType":"text/html","Data":"PGI+"},{"MediaType":"image/png","Data":"UE5H"}]}`
		s.has(c.ok("POST /threads/a/inputs", input).Raw+c.ok("POST /threads/a/inputs", input).Raw, `"duplicate":false`, `"duplicate":true`)
		for i, want := range []string{"text/plain;charset=utf-8 nosniff <b>", "image/png nosniff PNG"} {
			_, header, answer := c.open(fmt.Sprint("GET /threads/a/inputs/u/files/", i), "")
			if data, _ := io.ReadAll(answer); fmt.Sprintf("%s %s %s", header.Get("Content-Type"), header.Get("X-Content-Type-Options"), data) != want {
				t.Errorf("got %v %s", header, data)
			}
		}
		c.expect("GET /threads/a/inputs/u/files/2", "", http.StatusNotFound, "no_input")
		s.has(c.ok("DELETE /threads/a/inputs/u", "").Raw, `"withdrawn":false`)
	})
}

func TestEachErrorHasACode(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		c.send("a", "ask")
		for _, bad := range [][2]string{
			{"POST /threads/a/inputs", `{}`}, {"POST /threads/a/inputs", `{"text":"a"}{"text":"b"}`}, {"POST /threads/a/requests/r1", `{"alow":true}`},
			{"PUT /threads/a", `{"budget_usd":-1}`}, {"GET /threads?limit=0"}, {"GET /threads?limit=501"}, {"GET /threads?after=x"}, {"GET /threads/a?turns=x"},
			{"GET /threads/a/events?after=-1"}, {"GET /threads/%00"}, {"GET /threads/" + strings.Repeat("a", 256)},
		} {
			c.expect(bad[0], bad[1], http.StatusBadRequest, "bad_request")
		}
		c.expect("POST /threads/a/requests/r2", `{}`, http.StatusNotFound, "no_request")
		c.expect("GET /threads/a/inputs/x", "", http.StatusNotFound, "no_input")
		c.expect("POST /threads/b/interrupt", "", http.StatusNotFound, "no_thread")
		c.expect("PATCH /threads/a", "", http.StatusNotFound, "no_route")
		c.ok("POST /threads/a/requests/r1", `{}`)

		s.listener("one").link.Set(scratch.Down)
		s.has(c.expect("GET /threads", "", http.StatusServiceUnavailable, "unavailable").Raw, "its log says why")
		s.listener("one").link.Set(scratch.Healthy)
	})
}

func TestACursorBelongsToOneThread(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		c.send("a", "Old.")
		old := c.ok("GET /threads/a", "").Get("cursor").Str
		c.ok("DELETE /threads/a", "")
		c.with("Last-Event-ID", old).expect("GET /threads/a/events", "", http.StatusGone, "stale_cursor")
		c.send("a", "New.")
		c.send("a", "Newer.")
		for _, stale := range []string{old, "999"} {
			c.with("Last-Event-ID", stale).expect("GET /threads/a/events?after=1", "", http.StatusGone, "stale_cursor")
		}
		s.has(c.with("Last-Event-ID", "2").stream("GET /threads/a/events", "")(), "id: 3-", "!id: 2-")
	})
}

func TestOnlyConnectionsThatDoNothingAreClosed(t *testing.T) {
	onSite(t, func(t *testing.T, s *site, c caller) {
		c.send("a", strings.Repeat("long ", 10_000))
		quiet := c.stream("POST /chat", userMessage("b", "m", "stall"))
		quiet()
		const head = " HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer admin\r\n"
		for name, sent := range map[string]string{
			"silent": "", "in its head": "GET /api/threads HTTP/1.1\r\n", "idle": "GET /api/threads" + head + "\r\n",
			"in its body":   "POST /api/threads/a/inputs" + head + "Content-Length: 9\r\n\r\n{",
			"with no token": "POST /api/threads/a/inputs HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{",
			"too large":     "POST /api/threads/a/inputs" + head + "Content-Length: 99999999\r\n\r\n",
			"not reading":   "GET /api/threads/a/events" + head + "\r\n",
		} {
			conn, err := s.dial(t.Context(), "", "one")
			s.must(err)
			_, err = io.WriteString(conn, sent)
			s.must(err)
			if s.must(conn.SetReadDeadline(time.Now().Add(time.Minute))); name == "not reading" {
				pass(50 * time.Second)
			}
			if said, err := io.ReadAll(conn); err != nil || name == "too large" && !strings.Contains(string(said), "too_large") {
				t.Errorf("%s: %v, after %.200s", name, err, said)
			}
		}
		s.has(quiet(), ": alive\n\n: alive", "!EOF")

		conn, err := s.dial(t.Context(), "", "one")
		s.must(err)
		for _, piece := range []string{"POST /api/threads/slow/inputs" + head + "Content-Length: 12\r\n\r\n", `{"te`, `xt":`, `"a"}`} {
			_, err = io.WriteString(conn, piece)
			s.must(err)
			pass(20 * time.Second)
		}
		said, _ := io.ReadAll(conn)
		s.has(string(said), "200 OK")
	})
}

func TestTheViewOfAThreadWithNoEventsEndsWithIt(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		c.ok("PUT /threads/a", "")
		view, events := c.stream("GET /threads/a", ""), c.stream("GET /threads/a/events", "")
		c.ok("DELETE /threads/a", "")
		s.has(view(), "event: view", "event: end", "EOF")
		c.send("a", "New.")
		s.has(events(), "New.", "!EOF")
	})
}
