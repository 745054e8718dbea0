package chat

import "encoding/json"

// Chunk is a UIMessageChunk, of any type.
type Chunk struct {
	Type             string          `json:"type"`
	MessageID        string          `json:"messageId,omitempty"`
	MessageMetadata  *Metadata       `json:"messageMetadata,omitempty"`
	ID               string          `json:"id,omitempty"`
	Delta            string          `json:"delta,omitempty"`
	ProviderMetadata *textMetadata   `json:"providerMetadata,omitempty"`
	ToolCallID       string          `json:"toolCallId,omitempty"`
	ToolName         string          `json:"toolName,omitempty"`
	Dynamic          bool            `json:"dynamic,omitempty"`
	ProviderExecuted bool            `json:"providerExecuted,omitempty"`
	Input            json.RawMessage `json:"input,omitempty"`
	Output           json.RawMessage `json:"output,omitempty"`
	ErrorText        string          `json:"errorText,omitempty"`
	ApprovalID       string          `json:"approvalId,omitempty"`
	Data             json.RawMessage `json:"data,omitempty"`
	Transient        bool            `json:"transient,omitempty"`
}

// sender turns the parts of one message into the chunks that its client still lacks.
type sender struct {
	send func(Chunk)
	// texts has how many bytes of each the client has, or textIsOver. calls has the state of each.
	texts map[string]int
	calls map[string]string
}

const textIsOver = -1

func newSender(send func(Chunk)) *sender {
	return &sender{send: send, texts: map[string]int{}, calls: map[string]string{}}
}

func (s *sender) part(p Part) {
	switch p.Type {
	case typeText, typeReasoning:
		s.text(p)
	case typeTool:
		s.call(p)
	default:
		s.send(Chunk{Type: p.Type, ID: p.ID, Data: p.Data})
	}
}

func (s *sender) text(p Part) {
	id := p.from.ID
	sent, hasBegun := s.texts[id]
	if sent == textIsOver {
		return
	}
	if !hasBegun {
		s.send(Chunk{Type: p.Type + "-start", ID: id})
	}
	if s.texts[id] = len(*p.Text); sent < len(*p.Text) {
		s.send(Chunk{Type: p.Type + "-delta", ID: id, Delta: (*p.Text)[sent:]})
	}
	if p.State == textDone {
		s.texts[id] = textIsOver
		s.send(Chunk{Type: p.Type + "-end", ID: id, ProviderMetadata: p.ProviderMetadata})
	}
}

// call gives the input of one that the client has from an earlier stream too, which takes back an output that only stood in.
func (s *sender) call(p Part) {
	id := p.ToolCallID
	before, hasBegun := s.calls[id]
	if s.calls[id] = p.State; !hasBegun {
		s.send(Chunk{Type: "tool-input-available", ToolCallID: id, ToolName: p.ToolName, Input: p.Input, Dynamic: true, ProviderExecuted: true})
	}
	switch p.State {
	case before: // the client has that
	case toolAsks:
		s.send(Chunk{Type: "tool-approval-request", ToolCallID: id, ApprovalID: p.Approval.ID})
	case toolReturned:
		s.send(Chunk{Type: "tool-output-available", ToolCallID: id, Output: p.Output, Dynamic: true, ProviderExecuted: true})
	case toolFailed:
		s.send(Chunk{Type: "tool-output-error", ToolCallID: id, ErrorText: p.ErrorText, Dynamic: true, ProviderExecuted: true})
	case toolDenied:
		s.send(Chunk{Type: "tool-output-denied", ToolCallID: id})
	}
}
