package bridge

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is the thread's side of the control protocol: the host's calls and their replies,
// and who answers each of the CLI's requests.

// call is one of the host's requests. It is over once it has a reply or an error.
type call struct {
	dialect.Call
	// restores says that it sets again what the host set in an earlier process.
	restores bool
	// limitsTools says that without it the CLI might run what the host has ruled out.
	limitsTools bool
	// restoresGrants says that it is the call of sendGrants.
	restoresGrants bool
	reply          *dialect.Reply
	err            error
}

func (c *call) isOver() bool { return c.reply != nil || c.err != nil }

// call starts the CLI if none runs.
func (t *thread) call(request dialect.Call) (*call, error) {
	if _, setsUp := request.Setup(); setsUp {
		return nil, errors.New("the session sets its CLI up by itself: see Options and Info")
	}
	request.Fields = bytes.Clone(request.Fields) // a setting outlives the caller's buffer
	merged, withGrants := request.WithGrants(t.settings.grants)
	id, line, err := t.encodeCall(merged)
	if err == nil {
		err = t.ensureRunning()
	}
	if err != nil {
		return nil, err
	}
	c := t.writeCall(id, line, &call{Call: request})
	t.cli.permissions.noteCall(c, withGrants)
	return c, nil
}

// callIfRunning is for a call about the work of a process. With none, it has an empty reply.
func (t *thread) callIfRunning(request dialect.Call) (*call, error) {
	if t.cli == nil {
		return &call{reply: new(dialect.Reply)}, nil
	}
	return t.call(request)
}

// interrupt is reported even with no process, since it also ends a pending retry.
func (t *thread) interrupt(dropQueue bool) (*call, error) {
	request := dialect.InterruptCall(dropQueue)
	if t.cli == nil {
		line, _ := dialect.EncodeCall(t.newID(), request) // an interrupt always encodes
		t.write(record.Record{Line: line})
	}
	return t.callIfRunning(request)
}

// info returns the call that set the process up, and makes it if there was no need so far.
func (t *thread) info() (*call, error) {
	if err := t.ensureRunning(); err != nil {
		return nil, err
	}
	if t.cli.setup != nil {
		return t.cli.setup, nil
	}
	setup, _ := dialect.SetupCall(t.setup) // the options have been checked
	return t.sendSetup(setup)
}

// setUpProcess writes nothing for a new conversation in which the host has asked for nothing.
func (t *thread) setUpProcess() error {
	if setup, _ := dialect.SetupCall(t.setup); setup.Fields != nil { // the options have been checked
		if _, err := t.sendSetup(setup); err != nil {
			t.failed("set the CLI up: " + err.Error())
			return err
		}
		t.cli.awaitsSetup = t.setup.AwaitsReply()
	}
	for _, setting := range t.settings.calls {
		t.restore(&call{Call: setting, limitsTools: setsMode(setting) || setting.Permissions() != nil})
	}
	t.sendGrants()
	return nil
}

func (t *thread) restore(c *call) {
	if id, line, err := t.encodeCall(c.Call); err == nil { // it has been encoded before
		c.restores = true
		t.cli.restoring++
		t.writeCall(id, line, c)
	}
}

func (t *thread) sendSetup(setup dialect.Call) (*call, error) {
	id, line, err := t.encodeCall(setup)
	if err == nil {
		t.cli.setup = t.writeCall(id, line, &call{Call: setup})
	}
	return t.cli.setup, err
}

func (t *thread) encodeCall(request dialect.Call) (id string, line []byte, err error) {
	id = t.newID()
	if line, err = dialect.EncodeCall(id, request); err == nil {
		err = t.checkSent(line)
	}
	return id, line, err
}

func (t *thread) writeCall(id string, line []byte, c *call) *call {
	t.cli.calls[id] = c
	t.write(record.Record{Line: line})
	return c
}

// printed takes a line of the CLI's output. control is what [dialect.DecodeControl] made of it.
func (t *thread) printed(line []byte, control dialect.Body) {
	handled := t.isHandled(control)
	t.apply(record.Record{Dir: record.Out, Line: line, Handled: handled})
	t.checkStart(line)
	switch b := control.(type) {
	case *dialect.Reply:
		t.replied(b)
	case *dialect.Request:
		t.refuseIfUnanswerable(b.Request, b.Kind)
	case *dialect.HookRequest:
		switch {
		case !handled:
			t.refuseIfUnanswerable(b.Request, turns.RequestOther)
		case t.opts.HoldWakes && b.Callback == dialect.HoldHook().Callback:
			t.writeHandled(dialect.EncodeHold(b, t.tr.MayHoldWake()))
		default:
			t.effects.forHost = b
		}
	case *dialect.MCPRequest:
		if handled {
			t.effects.forHost = b
		} else {
			t.refuseIfUnanswerable(b.Request, turns.RequestOther)
		}
	case *dialect.RequestCancelled:
		t.effects.forHost = b
	}
}

// checkSetupReply ends a process that would never call some hook, or else writes what has waited for the reply.
func (t *thread) checkSetupReply(reply *dialect.Reply) {
	if err := t.setup.CheckReply(reply); err != nil {
		t.failed("set the CLI up: " + err.Error())
		return
	}
	t.effects.lines = append(t.effects.lines, t.cli.unwritten...)
	t.cli.awaitsSetup, t.cli.unwritten = false, nil
}

// checkStart ends a process that has passed over a hook or the schema, as soon as that shows.
func (t *thread) checkStart(line []byte) {
	if t.cli.startChecked || t.cli.ending {
		return
	}
	var err error
	if t.cli.startChecked, err = t.setup.CheckStart(line); err != nil {
		t.failed("set the CLI up: " + err.Error())
	}
}

// isHandled reports that a line is for the host's hooks or servers, and not for its loop over
// events. A host that has none may still have asked for such requests in its arguments.
func (t *thread) isHandled(control dialect.Body) bool {
	switch b := control.(type) {
	case *dialect.HookRequest:
		return t.opts.hasHooks()
	case *dialect.MCPRequest:
		return len(t.opts.Servers) > 0
	case *dialect.RequestCancelled:
		return t.requests[b.Request] == nil && (t.opts.hasHooks() || len(t.opts.Servers) > 0)
	}
	return false
}

// refuseIfUnanswerable keeps the CLI from waiting for ever.
func (t *thread) refuseIfUnanswerable(id string, kind turns.RequestKind) {
	switch {
	case t.requests[id] == nil: // it gave a diagnostic in place of a request.opened
		t.writeHandled(dialect.EncodeError(id, "The host could not take this request."))
	case kind == turns.RequestOther && t.opts.RefuseOther:
		t.write(record.Record{Line: dialect.EncodeError(id, "The host does not answer this kind of request.")})
	}
}

func (t *thread) writeHandled(line []byte) { t.write(record.Record{Line: line, Handled: true}) }

func (t *thread) replied(reply *dialect.Reply) {
	c := t.cli.calls[reply.Request]
	if c == nil {
		return
	}
	delete(t.cli.calls, reply.Request)
	if c.restores {
		t.cli.restoring--
	}
	if reply.Refusal == nil {
		c.reply = reply
		if c == t.cli.setup {
			t.checkSetupReply(reply)
		}
		if !c.restores {
			t.settings.remember(c.Call)
		}
		return
	}
	c.err = reply.Refusal
	switch {
	case c.limitsTools:
		t.settings.forgetPermissions(c) // or else no later process could start, even to be set otherwise
		t.failed("set the permissions again: " + c.err.Error())
	case c.restores:
		t.effects.problem = fmt.Errorf("repeat %s in a new process: %w", c.Subtype, c.err)
	case c == t.cli.setup && c.Fields != nil: // it must not work on without the host's hooks
		t.failed("set the CLI up: " + c.err.Error())
	}
}
