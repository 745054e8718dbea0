package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/internal/fakecli"
)

// The tests of package chat check each message against a client's reducer. These are of the routes around that.

func userMessage(thread, id, text string) string {
	return fmt.Sprintf(`{"id":%q,"trigger":"submit-message","extra":1,"messages":[{},{"id":%q,"role":"user","parts":[{"type":"text","text":%q}]}]}`, thread, id, text)
}

func regenerating(body string) string {
	return strings.Replace(body, "submit-message", "regenerate-message", 1)
}

// answering replies to the approval in a stream or a history.
func answering(asked, fields string) string {
	id := regexp.MustCompile(`"(\d+:r1)"`).FindStringSubmatch(asked)[1]
	return fmt.Sprintf(`{"id":"a","messages":[{"id":"a-t1","role":"assistant","parts":[{"type":"dynamic-tool","toolName":"T","toolCallId":%q,`+
		`"state":"approval-responded","approval":{"id":%q,%s}}]}]}`, regexp.MustCompile(`request-\d+`).FindString(asked), id, fields)
}

func TestAMessageIsSentOnceAndKeepsItsID(t *testing.T) {
	onSite(t, func(t *testing.T, s *site, c caller) {
		s.has(c.ok("GET /chat/a/messages", "").Raw, "[]")
		c.expect("GET /chat/a/stream", "", http.StatusNoContent, "")
		const id = "aB3dE6gH9jK2mN5p"
		for range 2 {
			s.has(c.stream("POST /chat", userMessage("a", id, "Go."))(), `"messageId":"a-t1"`, `"delta":"Heard `, `"finish"`, `"state":"idle"`, "[DONE]", "EOF")
		}
		c.expect("POST /chat", userMessage("a", id, "Edited."), http.StatusConflict, "edited")
		c.expect("POST /chat", regenerating(userMessage("a", id, "Go.")), http.StatusConflict, "no_retry")
		withFile := strings.Replace(userMessage("a", "own id", "Look."), `"parts":[`, `"parts":[{"type":"file","mediaType":"image/png","url":"data:image/png;base64,UE5H"},`, 1)
		c.stream("POST /chat", withFile)()
		c.expect("POST /chat", strings.Replace(withFile, "UE5H", "R0lG", 1), http.StatusConflict, "edited")
		s.has(c.ok("GET /chat/a/messages", "").Raw, `"id":"`+id, `"a-t1"`, `"url":"data:image/png;base64,UE5H"`, "Look.", `"a-t2"`, "!a-t3")
		s.has(c.stream("GET /chat/a/stream", "")(), `"a-t2"`, "[DONE]", "!a-t1")
		for _, line := range s.fakes.Started()[0].Heard() {
			if line.Kind == fakecli.Prompt && !regexp.MustCompile(`^\w{8}-\w{4}-8\w{3}-8\w{3}-\w{12}$`).MatchString(line.ID) {
				t.Errorf("the CLI got the id %q", line.ID)
			}
		}
		for _, bad := range []string{
			`{}`, `{"id":"a","messages":[{"id":"m","role":"system"}]}`, `{"id":"a","messages":[{"id":"m","role":"assistant"}]}`, userMessage("a", "m", ""),
			strings.NewReplacer("own id", "new", "data:image/png;base64", "http://one/").Replace(withFile),
		} {
			c.expect("POST /chat", bad, http.StatusBadRequest, "bad_request")
		}
	})
}

func TestAnApprovalIsAnsweredAndNeverLoops(t *testing.T) {
	for fields, wants := range map[string][]string{
		`"approved":true`:                    {"tool-output-available", `allow`, "!updatedPermissions"},
		`"approved":true,"reason":"always"`:  {"tool-output-available", "updatedPermissions"},
		`"approved":false,"reason":"Later."`: {"tool-output-denied", "Later."},
	} {
		t.Run(fields, func(t *testing.T) {
			onSite(t, func(_ *testing.T, s *site, c caller) {
				asked := c.stream("POST /chat", userMessage("a", "m", "ask"))()
				s.has(asked, "data-request", "tool-approval-request", `"state":"waits_for_answer"`, "EOF")
				c.expect("POST /chat", userMessage("a", "next", "Never mind."), http.StatusConflict, "waits_for_answer")
				s.has(c.stream("POST /chat", answering(asked, fields))(), append(wants, `"finish"`, "!start-step")...)
				for _, id := range []string{"later", "and later", "and again"} {
					c.stream("POST /chat", userMessage("a", id, "Go."))()
				}
				s.has(c.stream("POST /chat", answering(asked, fields))(), `"messageId":"a-t1"`, wants[0], `"finish"`, "!Heard")
			})
		})
	}
}

func TestQuestionsAreAnsweredInTheReason(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		c.send("a", "question")
		asked := c.ok("GET /chat/a/messages", "").Raw
		c.expect("POST /chat", answering(asked, `"approved":true,"reason":"Blue"`), http.StatusBadRequest, "bad_request")
		s.has(c.stream("POST /chat", answering(asked, `"approved":true,"reason":"{\"Which?\":\"Blue\",\"Why?\":\"Sky\"}"`))(), "text-delta", "Blue", "Sky")
	})
}

func TestARetryHoursLaterIsAMessageWithNoPrompt(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		s.has(c.stream("POST /chat", userMessage("a", "m", "limit"))(), "data-error", "usage_limit", `"retry_at"`, `{"type":"error"`, "EOF")
		s.has(c.stream("GET /chat/a/stream", "")(), "data-error", `"finish"`, `"retry_at"`, `!"type":"error"`)
		pass(3 * time.Hour)
		s.has(c.stream("GET /chat/a/stream", "")(), `"a-t1"`, `"finish"`, `"a-t2"`, `"cause":"retry"`, "Heard Please", "!retry_at")
		s.has(c.ok("GET /chat/a/messages", "").Get("#.role").Raw, `["user","assistant","assistant"]`)
	})
}

func TestRegeneratingRetriesInThePlaceOfTheFailure(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		prompt := userMessage("a", "msg-of-the-app's-own", "limit")
		c.stream("POST /chat", prompt)()
		s.has(c.stream("POST /chat", regenerating(prompt))(), `"messageId":"a-t1"`, `"turn":"t2"`, "Heard ", `"finish"`, "!Begun.")
	})
}

func TestAStreamThatADeployCutsEndsInAnError(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		running := c.stream("POST /chat", userMessage("a", "m", "stall"))
		s.has(running(), "Half")
		queued := c.stream("POST /chat", userMessage("a", "n", "Next."))
		s.has(c.ok("GET /chat/a/messages", "").Get("#.role").Raw, `["user","assistant","user"]`)
		s.listener("one").shutDown()
		s.has(running(), "host_stopped", `{"type":"error"`, "[DONE]")
		s.has(queued(), `"errorText":"closing`, "[DONE]", `!"start"`)
	})
}

func TestAReplayGoesBackOverManyRetries(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		c.send("a", "Earlier.")
		c.send("a", "stall")
		for range 3 {
			c.ok("POST /threads/a/interrupt", "")
			c.ok("POST /threads/a/retry", "")
		}
		s.has(c.stream("GET /chat/a/stream", "")(), `"a-t2"`, `"a-t5"`, "!a-t1")
	})
}

func TestRegeneratingADroppedMessageRetriesNoOtherWork(t *testing.T) {
	onSite(t, func(_ *testing.T, s *site, c caller) {
		c.send("a", "limit")
		const id = "00000000-0000-4000-8000-000000000001"
		c.ok("POST /threads/a/inputs", `{"id":"`+id+`","text":"Later.","priority":"later"}`)
		c.ok("DELETE /threads/a/inputs/"+id, "")
		c.expect("POST /chat", regenerating(userMessage("a", id, "Later.")), http.StatusConflict, "dropped")
		s.has(c.ok("GET /chat/a/messages", "").Raw, `"a-t1"`, id, `"dropped"`, "!a-t2")
	})
}
