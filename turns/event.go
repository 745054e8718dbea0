// Package turns is the vocabulary of turn events, format 1: their Go types,
// their JSON, a [Checker] for their grammar and a [Log] that indexes them.
//
// It knows nothing of Claude Code, so any producer or consumer of events can
// use it. It is pure: no I/O, clock, randomness or global state.
//
// Every set of string constants here is open. A later release may add types,
// fields, kinds and categories, so give each switch a default and write struct
// literals with field names.
//
// # Words
//
// The other packages use these too.
//
//   - The provider is the agent's program, such as the Claude Code CLI. The host is the program that runs it.
//   - A thread is one conversation, over any number of the provider's processes.
//   - An input is a prompt or a slash command that the host has accepted.
//   - A turn is the main agent's work from taking inputs up to its result. An item is a message or a tool call.
//   - A task is background work, such as a subagent or a shell, which can outlive its turn.
//   - A request is the provider's wait for an answer, such as a permission.
//   - A wake is work that the main agent begins with no input, as when a task ends.
//   - Drain is output that follows a failed or interrupted turn and answers no input. It starts no turn.
//   - An abort is an interrupt, or an input with [PriorityNow].
//   - The bridge is the part of the host that starts the provider and carries its lines.
package turns

import "time"

// Event is one thing that happened in a thread.
type Event struct {
	// Seq numbers a thread's events from 1, with no gaps.
	Seq int64
	// At is when it happened, in UTC, or zero if that is not known.
	At time.Time
	// Turn is the open turn that the event belongs to, if any: "t1", "t2", ….
	Turn string
	// Task is the open task that the event belongs to, if any.
	Task string
	// Body says what happened.
	Body Body
}

// Type returns the type of the body, or "" if there is none.
func (e Event) Type() Type {
	if e.Body == nil {
		return ""
	}
	return e.Body.eventType()
}

// Body is a pointer to one of this package's event structs, such as
// [*TurnStarted]. A type that this release does not know is an [*Unknown].
type Body interface {
	eventType() Type
}

// Type names a kind of event, as in the "type" field of its JSON.
type Type string

// The event types of format 1. Each is described at its body.
const (
	TypeSessionUpdated     Type = "session.updated"     // [SessionUpdated]
	TypeProcessExited      Type = "process.exited"      // [ProcessExited]
	TypeInputAccepted      Type = "input.accepted"      // [InputAccepted]
	TypeInputJoined        Type = "input.joined"        // [InputJoined]
	TypeInputDropped       Type = "input.dropped"       // [InputDropped]
	TypeInterruptRequested Type = "interrupt.requested" // [InterruptRequested]
	TypeTurnStarted        Type = "turn.started"        // [TurnStarted]
	TypeTurnCompleted      Type = "turn.completed"      // [TurnCompleted]
	TypeItemStarted        Type = "item.started"        // [ItemStarted]
	TypeItemDelta          Type = "item.delta"          // [ItemDelta]
	TypeItemCompleted      Type = "item.completed"      // [ItemCompleted]
	TypePlanUpdated        Type = "plan.updated"        // [PlanUpdated]
	TypeTaskStarted        Type = "task.started"        // [TaskStarted]
	TypeTaskUpdated        Type = "task.updated"        // [TaskUpdated]
	TypeTaskCompleted      Type = "task.completed"      // [TaskCompleted]
	TypeRequestOpened      Type = "request.opened"      // [RequestOpened]
	TypeRequestResolved    Type = "request.resolved"    // [RequestResolved]
	TypeUsageUpdated       Type = "usage.updated"       // [UsageUpdated]
	TypeLimitsUpdated      Type = "limits.updated"      // [LimitsUpdated]
	TypeProviderError      Type = "provider.error"      // [ProviderError]
	TypeNotice             Type = "notice"              // [Notice]
	TypeDrainSuppressed    Type = "drain.suppressed"    // [DrainSuppressed]
	TypeDiagnostic         Type = "diagnostic"          // [Diagnostic]
)

// Types lists all that this release knows.
func Types() []Type {
	return []Type{
		TypeSessionUpdated, TypeProcessExited, TypeInputAccepted, TypeInputJoined, TypeInputDropped, TypeInterruptRequested,
		TypeTurnStarted, TypeTurnCompleted, TypeItemStarted, TypeItemDelta, TypeItemCompleted, TypePlanUpdated,
		TypeTaskStarted, TypeTaskUpdated, TypeTaskCompleted, TypeRequestOpened, TypeRequestResolved, TypeUsageUpdated,
		TypeLimitsUpdated, TypeProviderError, TypeNotice, TypeDrainSuppressed, TypeDiagnostic,
	}
}

// Known reports whether this release has a body for the type.
func (t Type) Known() bool { return newBody(t) != nil }

func newBody(t Type) Body {
	switch t {
	case TypeSessionUpdated:
		return new(SessionUpdated)
	case TypeProcessExited:
		return new(ProcessExited)
	case TypeInputAccepted:
		return new(InputAccepted)
	case TypeInputJoined:
		return new(InputJoined)
	case TypeInputDropped:
		return new(InputDropped)
	case TypeInterruptRequested:
		return new(InterruptRequested)
	case TypeTurnStarted:
		return new(TurnStarted)
	case TypeTurnCompleted:
		return new(TurnCompleted)
	case TypeItemStarted:
		return new(ItemStarted)
	case TypeItemDelta:
		return new(ItemDelta)
	case TypeItemCompleted:
		return new(ItemCompleted)
	case TypePlanUpdated:
		return new(PlanUpdated)
	case TypeTaskStarted:
		return new(TaskStarted)
	case TypeTaskUpdated:
		return new(TaskUpdated)
	case TypeTaskCompleted:
		return new(TaskCompleted)
	case TypeRequestOpened:
		return new(RequestOpened)
	case TypeRequestResolved:
		return new(RequestResolved)
	case TypeUsageUpdated:
		return new(UsageUpdated)
	case TypeLimitsUpdated:
		return new(LimitsUpdated)
	case TypeProviderError:
		return new(ProviderError)
	case TypeNotice:
		return new(Notice)
	case TypeDrainSuppressed:
		return new(DrainSuppressed)
	case TypeDiagnostic:
		return new(Diagnostic)
	}
	return nil
}

func (*SessionUpdated) eventType() Type     { return TypeSessionUpdated }
func (*ProcessExited) eventType() Type      { return TypeProcessExited }
func (*InputAccepted) eventType() Type      { return TypeInputAccepted }
func (*InputJoined) eventType() Type        { return TypeInputJoined }
func (*InputDropped) eventType() Type       { return TypeInputDropped }
func (*InterruptRequested) eventType() Type { return TypeInterruptRequested }
func (*TurnStarted) eventType() Type        { return TypeTurnStarted }
func (*TurnCompleted) eventType() Type      { return TypeTurnCompleted }
func (*ItemStarted) eventType() Type        { return TypeItemStarted }
func (*ItemDelta) eventType() Type          { return TypeItemDelta }
func (*ItemCompleted) eventType() Type      { return TypeItemCompleted }
func (*PlanUpdated) eventType() Type        { return TypePlanUpdated }
func (*TaskStarted) eventType() Type        { return TypeTaskStarted }
func (*TaskUpdated) eventType() Type        { return TypeTaskUpdated }
func (*TaskCompleted) eventType() Type      { return TypeTaskCompleted }
func (*RequestOpened) eventType() Type      { return TypeRequestOpened }
func (*RequestResolved) eventType() Type    { return TypeRequestResolved }
func (*UsageUpdated) eventType() Type       { return TypeUsageUpdated }
func (*LimitsUpdated) eventType() Type      { return TypeLimitsUpdated }
func (*ProviderError) eventType() Type      { return TypeProviderError }
func (*Notice) eventType() Type             { return TypeNotice }
func (*DrainSuppressed) eventType() Type    { return TypeDrainSuppressed }
func (*Diagnostic) eventType() Type         { return TypeDiagnostic }
func (u *Unknown) eventType() Type          { return u.Type }
