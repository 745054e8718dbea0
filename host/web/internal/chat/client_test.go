package chat

import (
	"slices"
	"testing"
)

// client does with chunks what the AI SDK's does, and fails the test where that would throw.
type client struct {
	t        *testing.T
	messages []*Message
	current  *Message
	// texts has the place of each open text in the current message.
	texts              map[string]int
	resumes, hasFailed bool
	starts             int
}

// newResponse takes the message that an approval's response goes on with, or nil.
func (c *client) newResponse(resumes bool, continued *Message) {
	c.current, c.texts, c.resumes, c.hasFailed, c.starts = continued, map[string]int{}, resumes, false, 0
}

func (c *client) take(chunk Chunk) {
	c.t.Helper()
	switch {
	case c.hasFailed:
		c.t.Errorf("%s comes after an error, and is lost", chunk.Type)
	case chunk.Type == "error":
		c.hasFailed = true
	case chunk.Type == "start":
		c.start(chunk.MessageID)
	case c.current == nil:
		c.t.Fatalf("%s comes before a start", chunk.Type)
	case chunk.ToolCallID != "":
		c.takeTool(chunk)
	case chunk.Data != nil:
		c.takeData(chunk)
	case chunk.ID != "":
		c.takeText(chunk)
	case chunk.Type == "start-step":
		c.current.Parts = append(c.current.Parts, Part{Type: "step-start"})
	}
}

func (c *client) start(id string) {
	if c.starts++; c.starts > 1 && !c.resumes {
		c.t.Fatal("a POST has two messages")
	}
	if c.current != nil && !c.resumes {
		return
	}
	c.current, c.texts = &Message{ID: id, Role: roleAssistant}, map[string]int{}
	if i := slices.IndexFunc(c.messages, func(m *Message) bool { return m.ID == id }); i >= 0 {
		c.messages[i] = c.current
	} else {
		c.messages = append(c.messages, c.current)
	}
}

func (c *client) takeText(chunk Chunk) {
	i, isOpen := c.texts[chunk.ID]
	switch parts := c.current.Parts; chunk.Type {
	case "text-start", "reasoning-start":
		c.texts[chunk.ID] = len(parts)
		c.current.Parts = append(c.current.Parts, Part{Type: chunk.Type[:len(chunk.Type)-len("-start")], State: textStreams, Text: new(string)})
		return
	case "text-delta", "reasoning-delta":
		if isOpen {
			*parts[i].Text += chunk.Delta
		}
	default:
		parts[i].State, parts[i].ProviderMetadata = textDone, chunk.ProviderMetadata
		delete(c.texts, chunk.ID)
	}
	if !isOpen {
		c.t.Fatalf("%+v is for no open text", chunk)
	}
}

func (c *client) takeData(chunk Chunk) {
	i := slices.IndexFunc(c.current.Parts, func(p Part) bool { return p.Type == chunk.Type && p.ID == chunk.ID })
	switch {
	case chunk.Transient:
	case i >= 0:
		c.current.Parts[i].Data = chunk.Data
	default:
		c.current.Parts = append(c.current.Parts, Part{Type: chunk.Type, ID: chunk.ID, Data: chunk.Data})
	}
}

func (c *client) takeTool(chunk Chunk) {
	i := slices.IndexFunc(c.current.Parts, func(p Part) bool { return p.ToolCallID == chunk.ToolCallID })
	if i < 0 {
		if chunk.Input == nil {
			c.t.Fatalf("%+v is for no call of this message", chunk)
		}
		i, c.current.Parts = len(c.current.Parts), append(c.current.Parts, Part{Type: typeTool, ToolCallID: chunk.ToolCallID, ToolName: chunk.ToolName})
	}
	part := &c.current.Parts[i]
	part.Output, part.ErrorText = chunk.Output, chunk.ErrorText
	part.State = map[string]string{
		"tool-input-available": toolRuns, "tool-approval-request": toolAsks,
		"tool-output-available": toolReturned, "tool-output-error": toolFailed, "tool-output-denied": toolDenied,
	}[chunk.Type]
	if chunk.ApprovalID != "" {
		part.Approval = &approval{ID: chunk.ApprovalID}
	}
	if part.State == toolReturned && part.Output == nil || part.State == toolFailed && part.ErrorText == "" {
		c.t.Fatalf("%+v lacks its result", chunk)
	}
}

// asking returns the part of the last message that waits for an answer, or nil.
func (c *client) asking() *Part {
	if len(c.messages) == 0 {
		return nil
	}
	parts := c.messages[len(c.messages)-1].Parts
	i := slices.IndexFunc(parts, func(p Part) bool { return p.State == toolAsks })
	if i < 0 {
		return nil
	}
	if slices.ContainsFunc(parts, func(p Part) bool { return p.State == toolRuns || p.State == toolIsAnswered || p.State == textStreams }) {
		c.t.Fatal("a message asks while a part of it is open, so its answer would not be sent")
	}
	return &parts[i]
}
