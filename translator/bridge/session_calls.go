package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/control"
	"github.com/claudeturns/claudeturns/internal/thread"
)

// This file has the control calls, which wait for the CLI's reply.

// Call makes any control call, and returns the response. The other methods that take a context
// are typed forms of it, and fail as it does.
//
// It starts the CLI if none runs. The error is a [*dialect.Refusal] if the CLI refuses, and wraps
// [ErrExited] if it is gone first. If the context ends first, the call may still take effect.
// What a call has set, such as a model or a mode, is set again in each later process.
func (s *Session) Call(ctx context.Context, request dialect.Call) (json.RawMessage, error) {
	reply, err := s.ask(ctx, request)
	return reply.Response, err
}

// ask returns an empty reply with any error.
func (s *Session) ask(ctx context.Context, request dialect.Call) (*dialect.Reply, error) {
	s.awaitExitIfDying(ctx)
	return s.exchange(ctx, func() (*thread.Call, error) { return s.thread.Call(request) })
}

func (s *Session) askIfRunning(ctx context.Context, request dialect.Call) (*dialect.Reply, error) {
	return s.exchange(ctx, func() (*thread.Call, error) { return s.thread.CallIfRunning(request) })
}

func (s *Session) exchange(ctx context.Context, send func() (*thread.Call, error)) (*dialect.Reply, error) {
	c, err := s.awaitCall(ctx, send)
	if err != nil {
		return new(dialect.Reply), err
	}
	return c.Reply, nil
}

func (s *Session) exchangeForReceipt(ctx context.Context, send func() (*thread.Call, error)) (dialect.Receipt, error) {
	c, err := s.awaitCall(ctx, send)
	if err != nil {
		return dialect.Receipt{}, err
	}
	return c.Receipt(), nil
}

func (s *Session) awaitCall(ctx context.Context, send func() (*thread.Call, error)) (c *thread.Call, err error) {
	defer s.delivery.backlog.readAhead()()
	if err = ctx.Err(); err == nil {
		err = s.do(func() (err error) {
			c, err = send()
			return err
		})
	}
	if err == nil {
		err = s.await(ctx, c.IsOver)
	}
	if err == nil {
		err = c.Err
	}
	return c, err
}

// Interrupt asks the CLI to stop what it is doing, and ends a pending retry. It does not wait.
// Inputs that are queued still run; see [Session.InterruptWith]. Those that wait for a slot are dropped.
func (s *Session) Interrupt() error { return s.do(s.thread.Interrupt) }

// Interruption says what an interrupt stops besides the running turn.
type Interruption struct {
	// DropQueue withdraws the inputs that are waiting. A background agent's report that waits with them is kept.
	DropQueue bool
	// StopAgents stops the background agents, which can wake the CLI. It matters only with
	// [Options.SpareAgents]: without that, every interrupt stops them. None stops a shell.
	StopAgents bool
}

// InterruptWith is [Session.Interrupt] that waits for the CLI's receipt. The turn ends soon after.
func (s *Session) InterruptWith(ctx context.Context, how Interruption) (dialect.Receipt, error) {
	var agents []string
	receipt, err := s.exchangeForReceipt(ctx, func() (*thread.Call, error) {
		if how.StopAgents && s.opts.SpareAgents {
			agents = s.thread.RunningAgents()
		}
		return s.thread.CallInterrupt(how.DropQueue)
	})
	for _, id := range agents {
		if err == nil {
			err = s.StopTask(ctx, id)
		}
	}
	return receipt, err
}

// Withdraw takes back an input that is still queued, which then gives an input.dropped. It
// reports false if the CLI has begun on it, or does not know it.
func (s *Session) Withdraw(ctx context.Context, inputID string) (bool, error) {
	receipt, err := s.exchangeForReceipt(ctx, func() (*thread.Call, error) { return s.thread.Withdraw(inputID) })
	return len(receipt.Withdrawn) > 0, err
}

// SetModel sets the model from the next request to the API on, in mid-turn too. "" is the default.
func (s *Session) SetModel(ctx context.Context, model string) error {
	_, err := s.ask(ctx, control.SetModel(model))
	return err
}

// SetMode sets the permission mode, such as "default", "acceptEdits" or "plan".
func (s *Session) SetMode(ctx context.Context, mode string) error {
	_, err := s.ask(ctx, control.SetMode(mode))
	return err
}

// SetEffort sets how hard the model thinks, to a level that [Session.Info] lists. "" is the default.
// Any other is an error, since the CLI would ignore it.
func (s *Session) SetEffort(ctx context.Context, level string) error {
	if err := s.checkEffort(ctx, level); err != nil {
		return err
	}
	_, err := s.ask(ctx, control.SetEffort(level))
	return err
}

// checkEffort asks the CLI only about a level that is none of the usual ones.
func (s *Session) checkEffort(ctx context.Context, level string) error {
	if slices.Contains([]string{"", "low", "medium", "high"}, level) {
		return nil
	}
	info, err := s.Info(ctx)
	offers := func(model dialect.ModelInfo) bool { return slices.Contains(model.Efforts, level) }
	if err == nil && !slices.ContainsFunc(info.Models, offers) {
		err = fmt.Errorf("no model has the effort %q", level)
	}
	return err
}

// StopTask stops a background task. The CLI takes an unknown id for one that has ended.
func (s *Session) StopTask(ctx context.Context, taskID string) error {
	_, err := s.askIfRunning(ctx, control.StopTask(taskID))
	return err
}

// MoveToBackground lets a running command or subagent go on as a task, so that its turn goes on too. It
// takes the CallID of the item's tool, and reports false if that is not running as such work. A
// command is so only after its first three seconds or so.
func (s *Session) MoveToBackground(ctx context.Context, callID string) (bool, error) {
	reply, err := s.askIfRunning(ctx, control.MoveToBackground(callID))
	return reply.TookEffect(), err
}

// ContextUse says what fills the model's context. Newer CLIs make no request to the API for it.
func (s *Session) ContextUse(ctx context.Context) (dialect.ContextUse, error) {
	reply, err := s.ask(ctx, control.ContextUse())
	return reply.ContextUse(), err
}

// MCPStatus describes the CLI's MCP servers, the host's own included. Those are missing for the
// first moment of a process.
func (s *Session) MCPStatus(ctx context.Context) ([]dialect.MCPStatus, error) {
	reply, err := s.ask(ctx, control.MCPStatus())
	return reply.MCPStatus(), err
}

// RewindFiles undoes the model's edits from an input on, or with dryRun only says what that would
// change. It undoes neither commands nor the conversation; see [Resume]. The CLI needs
// CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING=true in its environment, from before those edits.
func (s *Session) RewindFiles(ctx context.Context, inputID string, dryRun bool) (dialect.Rewind, error) {
	reply, err := s.ask(ctx, control.RewindFiles(inputID, dryRun))
	if err != nil {
		return dialect.Rewind{}, err
	}
	return reply.Rewind()
}

// Info returns the commands, models and agents that the CLI had when it was set up. It calls no model.
func (s *Session) Info(ctx context.Context) (dialect.Info, error) {
	s.awaitExitIfDying(ctx)
	reply, err := s.exchange(ctx, s.thread.Info)
	return reply.Info(), err
}
