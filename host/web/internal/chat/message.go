// Package chat puts a thread's view in the terms of the AI SDK: its UI messages, and the chunks that stream them.
// One stream serves versions 6 and 7 of that. docs/chat.md has the mapping.
//
//	message.go   the SDK's types, and the history
//	reply.go     which entries make up an assistant's message, and parts.go what each becomes
//	stream.go    sends a message's parts as chunks, as they change, by way of chunk.go
//	post.go      reads what a client has sent, and ids.go its ids
package chat

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// Message is a UIMessage. A client refuses null for any field that is optional.
type Message struct {
	ID       string    `json:"id"`
	Role     string    `json:"role"`
	Metadata *Metadata `json:"metadata,omitempty"`
	Parts    []Part    `json:"parts"`
}

// Metadata is that of an assistant's message, but for Dropped.
type Metadata struct {
	Turn   string       `json:"turn,omitempty"`
	Status turns.Status `json:"status,omitempty"`
	// Cause is "prompt", "retry" or "wake".
	Cause string       `json:"cause,omitempty"`
	Cost  *turns.Money `json:"cost_usd,omitempty"`
	Usage *turns.Usage `json:"usage,omitempty"`
	// State and RetryAt are the thread's, in the last message. They tell a page whether, and when, to resume.
	State   host.State `json:"state,omitempty"`
	RetryAt time.Time  `json:"retry_at,omitzero"`
	// Dropped says why a user's message was not run.
	Dropped string `json:"dropped,omitempty"`
}

// Part is a part of a message, of any type.
type Part struct {
	Type  string `json:"type"`
	State string `json:"state,omitempty"`
	// These are for text and reasoning.
	Text             *string       `json:"text,omitempty"`
	ProviderMetadata *textMetadata `json:"providerMetadata,omitempty"`
	// These are for a tool.
	ToolName         string          `json:"toolName,omitempty"`
	ToolCallID       string          `json:"toolCallId,omitempty"`
	ProviderExecuted bool            `json:"providerExecuted,omitempty"`
	Input            json.RawMessage `json:"input,omitempty"`
	Output           json.RawMessage `json:"output,omitempty"`
	ErrorText        string          `json:"errorText,omitempty"`
	Approval         *approval       `json:"approval,omitempty"`
	// These are for data.
	ID   string          `json:"id,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
	// These are for a file.
	MediaType string `json:"mediaType,omitempty"`
	Filename  string `json:"filename,omitempty"`
	URL       string `json:"url,omitempty"`

	// from is the entry that it shows, if any.
	from *view.Entry
}

type textMetadata struct {
	Ours struct {
		Status turns.Status `json:"status"`
	} `json:"claudeturns"`
}

type approval struct {
	ID       string `json:"id"`
	Approved *bool  `json:"approved,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// The roles, and the types and states of parts that more than one file knows.
const (
	roleUser, roleAssistant = "user", "assistant"

	typeText, typeReasoning, typeFile, typeTool = "text", "reasoning", "file", "dynamic-tool"

	textStreams, textDone = "streaming", "done"

	toolRuns, toolAsks, toolIsAnswered   = "input-available", "approval-requested", "approval-responded"
	toolReturned, toolFailed, toolDenied = "output-available", "output-error", "output-denied"
)

// History returns the messages of a view, whose thread a client knows by a name. files reads those of an input.
func History(name string, v host.View, files func(input string) ([]dialect.File, error)) ([]Message, error) {
	h := history{messages: []Message{}, shown: map[string]bool{}, files: files}
	h.addDropped(v.Thread.Before)
	replies, asked := repliesOf(name, v.Thread), (*view.Request)(nil)
	for i, r := range replies {
		h.addPrompts(r.prompts)
		parts, metadata := r.parts(), r.metadata()
		if i == len(replies)-1 {
			metadata.State, metadata.RetryAt = v.Card.State, v.Card.RetryAt
			if asked = r.requestToAsk(v.Thread); asked != nil {
				parts = withApproval(parts, asked, v.Thread.Seq)
			}
		}
		h.messages = append(h.messages, Message{ID: r.id, Role: roleAssistant, Metadata: metadata, Parts: slices.Insert(parts, 0, Part{Type: "step-start"})})
		if asked == nil {
			h.addDropped(r.entries())
		}
	}
	if asked == nil { // a client can answer only in its last message
		h.addPrompts(v.Thread.Queued)
	}
	return h.messages, h.err
}

type history struct {
	messages []Message
	// shown has the ids of the prompts so far, since one that was put back is in two turns.
	shown map[string]bool
	files func(input string) ([]dialect.File, error)
	err   error
}

func (h *history) addPrompts(prompts []*view.Prompt) {
	for _, prompt := range prompts {
		if isUsers(prompt) && !h.shown[prompt.Input] && h.err == nil {
			h.shown[prompt.Input] = true
			h.messages = append(h.messages, Message{ID: messageID(prompt.Input), Role: roleUser, Parts: h.partsOf(prompt)})
		}
	}
}

func (h *history) addDropped(entries []*view.Entry) {
	for _, entry := range entries {
		if count := len(h.messages); entry.Kind == view.KindDropped {
			if h.addPrompts([]*view.Prompt{entry.Prompt}); len(h.messages) > count {
				h.messages[count].Metadata = &Metadata{Dropped: reasonOfDrop(entry)}
			}
		}
	}
}

// DropOf returns the entry that says that an input was dropped, if the view has one.
func DropOf(thread *view.Thread, input string) *view.Entry {
	for entry := range thread.All() {
		if entry.Kind == view.KindDropped && entry.Prompt.Input == input {
			return entry
		}
	}
	return nil
}

func reasonOfDrop(entry *view.Entry) string {
	return cmp.Or(entry.Event.Body.(*turns.InputDropped).Reason, "dropped")
}

func (h *history) partsOf(prompt *view.Prompt) (parts []Part) {
	var files []dialect.File
	if len(prompt.Attachments) > 0 {
		files, h.err = h.files(prompt.Input)
	}
	for _, file := range files {
		url := "data:" + file.SafeMediaType() + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
		parts = append(parts, Part{Type: typeFile, MediaType: file.MediaType, Filename: file.Title, URL: url})
	}
	if prompt.Text != "" || parts == nil {
		parts = append(parts, Part{Type: typeText, Text: &prompt.Text})
	}
	return parts
}
