package session

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/internal/version"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
	"github.com/claudeturns/claudeturns/turns"
)

// This file starts and ends tasks, and merges what they do into the main agent's rows by time.

// call is what is kept of a call until its result.
type call struct {
	tool, description string
	// task is the task that the call asks about or stops.
	task       string
	delegation bool
	prompt     recent.Key
	hasRows    bool // its agent has sidechain rows
}

func (c *Converter) noteCall(item *turns.Item) {
	tool := item.Tool
	input := func(key string) string { return jsonwalk.Find(tool.Input, key) }
	noted := call{tool: tool.Name, description: cmp.Or(tool.Description, tool.Command), delegation: item.Kind == turns.KindDelegation}
	switch {
	case noted.delegation:
		noted.prompt = recent.KeyOf(strings.TrimSpace(tool.Prompt))
		c.chains.called(tool.CallID, noted.prompt)
		c.chains.linkAgent(input("resume"), tool.CallID)
		c.files.start(cmp.Or(c.files.ofAgent(input("resume")), c.files.ofCall(tool.CallID)), tool.CallID)
	case item.Kind == turns.KindTool:
		noted.description = cmp.Or(input("description"), input("command"))
		noted.task = cmp.Or(input("task_id"), input("bash_id"), input("shell_id"), input("agentId"))
	}
	c.calls.Put(recent.KeyOf(tool.CallID), noted)
}

// A subagent's rows have no details, so there only the result's wording shows a task.
var (
	commandStarted  = regexp.MustCompile(`^Command (?:running in background|was manually backgrounded by user) with ID: ([\w-]+)`)
	workflowSummary = regexp.MustCompile(`(?m)^Summary: (.+)`)
	agentStarted    = regexp.MustCompile(`^Async agent launched[^\n]*\nagentId: ([\w-]+)`)
)

func firstGroup(pattern *regexp.Regexp, text string) string {
	if found := pattern.FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}

// callReturned writes what a result says of a task. It comes before the result's own line.
func (c *Converter) callReturned(r *Row, result dialect.ToolResult) {
	key, at := recent.KeyOf(result.CallID), cmp.Or(r.at, c.now)
	noted, _ := c.calls.Get(key)
	detail := r.detail.Get
	started := line{CallID: result.CallID, Description: noted.description}
	switch {
	case noted.delegation || detail("isAsync").AsBool():
		agent := detail("agentId").Text()
		if !detail("isAsync").AsBool() && !agentStarted.MatchString(result.Output) {
			if f := c.finishDelegation(result.CallID, agent); !result.Failed {
				c.expectAnswer(f)
			}
			break
		}
		started.TaskID, started.TaskType = cmp.Or(agent, firstGroup(agentStarted, result.Output)), "local_agent"
		started.Description = cmp.Or(detail("description").Text(), noted.description)
	case result.Failed:
	case noted.tool == "SendMessage":
		started.TaskID, started.TaskType = detail("resumedAgentId").Text(), "local_agent"
	case noted.tool == "Monitor":
		started.TaskID, started.TaskType = detail("taskId").Text(), "local_bash"
	case noted.tool == "Workflow":
		started.TaskID, started.TaskType = detail("taskId").Text(), "local_workflow"
		started.Description = cmp.Or(noted.description, detail("summary").Text(), firstGroup(workflowSummary, result.Output), detail("workflowName").Text())
	case noted.tool == "WebFetch" || noted.tool == "WebSearch":
		c.usage.noteUnseenCalls() // a model has read the pages
	case slices.Contains([]string{"TaskStop", "KillShell", "KillBash"}, noted.tool):
		c.endRunningTask(at, report{id: cmp.Or(detail("task_id").Text(), noted.task), status: "stopped"})
	case slices.Contains([]string{"TaskOutput", "BashOutput", "AgentOutputTool"}, noted.tool):
		c.endRunningTask(at, report{
			id:      cmp.Or(detail("task.task_id").Text(), detail("shellId").Text(), noted.task),
			status:  cmp.Or(detail("task.status").Text(), detail("status").Text(), tag(result.Output, "status")),
			summary: detail("task.result").Text(),
		})
	case r.detail.Field("backgroundTaskId").Exists() || strings.HasPrefix(result.Output, "Command "):
		started.TaskID, started.TaskType = cmp.Or(detail("backgroundTaskId").Text(), firstGroup(commandStarted, result.Output)), "local_bash"
	}
	c.calls.Delete(key)
	if started.TaskID != "" {
		c.startTask(at, started)
	}
}

func (c *Converter) finishOpenDelegations() {
	for _, id := range slices.Sorted(maps.Keys(c.cycle.unreturned)) {
		c.finishDelegation(id, "")
	}
}

// finishDelegation is for a call that waited for its agent, whose id may not be known. It returns
// the agent's file, if there is one.
func (c *Converter) finishDelegation(id, agent string) *agentFile {
	noted, _ := c.calls.Get(recent.KeyOf(id))
	if !noted.delegation {
		return nil
	}
	c.chains.returned(id)
	f := cmp.Or(c.files.ofAgent(agent), c.files.ofCall(id))
	if f == nil && agent == "" {
		f = c.files.withPrompt(noted.prompt)
	}
	if f == nil && !noted.hasRows {
		c.usage.noteUnseenCalls()
	}
	c.files.start(f, id)
	c.finishRun(f)
	return f
}

func (c *Converter) startTask(at time.Time, started line) {
	started.Type, started.Subtype, started.Background = "system", "task_started", true
	started.Description = cmp.Or(started.Description, c.tasks.get(started.TaskID).description)
	c.tasks.start(started.TaskID, task{description: strings.Clone(started.Description), isCommand: started.TaskType == "local_bash"})
	c.out.write(at, started)
	if started.TaskType == "local_bash" {
		return
	}
	c.budget.shared = true
	f := cmp.Or(c.files.ofAgent(started.TaskID), c.files.ofCall(started.CallID))
	if f == nil {
		c.usage.noteUnseenCalls()
	}
	c.files.start(f, started.CallID)
}

// endTasks takes the reports that a row gives to the model. The queue may have had them first.
func (c *Converter) endTasks(reports []report) {
	for _, r := range c.tasks.withUnnamed(reports) {
		if !c.tasks.wasWritten(r) {
			c.endTask(c.now, r)
		}
	}
}

func (c *Converter) endRunningTask(at time.Time, r report) (ended bool) {
	if ended = r.endsTask() && c.tasks.isRunning(r.id); ended {
		c.endTask(at, r)
	}
	return ended
}

// firstToReportDeaths is the first version that is known to give a dead agent the status "failed".
var firstToReportDeaths = version.Number{2, 1, 238}

func (c *Converter) endTask(at time.Time, r report) {
	if !r.endsTask() {
		return
	}
	c.chains.returned(r.call)
	c.tasks.stop(r.id)
	var f *agentFile
	if !c.tasks.get(r.id).isCommand {
		f = c.files.ofAgent(r.id)
	}
	wasActive := f != nil && f.active
	c.finishRun(f)
	if wasActive && r.status == "completed" {
		c.expectAnswer(f)
	}
	ended := line{Type: "system", Subtype: "task_notification", TaskID: r.id, Status: r.status, Summary: r.summary, OutputFile: r.outputFile}
	// Tokens show that a model wrote the report. But an old CLI also counts them for an agent that died, which only its file then shows.
	if r.usage.tokens > 0 && (f != nil || version.Parse(c.init.Version).Reaches(firstToReportDeaths)) {
		ended.AgentUsage = r.usage
	}
	c.out.write(at, ended)
}

// catchUp writes what has happened in the background by a time, in order.
func (c *Converter) catchUp(until time.Time) {
	for c.out.err == nil {
		f := c.files.earliest()
		fileIsDue := f != nil && !f.nextTime().After(until)
		reportIsDue := len(c.tasks.queued) > 0 && !c.tasks.queued[0].at.After(until)
		switch {
		case fileIsDue && (!reportIsDue || !f.nextTime().After(c.tasks.queued[0].at)):
			c.readFileRow(f)
		case reportIsDue:
			if r := c.tasks.takeQueued(); c.endRunningTask(r.at, r) {
				c.tasks.written.Add(r.key)
			}
		default:
			return
		}
	}
}

// finishBackground is for the end of the main file.
func (c *Converter) finishBackground() {
	c.catchUp(time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC))
	for _, f := range c.files.all() {
		c.countRest(f)
	}
}

// forgetBackground is for the end of a process.
func (c *Converter) forgetBackground() {
	c.tasks.running = nil
	c.files.pauseAll()
}
