package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/web"
)

var (
	reads = []string{
		"GET /threads/a", "GET /threads/a/turns", "GET /threads/a/events", "GET /threads/a/inputs/u", "GET /threads/a/inputs/u/files/0",
		"GET /chat/a/stream", "GET /chat/a/messages",
	}
	changes = []string{
		"PUT /threads/a", "DELETE /threads/a", "POST /threads/a/inputs", "DELETE /threads/a/inputs/u", "POST /threads/a/requests/r1",
		"POST /threads/a/interrupt", "POST /threads/a/retry", "POST /threads/a/tasks/k/stop", "POST /chat", "POST /chat/a/stop",
	}
)

func TestNobodyIsLetInByDefault(t *testing.T) {
	if _, err := web.New(new(host.Host), web.Options{}); err == nil {
		t.Error("a handler needs no Authorize")
	}
	for token, header := range map[string]string{"": "Bearer ", "secret": "Bearer secre"} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		r.Header.Set("Authorization", header)
		if _, err := web.Bearer(token, web.Access{All: true})(r); err == nil {
			t.Errorf("%q passes for %q", header, token)
		}
	}
	onSite(t, func(_ *testing.T, s *site, admin caller) {
		admin.send("a", "ask")
		body := userMessage("a", "m", "Go.")
		for _, route := range append(reads, changes...) {
			admin.with("Authorization", "Bearer wrong").expect(route, body, http.StatusUnauthorized, "unauthorized")
			s.caller("zero", web.Access{Trusted: true}).expect(route, body, http.StatusForbidden, "forbidden")
			s.caller("other", web.Access{All: true, May: func(name string) bool { return name != "a" }}).expect(route, body, http.StatusForbidden, "forbidden")
		}
		reader := s.caller("reader", web.Access{All: true, ReadOnly: true})
		for _, route := range changes {
			reader.expect(route, body, http.StatusForbidden, "forbidden")
		}
		s.has(reader.ok("GET /threads/a", "").Raw, "waits_for_answer")
		s.caller("zero", web.Access{}).expect("GET /threads", "", http.StatusForbidden, "forbidden")
		s.caller("nested", web.Access{Group: "x/y"}).expect("GET /threads", "", http.StatusServiceUnavailable, "unavailable")
	})
}

func TestACallerSeesOnlyItsOwnThreads(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, admin caller) {
		red, reds := s.caller("red", web.Access{Group: "red", All: true, Trusted: true}), s.caller("reds", web.Access{Group: "reds"})
		narrow := s.caller("narrow", web.Access{Group: "reds", May: func(name string) bool { return name == "reds/b" }})
		feed, narrowFeed := red.stream("GET /threads", ""), narrow.stream("GET /threads", "")
		red.send("a", "RED")
		reds.send("a", "THEIRS")
		reds.send("b", "SHARED")
		admin.send("plain", "THEIRS")
		s.has(red.ok("GET /threads", "").Raw, `"name":"a"`, "RED", "!THEIRS", "!SHARED")
		s.has(narrow.ok("GET /threads?limit=1", "").Raw, "SHARED", "!THEIRS", `!"next"`)
		s.has(red.ok("GET /threads/a", "").Raw+red.ok("GET /chat/a/messages", "").Raw, `"name":"a"`, `"id":"a-t1"`, "!THEIRS")
		s.has(admin.ok("GET /threads/red%2Fa", "").Raw, `"name":"red/a"`)
		pass(time.Second)
		reds.ok("DELETE /threads/a", "")
		s.has(feed(), `"name":"a"`, "RED", "!THEIRS", "!SHARED", "!deleted")
		s.has(narrowFeed(), "SHARED", `!"name":"a"`)
		for _, name := range []string{"..%2Freds%2Fb", "%2E%2E", "%2E", "a%5Cb", "a%2Fb", "%2Fetc"} {
			red.expect("PUT /threads/"+name, "", http.StatusBadRequest, "bad_request")
		}
		s.caller("all", web.Access{All: true}).expect("PUT /threads/..%2Fa", "", http.StatusBadRequest, "bad_request")
		shown := red.stream("GET /threads/a", "")
		red.send("a", "stall")
		s.has(shown(), "event: card", "!red/")
	})
}

func TestAStreamEndsWithItsCallersAccess(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, _ caller) {
		c := s.caller("c", web.Access{Group: "g"})
		c.send("a", "stall")
		list, events, chat := c.stream("GET /threads", ""), c.stream("GET /threads/a/events", ""), c.stream("GET /chat/a/stream", "")
		s.caller("c", web.Access{Group: "g", May: func(string) bool { return false }})
		pass(15 * time.Second)
		s.has(events(), "event: end", "forbidden", "EOF")
		s.has(chat(), `"errorText":"forbidden`, "EOF")
		s.caller("other", web.Access{Group: "g"}).send("b", "HIDDEN")
		s.has(list(), "!HIDDEN", "!EOF")
		s.caller("c", web.Access{Group: "h"})
		pass(15 * time.Second)
		s.has(list(), "event: end", "forbidden", "EOF")
	})
}

func TestACallerChoosesOnlyWhatTheAppAllows(t *testing.T) {
	onSite(t, func(t *testing.T, s *site, admin caller) {
		root, err := filepath.EvalSymlinks(t.TempDir())
		s.must(err)
		allowed := filepath.Join(root, "work")
		s.must(os.MkdirAll(filepath.Join(allowed, "inner"), 0o700))
		s.must(os.Mkdir(allowed+"-not", 0o700))
		s.must(os.Symlink(root, filepath.Join(allowed, "link")))
		dir := func(path string) string { return fmt.Sprintf(`{"dir":%q}`, allowed+path) }
		c := s.caller("c", web.Access{All: true, Folders: []string{allowed}, Modes: []string{"plan"}})
		for _, body := range []string{
			dir("/.."), dir("-not"), dir("/link"), dir("/missing"), `{"dir":""}`, `{"mode":"bypassPermissions"}`, `{"mode":""}`, `{"budget_usd":0}`, `{"data":null}`,
		} {
			c.expect("PUT /threads/a", body, http.StatusForbidden, "forbidden")
		}
		admin.expect("PUT /threads/a", dir(""), http.StatusForbidden, "forbidden")
		admin.expect("PUT /threads/a", `{"mode":"plan"}`, http.StatusForbidden, "forbidden")
		s.has(c.ok("GET /threads", "").Raw, `"threads":[]`)
		admin.ok("PUT /threads/a", `{"data":"SECRET"}`)
		c.ok("PUT /threads/a", `{"mode":"plan"}`)
		s.has(c.ok("PUT /threads/a", dir("/link/work/inner")).Raw+c.ok("GET /threads/a", "").Raw, `/work/inner","mode":"plan"`, "!link", "!SECRET")

		c.expect("POST /threads/b/inputs", `{"text":"@x","mentions":true}`, http.StatusForbidden, "forbidden")
		admin.ok("POST /threads/b/inputs", `{"text":"ask","mentions":true}`)
		for _, body := range []string{`{"allow":true,"mode":"acceptEdits"}`, `{"raw":{}}`, `{"allow":true,"grant":[{"kind":"set_mode","mode":"acceptEdits"}]}`} {
			c.expect("POST /threads/b/requests/r1", body, http.StatusForbidden, "forbidden")
		}
		c.ok("POST /threads/b/requests/r1", `{"allow":true,"mode":"plan"}`)
	})
}

func TestAnotherSitesPageCannotUseACookie(t *testing.T) {
	onSite(t, func(_ *testing.T, _ *site, admin caller) {
		browser := admin.with("Authorization", "").with("Cookie", "admin")
		browser.with("Origin", "http://foe").expect("PUT /threads/a", "", http.StatusForbidden, "forbidden")
		for _, c := range []caller{browser.with("Origin", "http://one"), browser.with("Origin", "http://friend"), admin.with("Origin", "http://foe")} {
			c.ok("PUT /threads/a", "")
		}
	})
}

func TestACallIsForwardedOnceToItsThreadsOwner(t *testing.T) {
	onSite(t, func(t *testing.T, s *site, _ caller) {
		s.serve("two")
		near := s.caller("c", web.Access{Group: "g"})
		far := near.at("two")
		near.send("a%25b", "ask")
		far.ok("POST /threads/a%25b/requests/r1", `{"allow":true}`)
		if _, header, _ := far.open("PUT /threads/a%25b", `{"title":"Far"}`); strings.Join(header.Values("Cache-Control"), " ") != "no-store" {
			t.Errorf("the header is %v", header)
		}
		far.expect("POST /threads/a%25b/requests/r1", `{}`, http.StatusNotFound, "no_request")
		answer := far.stream("POST /chat", userMessage("a%b", "m", "stall"))
		s.has(answer(), `"delta":"Half"`, "!EOF")
		far.ok("POST /chat/a%25b/stop", "")
		s.has(answer(), `"status":"interrupted"`, "[DONE]", "EOF")
		s.has(far.ok("GET /threads/a%25b", "").Raw, `"title":"Far"`, `"outcome":"allowed"`)

		s.has(far.with("Claudeturns-Forwarded", "1").expect("DELETE /threads/a%25b", "", http.StatusConflict, "owned").Raw, "!http:")
		s.listener("one").isCutOff.Store(true)
		far.expect("DELETE /threads/a%25b", "", http.StatusServiceUnavailable, "unavailable")
		far.send("new", "It takes what has no owner.")
		if len(s.fakes.Started()) != 2 {
			t.Errorf("%d CLIs have run", len(s.fakes.Started()))
		}
	})
}

func TestASlashCommandThatIsNotAllowedStaysText(t *testing.T) {
	onSite(t, func(t *testing.T, s *site, admin caller) {
		c := s.caller("c", web.Access{All: true, Commands: []string{"review"}})
		for text, isText := range map[string]bool{
			"/config model=haiku": true, " \n/config": true, "/compactor": true, "/compact now": false, "/clear": false, "/review": false, "a /config": false,
		} {
			for _, sender := range []caller{c, admin} {
				id := sender.ok("POST /threads/a/inputs", fmt.Sprintf(`{"text":%q}`, text)).Get("id").Str
				if got := c.ok("GET /threads/a/inputs/"+id, "").Get("Verbatim").Bool(); got != isText {
					t.Errorf("%q from %s stays text: %t", text, sender.header, got)
				}
				isText = false
			}
		}
	})
}
