package bridge_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// This file is a scripted Messages API, for the real CLI to talk to.

const (
	agentPrompt = "Count the lines of the notes."
	agentReport = "The notes have three lines."
)

// apiRequest is a call to the model. Each message is its raw JSON.
type apiRequest struct {
	Model    string            `json:"model"`
	Stream   bool              `json:"stream"`
	Messages []json.RawMessage `json:"messages"`
	Tools    []json.RawMessage `json:"tools"`
	System   json.RawMessage   `json:"system"`
	Output   struct {
		Effort string `json:"effort"`
	} `json:"output_config"`
}

// fromSubagent knows a subagent's request by its prompt, which is its first message.
func (r apiRequest) fromSubagent() bool {
	return len(r.Messages) > 0 && strings.Contains(string(r.Messages[0]), agentPrompt)
}

func (r apiRequest) mentions(text string) bool {
	return slices.ContainsFunc(r.Messages, func(m json.RawMessage) bool { return strings.Contains(string(m), text) })
}

// apiReply is what the script answers with.
type apiReply struct {
	text        string
	tool, input string
	// limitedUntil makes the reply a usage limit.
	limitedUntil time.Time
	// after holds the reply back until it is closed. stall sends the text and no end.
	after <-chan struct{}
	stall bool
}

type scriptedAPI struct {
	script func(apiRequest) apiReply
	count  atomic.Int64

	mu    sync.Mutex
	asked []apiRequest // all calls to the model, the CLI's own small ones too
}

func (a *scriptedAPI) requests() []apiRequest {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.asked)
}

// last returns the latest request of an agent's.
func (a *scriptedAPI) last() apiRequest {
	asked := slices.DeleteFunc(a.requests(), func(r apiRequest) bool { return len(r.Tools) == 0 })
	return asked[len(asked)-1]
}

// inTurn is a script that gives its replies one after another, and then the last again.
func inTurn(replies ...apiReply) func(apiRequest) apiReply {
	var count atomic.Int64
	return func(apiRequest) apiReply { return replies[min(int(count.Add(1)), len(replies))-1] }
}

func says(text string) apiReply { return apiReply{text: text} }

func uses(tool, input string) apiReply { return apiReply{tool: tool, input: input} }

func runs(command string) apiReply { return uses("Bash", `{"command":`+quote(command)+`}`) }

func startsAgent() apiReply {
	return uses("Agent", `{"description":"Help","prompt":`+quote(agentPrompt)+`,"subagent_type":"general-purpose","run_in_background":true}`)
}

const apiUsage = `{"input_tokens":100,"cache_creation_input_tokens":0,"cache_read_input_tokens":1000,"output_tokens":10}`

func (a *scriptedAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request apiRequest
	switch {
	case r.URL.Path == "/v1/messages/count_tokens":
		_, _ = io.WriteString(w, `{"input_tokens":100}`)
		return
	case r.URL.Path != "/v1/messages" || json.NewDecoder(r.Body).Decode(&request) != nil:
		http.NotFound(w, r)
		return
	}
	a.mu.Lock()
	a.asked = append(a.asked, request)
	a.mu.Unlock()
	if strings.HasPrefix(request.Model, "no-such") {
		http.Error(w, `{"type":"error","error":{"type":"not_found_error","message":"model: no such"}}`, http.StatusNotFound)
		return
	}
	reply := apiReply{text: "OK"} // for the CLI's own small questions, which have no tools
	if len(request.Tools) > 0 {
		reply = a.script(request)
	}
	if reply.after != nil {
		select {
		case <-reply.after:
		case <-r.Context().Done():
			return
		}
	}
	id := fmt.Sprintf("%04d", a.count.Add(1))
	switch {
	case !reply.limitedUntil.IsZero():
		refuse(w, reply.limitedUntil)
	case !request.Stream:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, message(id, request.Model, `{"type":"text","text":`+quote(reply.text)+`}`, `"end_turn"`))
	default:
		stream(w, id, request.Model, reply)
		if reply.stall {
			<-r.Context().Done()
		}
	}
}

func refuse(w http.ResponseWriter, reset time.Time) {
	for name, value := range map[string]string{
		"status": "rejected", "overage-status": "rejected", "representative-claim": "five_hour",
		"reset": strconv.FormatInt(reset.Unix(), 10),
	} {
		w.Header().Set("anthropic-ratelimit-unified-"+name, value)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusTooManyRequests)
	_, _ = io.WriteString(w, `{"type":"error","error":{"type":"rate_limit_error","message":"The limit is reached."}}`)
}

func message(id, model, content, stop string) string {
	return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[%s],"stop_reason":%s,"usage":%s}`,
		id, quote(model), content, stop, apiUsage)
}

func stream(w http.ResponseWriter, id, model string, reply apiReply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind, fields string) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
		_ = http.NewResponseController(w).Flush()
	}
	send("message_start", `,"message":`+message(id, model, "", "null"))
	index := 0
	if reply.text != "" {
		send("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
		for word := range strings.SplitAfterSeq(reply.text, " ") {
			send("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":`+quote(word)+`}`)
		}
		if reply.stall {
			return
		}
		send("content_block_stop", `,"index":0`)
		index++
	}
	stop := "end_turn"
	if reply.tool != "" {
		stop = "tool_use"
		at := `,"index":` + strconv.Itoa(index)
		send("content_block_start", at+fmt.Sprintf(`,"content_block":{"type":"tool_use","id":"toolu_%s","name":%q,"input":{}}`, id, reply.tool))
		send("content_block_delta", at+`,"delta":{"type":"input_json_delta","partial_json":`+quote(reply.input)+`}`)
		send("content_block_stop", at)
	}
	send("message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":%s`, stop, apiUsage))
	send("message_stop", "")
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}
