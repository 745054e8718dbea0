package thread

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
)

// This file has the host's control calls, their replies, and the calls that set each CLI up.

// Call is one of the host's requests. It is over once it has a Reply or an Err.
type Call struct {
	Reply *dialect.Reply
	Err   error

	request dialect.Call
	// restores says that it sets again what the host set in an earlier process.
	restores bool
	// limitsTools says that without it the CLI might run what the host has ruled out.
	limitsTools bool
	// restoresGrants says that it is the call of sendGrants.
	restoresGrants bool

	// undo is set if it tells the CLI of a preset, and is called if that refuses.
	undo func()

	// withdraws is the input that it takes back, and withdrawals are the calls that an interrupt has made for that.
	withdraws   string
	withdrawals []*Call
	// receipt is about the inputs that no CLI has.
	receipt dialect.Receipt
}

// IsOver reports that it has a reply or an error, as have its withdrawals.
func (c *Call) IsOver() bool {
	return (c.Reply != nil || c.Err != nil) && !slices.ContainsFunc(c.withdrawals, func(w *Call) bool { return !w.IsOver() })
}

// Call makes a control call. It starts the CLI if none runs.
func (t *Thread) Call(request dialect.Call) (*Call, error) {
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
	c := t.writeCall(id, line, &Call{request: request})
	t.cli.permissions.noteCall(c, withGrants)
	return c, nil
}

// CallIfRunning is for a call about the work of a process. With none, it has an empty reply.
func (t *Thread) CallIfRunning(request dialect.Call) (*Call, error) {
	if t.cli == nil {
		return &Call{Reply: new(dialect.Reply)}, nil
	}
	return t.Call(request)
}

// Info returns the call that set the process up, and makes it if there was no need so far.
func (t *Thread) Info() (*Call, error) {
	if err := t.ensureRunning(); err != nil {
		return nil, err
	}
	if t.cli.setup != nil {
		return t.cli.setup, nil
	}
	setup, _ := dialect.SetupCall(t.config.Setup) // the options have been checked
	return t.sendSetup(setup)
}

// setUpProcess writes nothing for a new conversation in which the host has asked for nothing.
func (t *Thread) setUpProcess() error {
	if setup, _ := dialect.SetupCall(t.config.Setup); setup.Fields != nil { // the options have been checked
		if _, err := t.sendSetup(setup); err != nil {
			t.Failed("set the CLI up: " + err.Error())
			return err
		}
		t.cli.awaitsSetup = t.config.Setup.AwaitsReply()
	}
	for _, setting := range t.settings.calls {
		t.sendAgain(&Call{request: setting, limitsTools: setsMode(setting) || setting.Permissions() != nil})
	}
	t.sendGrants()
	if t.isDurable() {
		t.askForCost() // to learn where this process counts from
	}
	return nil
}

func (t *Thread) sendAgain(c *Call) {
	c.restores = true
	if t.sendOwn(c) {
		t.cli.restoring++
	}
}

// sendOwn is for a call that nobody waits for. Each is known to encode, unless lines have a very low limit.
func (t *Thread) sendOwn(c *Call) (sent bool) {
	id, line, err := t.encodeCall(c.request)
	if err == nil {
		t.writeCall(id, line, c)
	}
	return err == nil
}

func (t *Thread) sendSetup(setup dialect.Call) (*Call, error) {
	id, line, err := t.encodeCall(setup)
	if err == nil {
		t.cli.setup = t.writeCall(id, line, &Call{request: setup})
	}
	return t.cli.setup, err
}

func (t *Thread) encodeCall(request dialect.Call) (id string, line []byte, err error) {
	id = t.config.NewID()
	if line, err = dialect.EncodeCall(id, request); err == nil {
		err = t.checkSent(line)
	}
	return id, line, err
}

func (t *Thread) writeCall(id string, line []byte, c *Call) *Call {
	t.cli.calls[id] = c
	t.write(record.Record{Line: line}, "")
	return c
}

// checkSetupReply ends a process that would never call some hook, or else writes what has waited for the reply.
func (t *Thread) checkSetupReply(reply *dialect.Reply) {
	if err := t.config.Setup.CheckReply(reply); err != nil {
		t.Failed("set the CLI up: " + err.Error())
		return
	}
	t.cli.awaitsSetup = false
	if exitsAtAbort, isShown := reply.ExitsAtAbort(); isShown {
		t.noteAbortRisk(exitsAtAbort)
	}
}

// checkStart ends a process that has passed over a hook or the schema, as soon as that shows. The same line says how it takes an abort.
func (t *Thread) checkStart(line []byte) {
	if t.cli.startChecked || t.cli.ending {
		return
	}
	var err error
	if t.cli.startChecked, err = t.config.Setup.CheckStart(line); err != nil {
		t.Failed("set the CLI up: " + err.Error())
	}
	if t.cli.startChecked {
		init := dialect.Decode(line, 0).Body.(*dialect.Session)
		t.noteAbortRisk(init.ExitsAtAbort)
		t.missed.awaitsMirror = t.asksForMirror() && init.ProviderVersion != "" // a stand-in may pass over the flag
	}
}

func (t *Thread) replied(reply *dialect.Reply) {
	c := t.cli.calls[reply.Request]
	if c == nil {
		return
	}
	delete(t.cli.calls, reply.Request)
	if c.restores {
		t.cli.restoring--
	}
	if reply.Refusal == nil {
		t.succeeded(c, reply)
		return
	}
	c.Err = reply.Refusal
	switch {
	case c.undo != nil:
		c.undo()
		t.step.NeedsSnapshot = true
	case c.limitsTools:
		t.settings.forgetPermissions(c) // or else no later process could start, even to be set otherwise
		t.Failed("set the permissions again: " + c.Err.Error())
	case c.restores:
		t.step.Problem = fmt.Errorf("repeat %s in a new process: %w", c.request.Subtype, c.Err)
	case c == t.cli.setup && c.request.Fields != nil: // it must not work on without the host's hooks
		t.Failed("set the CLI up: " + c.Err.Error())
	}
}

func (t *Thread) succeeded(c *Call, reply *dialect.Reply) {
	c.Reply = reply
	t.cli.cost.noteReply(c, t.now)
	if c == t.cli.setup {
		t.checkSetupReply(reply)
	}
	if c.withdraws != "" {
		t.withdrawalAnswered(c)
	}
	if !c.restores && c.undo == nil {
		t.settings.remember(c.request)
		t.step.NeedsSnapshot = true
	}
}
