package translator

// This file maps the live state to a snapshot's types. The result shares memory
// with the state, so it is encoded at once. load.go is its inverse.

func (t *Translator) save() *savedState {
	return &savedState{
		Seq: t.out.seq, TurnCount: t.turnCount, ExitSeq: t.exitSeq, Gate: t.gate.position(), Reopened: t.gate == reopened,
		Session: t.session.SessionUpdated,
		Wakes: savedWakes{
			Stopped: t.wakes.stopped, Unheard: t.wakes.unheard, Offered: t.wakes.offered, Order: string(t.wakes.order), EndedInCycle: t.wakes.endedInCycle,
		},
		Process: t.process.save(), Cycle: t.cycle.save(), Turn: t.turn.save(), Inputs: t.inputs.save(),
		Items: t.items.save(), Stream: t.stream.save(), Tasks: t.tasks.save(), Requests: t.requests.save(),
		Plan: t.plan.save(), Usage: t.usage.save(), Limits: t.limits.save(),
	}
}

func (p process) save() savedProcess {
	return savedProcess{
		Lifecycle: p.printsLifecycle, Queueing: string(p.queueing), Echoes: p.echoes, MarksWakes: p.marksWakes, RestartsTotals: p.restartsTotals,
		UntrackedInput: p.hasUntrackedInput, Unfinished: p.unfinished, OwesOutput: p.owesStructuredOutput,
	}
}

func (c cycle) save() savedCycle {
	s := savedCycle{
		Overlaps: c.owed == overlapped, Trailing: c.owed == trailing, ErrorSeen: c.errorPrinted, Kept: c.kept, Doubt: string(c.doubt), Held: c.held,
	}
	if c.phase != idle {
		s.Phase = string(c.phase)
	}
	return s
}

func (u *turn) save() *savedTurn {
	if u == nil {
		return nil
	}
	s := &savedTurn{
		ID: u.id, Asked: u.interruptSent,
		Guess: u.claim.isGuess(), Begun: u.claim.begun(), ToolReturned: u.claim == folding,
		Spoke: u.seen.rootMessage, Answered: u.seen.modelOutput, Error: u.seen.apiError, Marker: u.seen.interruptMark,
		Rejection: u.seen.rejection, Checkpoint: u.seen.checkpoint, Explained: u.seen.silenceExplained, Refused: u.seen.knownDenials,
		SideCall: string(u.seen.sideCall), SideCallError: u.seen.sideCallError, LastText: u.seen.lastText,
		HookNoticed: u.seen.hookNoticed, FallbackTo: u.seen.fallbackTo,
	}
	for in := range u.inputs.rows() {
		s.Holds = append(s.Holds, in.save())
	}
	return s
}

func (in *input) save() savedInput {
	return savedInput{
		ID: in.id, Anonymous: in.anonymous, Kind: string(in.kind), Name: in.name, Priority: string(in.priority),
		Interrupted: in.interrupted, CancelRequest: in.cancelRequest, Withdrawn: in.withdrawn,
	}
}

func (l *inputs) save() savedInputs {
	s := savedInputs{Unnamed: l.unnamedCount, FoldGuessed: l.foldGuessed}
	for in := range l.pending.rows() {
		row := in.save()
		row.Named, row.Foldable = l.named.get(in.id) != nil, in.serial <= l.foldableUpTo
		row.Due, row.BeforeInterrupt = in.serial <= l.dueUpTo, in.anonymous && in.serial <= l.interruptedUpTo
		row.Skipped = in.serial <= l.skippedUpTo
		s.Pending = append(s.Pending, row)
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
			Background: w.inBackground(), Announced: w.standing == announced, Hidden: w.standing == housekeeping, Forked: w.standing == forkedSkill,
			Run: w.run, EarlierReportOwed: w.earlierReportOwed,
		})
	}
	for _, r := range l.retired {
		s.Retired = append(s.Retired, savedRetired{ID: r.id, FirstCall: r.firstCall, ReportOwed: r.reportOwed, Failed: r.failed})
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

func (p *plan) save() savedPlan {
	s := savedPlan{Steps: p.steps, StepsUnshown: p.stepsUnshown, UnshownTodo: p.unshownTodo}
	for call := range p.suppressedCalls.rows() {
		s.Calls = append(s.Calls, savedCall{Tool: call.tool, Root: call.root})
	}
	return s
}

func (u *usage) save() savedUsage {
	return savedUsage{
		Cost: u.cost, Models: u.models, LastCost: u.lastCost, LastModels: u.lastModels, Baseline: string(u.baseline),
		DrainCost: u.drainCost, Partial: u.partial, Unreported: u.unreported,
		ContextModel: u.contextModel, ContextUsed: u.contextUsed, ContextWindow: u.contextWindow,
	}
}

func (l *limits) save() savedLimits {
	return savedLimits{Windows: l.windows, Reset: l.reset, Rejection: string(l.rejection)}
}
