package translator

import (
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// These types are the JSON of a snapshot, and nothing else. The live state can
// change shape freely, as long as save.go and load.go still map it to them.
// A field that has been released keeps its name and its meaning, and so do the
// values of the named states, which are stored as their strings.

type savedState struct {
	Seq       int64                `json:"seq"`
	TurnCount int64                `json:"turn_count"`
	ExitSeq   int64                `json:"exit_seq"`
	Reopened  bool                 `json:"reopened,omitempty"`
	Wakes     savedWakes           `json:"wakes,omitzero"`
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
	Lifecycle        bool            `json:"lifecycle,omitempty"`
	OneInputPerCycle bool            `json:"one_input_per_cycle,omitempty"` // version 1 only
	Queueing         string          `json:"queueing,omitempty"`
	Echoes           bool            `json:"echoes,omitempty"`
	MarksWakes       bool            `json:"marks_wakes,omitempty"`
	RestartsTotals   bool            `json:"restarts_totals,omitempty"`
	UntrackedInput   bool            `json:"untracked_input,omitempty"`
	Unfinished       map[string]bool `json:"unfinished,omitempty"`
	OwesOutput       bool            `json:"owes_output,omitempty"`
}

type savedWakes struct {
	Unheard      int    `json:"unheard,omitempty"`
	Offered      int    `json:"offered,omitempty"`
	Stopped      bool   `json:"stopped,omitempty"`
	Order        string `json:"order,omitempty"`
	EndedInCycle bool   `json:"ended_in_cycle,omitempty"`
}

type savedCycle struct {
	Phase     string   `json:"phase,omitempty"`
	Overlaps  bool     `json:"overlaps,omitempty"`
	Trailing  bool     `json:"trailing,omitempty"`
	ErrorSeen bool     `json:"error_seen,omitempty"`
	Kept      []string `json:"kept,omitempty"`
	Doubt     string   `json:"doubt,omitempty"`
	Held      bool     `json:"held,omitempty"`
}

type savedTurn struct {
	ID            string          `json:"id"`
	Inputs        []string        `json:"inputs,omitempty"` // version 1 only
	Holds         []savedInput    `json:"holds,omitempty"`
	Guess         bool            `json:"guess,omitempty"`
	Asked         bool            `json:"asked,omitempty"`
	Begun         bool            `json:"begun,omitempty"`
	ToolReturned  bool            `json:"tool_returned,omitempty"`
	Spoke         bool            `json:"spoke,omitempty"`
	Answered      bool            `json:"answered,omitempty"`
	Error         *turns.Error    `json:"error,omitempty"`
	Marker        bool            `json:"marker,omitempty"`
	Rejection     *turns.Error    `json:"rejection,omitempty"`
	Checkpoint    string          `json:"checkpoint,omitempty"`
	Explained     bool            `json:"explained,omitempty"`
	Refused       map[string]bool `json:"refused,omitempty"`
	SideCall      string          `json:"side_call,omitempty"`
	SideCallError *turns.Error    `json:"side_call_error,omitempty"`
	LastText      uint32          `json:"last_text,omitempty"`
	HookNoticed   bool            `json:"hook_noticed,omitempty"`
	FallbackTo    string          `json:"fallback_to,omitempty"`
}

type savedInputs struct {
	Pending     []savedInput `json:"pending"`
	Unnamed     int64        `json:"unnamed"`
	FoldGuessed bool         `json:"fold_guessed,omitempty"`
}

type savedInput struct {
	ID              string `json:"id"`
	Anonymous       bool   `json:"anonymous,omitempty"`
	Named           bool   `json:"named,omitempty"`
	Foldable        bool   `json:"foldable,omitempty"`
	Due             bool   `json:"due,omitempty"`
	Skipped         bool   `json:"skipped,omitempty"`
	BeforeInterrupt bool   `json:"before_interrupt,omitempty"`
	Kind            string `json:"kind,omitempty"`
	Name            string `json:"name,omitempty"`
	Priority        string `json:"priority,omitempty"`
	Interrupted     bool   `json:"interrupted,omitempty"`
	CancelRequest   string `json:"cancel_request,omitempty"`
	Withdrawn       bool   `json:"withdrawn,omitempty"`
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
	ID                string         `json:"id"`
	CallID            string         `json:"call_id,omitempty"`
	FirstCall         string         `json:"first_call,omitempty"`
	Background        bool           `json:"background,omitempty"`
	Announced         bool           `json:"announced,omitempty"`
	Info              turns.TaskInfo `json:"info"`
	Failure           *turns.Error   `json:"failure,omitempty"`
	Run               string         `json:"run,omitempty"`
	Hidden            bool           `json:"hidden,omitempty"`
	Forked            bool           `json:"forked,omitempty"`
	EarlierReportOwed bool           `json:"earlier_report_owed,omitempty"`
}

type savedRetired struct {
	ID         string `json:"id"`
	FirstCall  string `json:"first_call,omitempty"`
	ReportOwed bool   `json:"report_owed,omitempty"`
	Failed     bool   `json:"failed,omitempty"`
}

type savedRequest struct {
	ID     string            `json:"id"`
	Kind   turns.RequestKind `json:"kind"`
	CallID string            `json:"call_id,omitempty"`
}

type savedPlan struct {
	Steps        []turns.Step       `json:"steps,omitempty"`
	Calls        []savedCall        `json:"calls,omitempty"`
	StepsUnshown bool               `json:"steps_unshown,omitempty"`
	UnshownTodo  *turns.PlanUpdated `json:"unshown_todo,omitempty"`
}

type savedCall struct {
	Tool turns.Tool `json:"tool"`
	Root bool       `json:"root,omitempty"`
}

type savedUsage struct {
	Cost          *turns.Money           `json:"cost,omitempty"`
	Models        map[string]turns.Usage `json:"models,omitempty"`
	LastCost      turns.Money            `json:"last_cost,omitempty"`
	LastModels    map[string]turns.Usage `json:"last_models,omitempty"`
	MayRestart    bool                   `json:"may_restart,omitempty"` // version 1 only
	Baseline      string                 `json:"baseline,omitempty"`
	DrainCost     turns.Money            `json:"drain_cost,omitempty"`
	Partial       bool                   `json:"partial,omitempty"`
	Unreported    bool                   `json:"unreported,omitempty"`
	ContextModel  string                 `json:"context_model,omitempty"`
	ContextUsed   int64                  `json:"context_used,omitempty"`
	ContextWindow int64                  `json:"context_window,omitempty"`
}

type savedLimits struct {
	Windows   map[string]turns.Window `json:"windows,omitempty"`
	Reset     time.Time               `json:"reset,omitzero"`
	Stands    bool                    `json:"stands,omitempty"` // version 1 only
	Rejection string                  `json:"rejection,omitempty"`
}
