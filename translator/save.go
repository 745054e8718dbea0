package translator

// This file maps the live state to a snapshot's types. The result shares memory
// with the state, so it is encoded at once. load.go is its inverse.

func (t *Translator) save() *savedState {
	return &savedState{
		Seq: t.out.seq, TurnCount: t.turnCount, ExitSeq: t.exitSeq, Gate: t.gate.position(), Session: t.session,
		Process: t.process.save(), Cycle: t.cycle.save(), Turn: t.turn.save(), Inputs: t.inputs.save(),
		Items: t.items.save(), Stream: t.stream.save(), Tasks: t.tasks.save(), Requests: t.requests.save(),
		Plan: t.plan.save(), Usage: t.usage.save(), Limits: t.limits.save(),
	}
}

func (p process) save() savedProcess {
	return savedProcess{Lifecycle: p.printsLifecycle, OneInputPerCycle: p.oneInputPerCycle}
}

func (c cycle) save() savedCycle {
	s := savedCycle{Overlaps: c.owed == overlapped, Trailing: c.owed == trailing, ErrorSeen: c.errorPrinted, Kept: c.kept}
	if c.phase != idle {
		s.Phase = string(c.phase)
	}
	return s
}

func (u *turn) save() *savedTurn {
	if u == nil {
		return nil
	}
	return &savedTurn{
		ID: u.id, Inputs: u.inputs.keys(), Asked: u.interruptSent,
		Guess: u.claim != promised && u.claim != confirmed, Begun: u.claim.begun(), ToolReturned: u.claim == folding,
		Spoke: u.seen.rootMessage, Answered: u.seen.modelOutput, Error: u.seen.apiError, Marker: u.seen.interruptMark,
		Rejection: u.seen.rejection, Checkpoint: u.seen.checkpoint, Explained: u.seen.explained, Refused: u.seen.knownDenials,
	}
}

func (l *inputs) save() savedInputs {
	s := savedInputs{Unnamed: l.unnamedCount}
	for in := range l.pending.rows() {
		s.Pending = append(s.Pending, savedInput{
			ID: in.id, Anonymous: in.anonymous, Named: l.named.get(in.id) != nil, Foldable: in.serial <= l.foldableUpTo,
		})
	}
	return s
}

func (l *items) save() savedItems {
	s := savedItems{Count: l.count}
	for o := range l.open.rows() {
		s.Open = append(s.Open, savedItem{Key: o.ref, In: savedScope{o.in.turn, o.in.task}, Item: o.item})
	}
	return s
}

func (s *stream) save() savedStream {
	saved := savedStream{MessageID: s.messageID}
	for _, b := range s.blocks {
		saved.Blocks = append(saved.Blocks, savedBlock{Index: b.index, ItemID: b.itemID, Kind: b.kind, Text: b.text.String()})
	}
	return saved
}

func (l *tasks) save() savedTasks {
	s := savedTasks{ByCall: l.byCall}
	for w := range l.work.rows() {
		s.Work = append(s.Work, savedWork{
			ID: w.id, CallID: w.callID, FirstCall: w.firstCall, Info: w.info, Failure: w.failure,
			Background: w.standing != foreground, Announced: w.standing == announced,
		})
	}
	for _, r := range l.retired {
		s.Retired = append(s.Retired, savedRetired{ID: r.id, FirstCall: r.firstCall})
	}
	return s
}

func (l *requests) save() []savedRequest {
	var s []savedRequest
	for r := range l.open.rows() {
		s = append(s, savedRequest{ID: r.id, Kind: r.kind, CallID: r.callID})
	}
	return s
}

func (p *plan) save() savedPlan { return savedPlan{Steps: p.steps} }

func (u *usage) save() savedUsage {
	return savedUsage{
		Cost: u.cost, Models: u.models, LastCost: u.lastCost, LastModels: u.lastModels, MayRestart: u.mayRestart,
		ContextModel: u.contextModel, ContextUsed: u.contextUsed, ContextWindow: u.contextWindow,
	}
}

func (l *limits) save() savedLimits {
	return savedLimits{Windows: l.windows, Reset: l.reset, Stands: l.stands}
}
