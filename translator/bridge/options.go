package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// Options configures a session. The zero value runs "claude" from the PATH. If they are
// not valid, [Options.Check] says why, and so does every method that would start the CLI.
type Options struct {
	// Path is the CLI's program, and Dir the folder that it works in.
	Path, Dir string
	// Env is its whole environment. Nil means this process's.
	Env []string
	// Transport, if set, starts the CLI in place of Path, Dir and Env.
	Transport Transport
	// Args are the CLI's further arguments; see [dialect.Flags]. The permission mode is "default"
	// unless they have a --permission-mode.
	Args []string
	// Resume picks an earlier conversation to go on with.
	Resume Resume

	// SystemPrompt replaces the CLI's own, and AppendSystemPrompt follows it. They count in a
	// resumed conversation too, whatever it began with.
	SystemPrompt, AppendSystemPrompt string
	// Agents adds kinds of subagent, by name.
	Agents map[string]dialect.Agent
	// Schema is a JSON Schema for each turn's StructuredOutput. A turn fails if the CLI does not take
	// the schema, or if the model gives none and no background agent is still to report.
	Schema json.RawMessage
	// Hooks are called by the CLI as it works.
	Hooks []Hook
	// Servers are MCP servers inside this process. The model knows the tool "add" of the
	// server "calc" as "mcp__calc__add".
	Servers map[string]Server

	// AllowWakes lets the CLI wake by itself after a failed or interrupted turn. Such a wake is never shown,
	// but it calls the model and runs tools. By default it is held, from CLI 2.1.206, and does neither: its
	// news reaches the model with the next prompt or retry.
	AllowWakes bool
	// SpareAgents lets background agents outlive an interrupt. See [Interruption].
	SpareAgents bool
	// QuietSubagents leaves a foreground subagent's messages and thinking out of the events. Its calls stay.
	QuietSubagents bool
	// RefuseOther answers each request of the kind "other", such as an MCP server's form, with
	// an error. Set it unless your loop answers those, or one of them will block its turn.
	RefuseOther bool
	// MaxSilence, if set, ends a CLI that prints nothing for so long while it has an input or
	// a cycle to work on. That fails the turn. Waiting for the host is no silence, nor is a wait
	// that the CLI has announced before a retry of its own. A quiet tool is, so allow for the longest one.
	MaxSilence time.Duration

	// Record, if set, gets a recording. That holds prompts and the contents of files, so create
	// it private. It is written a moment behind the events, and is whole when they end.
	// [Session.Close] reports a failure to write it.
	Record io.Writer
	// Log is told of what no event shows: a hook or a server that failed or panicked, and a
	// setting that a new CLI refused. Nil means [slog.Default].
	Log *slog.Logger
	// Retry, if set, makes the session retry failed work by itself. An empty
	// planner is a good default, and one without a LoadZone gets the system's. Each session needs its own.
	Retry *retry.Planner
	// Scheduler times those retries. Share one, and run it, for all the threads
	// of an account. If it is nil, the session runs its own.
	Scheduler *schedule.Scheduler
	// Slots, if set, caps the CLIs of all the sessions that share it.
	Slots *Slots
	// Store, if set, is given all that the session does before any of it is written to the CLI or
	// published, one batch at a time. If it fails, the CLI is stopped and the session closes. The
	// session and [Session.Close] wait for it, so give it a deadline.
	//
	// With Retry too, the session is durable, as those of package host are. An input that its CLI has not
	// started goes to the next one. A turn that Close or a crash cuts fails with [turns.CodeHostStopped], and is
	// retried as soon as the thread is opened again. The cost is reported during a turn, and can have a budget.
	Store func(context.Context, Batch) error
	// Mirror makes a durable session give Store the CLI's conversation too, as [Batch.Mirror]. Set it only if
	// you put those rows back in the CLI's files before each start.
	Mirror bool
	// Suspended opens a durable session that accepts inputs, and starts no CLI and no retry until [Session.Proceed].
	Suspended bool
	// MayWrite, if set, is asked just before each line is written, as by a host whose lease on the
	// thread can lapse. If it says no, the CLI is stopped and the session closes.
	MayWrite func() bool
	// Translator, if set, is a restored or recovered one whose thread goes on. The session's first
	// events end whatever is still open in it. The session owns it, and Retry, until it is closed.
	Translator *translator.Translator
	// Saved, if set, is the Session of a [Snapshot] of that thread.
	Saved json.RawMessage
	// Inputs are those that [Snapshot.Needs] lists for that snapshot, as a [Batch] had them.
	Inputs []dialect.Input
}

// Resume picks a conversation, and where in it to go on. The zero value leaves that to
// [Options.Translator], or else to [Options.Args].
//
// A rewind or a fork happens at each [Open] that asks for it, in Args too. So leave it out when
// you reopen a thread from a [Snapshot], which holds one that has not happened yet.
type Resume struct {
	// SessionID is that of an earlier session.updated. Empty means the translator's.
	SessionID string
	// Checkpoint, from a turn.completed, makes the model forget all that came after that turn.
	// Files stay as they are; see [Session.RewindFiles].
	Checkpoint string
	// Fork goes on under a new session id, and leaves the earlier conversation as it is.
	Fork bool
}

// Check says what is wrong with the options. It starts nothing, so it cannot know what only a CLI
// shows, such as a missing program or a mistake inside a Schema. Those fail the first turn.
func (o Options) Check() error {
	if o.Retry != nil {
		o.Retry = new(retry.Planner) // a thread takes it over
	}
	_, err := o.newThread(nil)
	return err
}

func (o *Options) newThread(jitter func() float64) (*thread.Thread, error) {
	config := thread.Config{
		Args: o.Args, Resume: thread.Resume(o.Resume), Setup: o.setup(), AllowWakes: o.AllowWakes, RefuseOther: o.RefuseOther, IsStored: o.Store != nil,
		Parts: thread.Parts{Translator: o.Translator, Planner: o.Retry, Saved: o.Saved, Inputs: o.Inputs}, NewID: newUUID, Jitter: jitter,
		Mirror: o.Mirror, Suspended: o.Suspended,
	}
	if slices.ContainsFunc(o.Hooks, isPermissionHook) {
		config.LastPermissionHook = callbackName(len(o.Hooks) - 1)
	}
	t, err := thread.New(config)
	if err = cmp.Or(o.checkHandlers(), o.checkDurable(), err); err != nil {
		return t, fmt.Errorf("the session's options: %w", err)
	}
	return t, nil
}

// setup is what each process is told first. It outlives the caller's map and buffer.
func (o *Options) setup() dialect.Setup {
	setup := dialect.Setup{
		SystemPrompt: o.SystemPrompt, AppendSystemPrompt: o.AppendSystemPrompt, Agents: maps.Clone(o.Agents),
		Schema: bytes.Clone(o.Schema), SpareAgents: o.SpareAgents, SubagentText: !o.QuietSubagents, Servers: slices.Sorted(maps.Keys(o.Servers)),
	}
	for i, hook := range o.Hooks {
		setup.Hooks = append(setup.Hooks, dialect.HookMatcher{
			Callback: callbackName(i), Event: hook.Event, Matcher: hook.Matcher, IgnoreFailure: hook.IgnoreFailure,
			Timeout: dialect.LongestHookTimeout, // the session keeps the time, so that running out of it is like any other failure
		})
	}
	if !o.AllowWakes {
		setup.Hooks = append(setup.Hooks, dialect.HoldHook())
	}
	return setup
}

func (o *Options) isDurable() bool { return o.Store != nil && o.Retry != nil }

func (o *Options) checkDurable() error {
	if (o.Mirror || o.Suspended) && !o.isDurable() {
		return errors.New("a Mirror or a Suspended needs a Store and a Retry")
	}
	return nil
}

func (o *Options) checkHandlers() error {
	for i, hook := range o.Hooks {
		if hook.Func == nil || hook.Event == "" || hook.Timeout < 0 {
			return fmt.Errorf("hook %d needs an Event and a Func, and a Timeout that is not negative", i)
		}
	}
	for name, server := range o.Servers {
		if name == "" || server == nil {
			return errors.New("each server needs a name and a function")
		}
	}
	return nil
}

// callbackName is how the CLI knows the hook at an index of [Options.Hooks].
func callbackName(index int) string { return "hook-" + strconv.Itoa(index) }

// hasHooks reports that the CLI calls the session back, which it cannot with its input closed.
func (o *Options) hasHooks() bool { return !o.AllowWakes || len(o.Hooks) > 0 }
