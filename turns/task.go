package turns

// TaskInfo is all that is known of a task. Its id is [Event.Task].
type TaskInfo struct {
	// Kind is "agent", "command", or the provider's own word for other work.
	Kind        string `json:"kind,omitempty"`
	Description string `json:"description,omitempty"`
	Status      Status `json:"status"`
	// SpawnedBy is the turn, and ItemID the call, that launched the task.
	SpawnedBy string `json:"spawned_by,omitempty"`
	ItemID    string `json:"item_id,omitempty"`
	// Summary is what the task is doing, or in the end what it reports.
	Summary string    `json:"summary,omitempty"`
	Usage   TaskUsage `json:"usage,omitzero"`
	// Error is set on completion, if the task died on an API error.
	Error *Error `json:"error,omitempty"`
	// Step is what a running task did last, such as "Reading notes.txt", and
	// LastTool the tool of that step. Both are empty once the task has ended.
	Step     string `json:"step,omitempty"`
	LastTool string `json:"last_tool,omitempty"`
	// Paused says that a running task is on hold.
	Paused bool `json:"paused,omitempty"`
	// OutputFile is where the provider writes the task's output, on its own machine.
	OutputFile string `json:"output_file,omitempty"`
	// Ambient marks a watcher that the provider keeps for itself. Nobody waits for
	// it, so it is not in [TurnCompleted.RunningTasks].
	Ambient bool `json:"ambient,omitempty"`
	// Workflow is set if the task runs a script of agents.
	Workflow *Workflow `json:"workflow,omitempty"`
}

// Workflow is a script of agents, which runs in phases.
type Workflow struct {
	Name   string  `json:"name,omitempty"`
	Phases []Phase `json:"phases,omitempty"`
}

// Phase is one stage of a workflow.
type Phase struct {
	Title string `json:"title"`
	// Agents counts those that the phase has so far, and Ended those that are over.
	Agents int `json:"agents,omitempty"`
	Ended  int `json:"ended,omitempty"`
}

// TaskUsage is what a task has used so far.
type TaskUsage struct {
	Tokens     int64 `json:"tokens"`
	ToolCalls  int64 `json:"tool_calls"`
	DurationMS int64 `json:"duration_ms"`
}
