package host

import (
	"context"
	"encoding/json"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file passes calls on to the thread's session.

// withResult runs a call that has a result, by way of [Thread.change] or [Thread.changeExisting].
func withResult[T any](
	ctx context.Context, change func(context.Context, func(*bridge.Session) error) error, call func(*bridge.Session) (T, error),
) (result T, err error) {
	err = change(ctx, func(s *bridge.Session) (err error) {
		result, err = call(s)
		return err
	})
	return result, err
}

// Answer replies to a permission request or a question; see [bridge.Session.Answer].
func (t *Thread) Answer(ctx context.Context, requestID string, answer dialect.Answer) error {
	return t.changeExisting(ctx, func(s *bridge.Session) error { return s.Answer(requestID, answer) })
}

// Interrupt asks the CLI to stop what it is doing, and ends a pending retry; see [bridge.Session.Interrupt].
// Inputs that are waiting for a CLI are dropped.
func (t *Thread) Interrupt(ctx context.Context) error {
	return t.changeExisting(ctx, func(s *bridge.Session) error { return s.Interrupt() })
}

// RetryNow retries unfinished work at once, as a person asks for it. It returns the reason if it cannot.
func (t *Thread) RetryNow(ctx context.Context) (why retry.Reason, err error) {
	if t.host.isClosing() {
		return "", ErrClosed
	}
	err = t.withExistingOwner(ctx, func(o *owner) error {
		o.admit()
		why = o.session.RetryNow()
		return nil
	})
	return why, err
}

// InterruptWith is Interrupt that waits for the CLI's receipt; see [bridge.Session.InterruptWith].
func (t *Thread) InterruptWith(ctx context.Context, how bridge.Interruption) (dialect.Receipt, error) {
	return withResult(ctx, t.changeExisting, func(s *bridge.Session) (dialect.Receipt, error) { return s.InterruptWith(ctx, how) })
}

// Withdraw takes back an input that is still queued; see [bridge.Session.Withdraw].
func (t *Thread) Withdraw(ctx context.Context, inputID string) (bool, error) {
	return withResult(ctx, t.changeExisting, func(s *bridge.Session) (bool, error) { return s.Withdraw(ctx, inputID) })
}

// StopTask stops a background task; see [bridge.Session.StopTask].
func (t *Thread) StopTask(ctx context.Context, taskID string) error {
	return t.changeExisting(ctx, func(s *bridge.Session) error { return s.StopTask(ctx, taskID) })
}

// MoveToBackground lets a running command or subagent go on as a task; see [bridge.Session.MoveToBackground].
func (t *Thread) MoveToBackground(ctx context.Context, callID string) (bool, error) {
	return withResult(ctx, t.changeExisting, func(s *bridge.Session) (bool, error) { return s.MoveToBackground(ctx, callID) })
}

// SetModel sets the model, for every later CLI of the thread too; see [bridge.Session.SetModel].
func (t *Thread) SetModel(ctx context.Context, model string) error {
	return t.change(ctx, func(s *bridge.Session) error { return s.SetModel(ctx, model) })
}

// SetMode sets the permission mode, for every later CLI of the thread too; see [bridge.Session.SetMode].
func (t *Thread) SetMode(ctx context.Context, mode string) error {
	return t.change(ctx, func(s *bridge.Session) error { return s.SetMode(ctx, mode) })
}

// SetEffort sets how hard the model thinks, for every later CLI of the thread too; see [bridge.Session.SetEffort].
func (t *Thread) SetEffort(ctx context.Context, level string) error {
	return t.change(ctx, func(s *bridge.Session) error { return s.SetEffort(ctx, level) })
}

// ContextUse says what fills the model's context; see [bridge.Session.ContextUse].
func (t *Thread) ContextUse(ctx context.Context) (dialect.ContextUse, error) {
	return withResult(ctx, t.change, func(s *bridge.Session) (dialect.ContextUse, error) { return s.ContextUse(ctx) })
}

// MCPStatus describes the CLI's MCP servers; see [bridge.Session.MCPStatus].
func (t *Thread) MCPStatus(ctx context.Context) ([]dialect.MCPStatus, error) {
	return withResult(ctx, t.change, func(s *bridge.Session) ([]dialect.MCPStatus, error) { return s.MCPStatus(ctx) })
}

// RewindFiles undoes the model's edits from an input on; see [bridge.Session.RewindFiles].
func (t *Thread) RewindFiles(ctx context.Context, inputID string, dryRun bool) (dialect.Rewind, error) {
	return withResult(ctx, t.change, func(s *bridge.Session) (dialect.Rewind, error) { return s.RewindFiles(ctx, inputID, dryRun) })
}

// Info returns the CLI's commands, models and agents; see [bridge.Session.Info].
func (t *Thread) Info(ctx context.Context) (dialect.Info, error) {
	return withResult(ctx, t.change, func(s *bridge.Session) (dialect.Info, error) { return s.Info(ctx) })
}

// Call makes any control call; see [bridge.Session.Call].
func (t *Thread) Call(ctx context.Context, request dialect.Call) (json.RawMessage, error) {
	return withResult(ctx, t.change, func(s *bridge.Session) (json.RawMessage, error) { return s.Call(ctx, request) })
}
