package host

import (
	"context"
	"encoding/json"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// This file passes calls on to the thread's session.

// Answer replies to a permission request or a question; see [bridge.Session.Answer].
func (t *Thread) Answer(ctx context.Context, requestID string, answer dialect.Answer) error {
	return t.changeExisting(ctx, func(o *owner) error { return o.session.Answer(requestID, answer) })
}

// Interrupt asks the CLI to stop what it is doing, and ends a pending retry; see [bridge.Session.Interrupt].
// Inputs that are waiting for a CLI are dropped.
func (t *Thread) Interrupt(ctx context.Context) error {
	return t.changeExisting(ctx, func(o *owner) error { return o.session.Interrupt() })
}

// RetryNow retries the latest input at once, as a person asks for it. It returns the reason if it cannot.
func (t *Thread) RetryNow(ctx context.Context) (why retry.Reason, err error) {
	if t.host.isClosing() {
		return "", ErrClosed
	}
	err = t.changeExisting(ctx, func(o *owner) error {
		why = o.session.RetryNow()
		return nil
	})
	return why, err
}

// InterruptWith is Interrupt that waits for the CLI's receipt; see [bridge.Session.InterruptWith].
func (t *Thread) InterruptWith(ctx context.Context, how bridge.Interruption) (receipt dialect.Receipt, err error) {
	err = t.changeExisting(ctx, func(o *owner) (err error) {
		receipt, err = o.session.InterruptWith(ctx, how)
		return err
	})
	return receipt, err
}

// Withdraw takes back an input that is still queued; see [bridge.Session.Withdraw].
func (t *Thread) Withdraw(ctx context.Context, inputID string) (withdrawn bool, err error) {
	err = t.changeExisting(ctx, func(o *owner) (err error) {
		withdrawn, err = o.session.Withdraw(ctx, inputID)
		return err
	})
	return withdrawn, err
}

// StopTask stops a background task; see [bridge.Session.StopTask].
func (t *Thread) StopTask(ctx context.Context, taskID string) error {
	return t.changeExisting(ctx, func(o *owner) error { return o.session.StopTask(ctx, taskID) })
}

// MoveToBackground lets a running command or subagent go on as a task; see [bridge.Session.MoveToBackground].
func (t *Thread) MoveToBackground(ctx context.Context, callID string) (moved bool, err error) {
	err = t.changeExisting(ctx, func(o *owner) (err error) {
		moved, err = o.session.MoveToBackground(ctx, callID)
		return err
	})
	return moved, err
}

// SetModel sets the model, for every later CLI of the thread too; see [bridge.Session.SetModel].
func (t *Thread) SetModel(ctx context.Context, model string) error {
	return t.change(ctx, func(o *owner) error { return o.session.SetModel(ctx, model) })
}

// SetMode sets the permission mode, for every later CLI of the thread too; see [bridge.Session.SetMode].
func (t *Thread) SetMode(ctx context.Context, mode string) error {
	return t.change(ctx, func(o *owner) error { return o.session.SetMode(ctx, mode) })
}

// SetEffort sets how hard the model thinks, for every later CLI of the thread too; see [bridge.Session.SetEffort].
func (t *Thread) SetEffort(ctx context.Context, level string) error {
	return t.change(ctx, func(o *owner) error { return o.session.SetEffort(ctx, level) })
}

// ContextUse says what fills the model's context; see [bridge.Session.ContextUse].
func (t *Thread) ContextUse(ctx context.Context) (use dialect.ContextUse, err error) {
	err = t.change(ctx, func(o *owner) (err error) {
		use, err = o.session.ContextUse(ctx)
		return err
	})
	return use, err
}

// MCPStatus describes the CLI's MCP servers; see [bridge.Session.MCPStatus].
func (t *Thread) MCPStatus(ctx context.Context) (servers []dialect.MCPStatus, err error) {
	err = t.change(ctx, func(o *owner) (err error) {
		servers, err = o.session.MCPStatus(ctx)
		return err
	})
	return servers, err
}

// RewindFiles undoes the model's edits from an input on; see [bridge.Session.RewindFiles].
func (t *Thread) RewindFiles(ctx context.Context, inputID string, dryRun bool) (rewind dialect.Rewind, err error) {
	err = t.change(ctx, func(o *owner) (err error) {
		rewind, err = o.session.RewindFiles(ctx, inputID, dryRun)
		return err
	})
	return rewind, err
}

// Info returns the CLI's commands, models and agents; see [bridge.Session.Info].
func (t *Thread) Info(ctx context.Context) (info dialect.Info, err error) {
	err = t.change(ctx, func(o *owner) (err error) {
		info, err = o.session.Info(ctx)
		return err
	})
	return info, err
}

// Call makes any control call; see [bridge.Session.Call].
func (t *Thread) Call(ctx context.Context, request dialect.Call) (response json.RawMessage, err error) {
	err = t.change(ctx, func(o *owner) (err error) {
		response, err = o.session.Call(ctx, request)
		return err
	})
	return response, err
}
