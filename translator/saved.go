package translator

import (
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// These types are the JSON of a snapshot, and nothing else. The live state can
// change shape freely, as long as save.go and load.go still map it to them.
// A field that has been released keeps its name and its meaning.

type savedState struct {
	Seq       int64                `json:"seq"`
	TurnCount int64                `json:"turn_count"`
	ExitSeq   int64                `json:"exit_seq"`
	Gate      Gate                 `json:"gate"`
	Session   turns.SessionUpdated `json:"session"`
	Process   savedProcess         `json:"process"`
	Cycle     savedCycle           `json:"cycle"`
	Turn      *savedTurn           `json:"turn"`
	Inputs    savedInputs          `json:"inputs"`
	Items     savedItems           `json:"items"`
	Stream    savedStream          `json:"stream"`
	Tasks     savedTasks           `json:"tasks"`
	Requests  []savedRequest       `json:"requests"`
	Plan      savedPlan            `json:"plan"`
	Usage     savedUsage           `json:"usage"`
	Limits    savedLimits          `json:"limits"`
}

type savedProcess struct {
	Lifecycle        bool `json:"lifecycle,omitempty"`
	OneInputPerCycle bool `json:"one_input_per_cycle,omitempty"`
}

type savedCycle struct {
	Phase     string   `json:"phase,omitempty"`
	Overlaps  bool     `json:"overlaps,omitempty"`
	Trailing  bool     `json:"trailing,omitempty"`
	ErrorSeen bool     `json:"error_seen,omitempty"`
	Kept      []string `json:"kept,omitempty"`
}

type savedTurn struct {
	ID           string          `json:"id"`
	Inputs       []string        `json:"inputs,omitempty"`
	Guess        bool            `json:"guess,omitempty"`
	Asked        bool            `json:"asked,omitempty"`
	Begun        bool            `json:"begun,omitempty"`
	ToolReturned bool            `json:"tool_returned,omitempty"`
	Spoke        bool            `json:"spoke,omitempty"`
	Answered     bool            `json:"answered,omitempty"`
	Error        *turns.Error    `json:"error,omitempty"`
	Marker       bool            `json:"marker,omitempty"`
	Rejection    *turns.Error    `json:"rejection,omitempty"`
	Checkpoint   string          `json:"checkpoint,omitempty"`
	Explained    bool            `json:"explained,omitempty"`
	Refused      map[string]bool `json:"refused,omitempty"`
}

type savedInputs struct {
	Pending []savedInput `json:"pending"`
	Unnamed int64        `json:"unnamed"`
}

type savedInput struct {
	ID        string `json:"id"`
	Anonymous bool   `json:"anonymous,omitempty"`
	Named     bool   `json:"named,omitempty"`
	Foldable  bool   `json:"foldable,omitempty"`
}

type savedItems struct {
	Open  []savedItem `json:"open"`
	Count int64       `json:"count"`
}

type savedItem struct {
	Key  string     `json:"key"`
	In   savedScope `json:"in"`
	Item turns.Item `json:"item"`
}

type savedScope struct {
	Turn string `json:"turn,omitempty"`
	Task string `json:"task,omitempty"`
}

type savedStream struct {
	MessageID string       `json:"message_id,omitempty"`
	Blocks    []savedBlock `json:"blocks,omitempty"`
}

type savedBlock struct {
	Index  int            `json:"index"`
	ItemID string         `json:"item_id"`
	Kind   turns.ItemKind `json:"kind"`
	Text   string         `json:"text"`
}

type savedTasks struct {
	Work    []savedWork       `json:"work"`
	ByCall  map[string]string `json:"by_call,omitempty"`
	Retired []savedRetired    `json:"retired,omitempty"`
}

type savedWork struct {
	ID         string         `json:"id"`
	CallID     string         `json:"call_id,omitempty"`
	FirstCall  string         `json:"first_call,omitempty"`
	Background bool           `json:"background,omitempty"`
	Announced  bool           `json:"announced,omitempty"`
	Info       turns.TaskInfo `json:"info"`
	Failure    *turns.Error   `json:"failure,omitempty"`
}

type savedRetired struct {
	ID        string `json:"id"`
	FirstCall string `json:"first_call,omitempty"`
}

type savedRequest struct {
	ID     string            `json:"id"`
	Kind   turns.RequestKind `json:"kind"`
	CallID string            `json:"call_id,omitempty"`
}

type savedPlan struct {
	Steps []turns.Step `json:"steps,omitempty"`
}

type savedUsage struct {
	Cost          *turns.Money           `json:"cost,omitempty"`
	Models        map[string]turns.Usage `json:"models,omitempty"`
	LastCost      turns.Money            `json:"last_cost,omitempty"`
	LastModels    map[string]turns.Usage `json:"last_models,omitempty"`
	MayRestart    bool                   `json:"may_restart,omitempty"`
	ContextModel  string                 `json:"context_model,omitempty"`
	ContextUsed   int64                  `json:"context_used,omitempty"`
	ContextWindow int64                  `json:"context_window,omitempty"`
}

type savedLimits struct {
	Windows map[string]turns.Window `json:"windows,omitempty"`
	Reset   time.Time               `json:"reset,omitzero"`
	Stands  bool                    `json:"stands,omitempty"`
}
