package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

// madeUp builds a file of events.
type madeUp struct {
	events []turns.Event
	// turn and task are those that further events belong to.
	turn, task string
}

func (m *madeUp) add(bodies ...turns.Body) *madeUp {
	for _, body := range bodies {
		m.events = append(m.events, turns.Event{Seq: int64(len(m.events) + 1), Turn: m.turn, Task: m.task, Body: body})
	}
	return m
}

func (m *madeUp) start(turn, prompt string) *madeUp {
	m.turn = turn
	return m.add(&turns.InputAccepted{Input: "in", Text: prompt}, &turns.TurnStarted{Inputs: []string{"in"}})
}

func (m *madeUp) end(status turns.Status) *madeUp {
	m.add(&turns.TurnCompleted{Status: status}).turn = ""
	return m
}

func (m *madeUp) say(words string) *madeUp {
	return m.add(&turns.ItemCompleted{Item: turns.Item{Kind: turns.KindMessage, Status: turns.StatusCompleted, Text: words}})
}

// call adds one that has completed, unless it says otherwise. The calls inside it are its subagent's.
func (m *madeUp) call(item turns.Item, inside ...turns.Item) *madeUp {
	if item.ID = fmt.Sprint("i", len(m.events)); item.Status == "" {
		item.Status = turns.StatusCompleted
	}
	m.add(&turns.ItemStarted{Item: item})
	for _, child := range inside {
		child.Parent = item.ID
		m.call(child)
	}
	return m.add(&turns.ItemCompleted{Item: item})
}

func (m *madeUp) runTask(description string, status turns.Status, calls ...turns.Item) *madeUp {
	m.task = description
	m.add(&turns.TaskStarted{TaskInfo: turns.TaskInfo{Description: description, Status: turns.StatusRunning}})
	for _, call := range calls {
		m.call(call)
	}
	m.add(&turns.TaskCompleted{TaskInfo: turns.TaskInfo{Description: description, Status: status}}).task = ""
	return m
}

func (m *madeUp) file(t *testing.T) string {
	t.Helper()
	var out strings.Builder
	for _, e := range m.events {
		if err := json.NewEncoder(&out).Encode(e); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

func (m *madeUp) page(t *testing.T) string {
	t.Helper()
	return pageOf(t, m.file(t), "-")
}

func oneTurn() *madeUp { return new(madeUp).start("t1", "Go.") }

func commandCall(output string, exitCode int) turns.Item {
	return turns.Item{Kind: turns.KindCommand, Tool: &turns.Tool{Name: "Bash", Command: "make test", Output: output, ExitCode: &exitCode}}
}

func editCall(path, added string) turns.Item {
	return turns.Item{Kind: turns.KindFileChange, Tool: &turns.Tool{Name: "Edit", Path: path, Edits: []turns.Edit{{New: added}}}}
}

func agentCall() turns.Item {
	return turns.Item{Kind: turns.KindDelegation, Tool: &turns.Tool{Name: "Agent", Description: "Mend the build", Prompt: "Mend it."}}
}

func imageCall(output string) turns.Item {
	return turns.Item{Kind: turns.KindFileRead, Tool: &turns.Tool{
		Name: "Read", Path: "shot.png", Output: output, Attachments: []turns.Attachment{{Kind: "image", MediaType: "image/png", Size: 12_345}},
	}}
}

// numberedLines ends with a line of its own.
func numberedLines(count int, last string) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, "line %04d\n", i+1)
	}
	return out.String() + last
}
