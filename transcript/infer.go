package transcript

import (
	"bytes"
	"slices"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
	"github.com/claudeturns/claudeturns/translator/record"
)

// inferrer adds the prompts that a process must have had, if none were saved. For each cycle
// it asks one thing: did an input with no id start it, or is it a wake?
type inferrer struct {
	next func(*entry) error
	// complete says that the input is a file, so that looking ahead keeps nobody waiting.
	complete bool
	// recorded says that the input is a recording, which may be a redacted session file that starts with a wake.
	recorded bool
	process

	// held starts with the first line of a cycle, and waits for that cycle's result.
	held backlog
	// ahead is the process as it will be after the held lines.
	ahead cycles
	// wakes says of each held result whether it is a wake's.
	wakes []bool
}

// process is what the lines that were passed on have shown.
type process struct {
	cycles
	known recent.Set // the ids of inputs

	namesInputs   bool // it prints lifecycle lines, so its host gives ids
	marksWakes    bool // a wake's result says that it is one
	unmarkedWakes bool // it wakes, and no result says so
	// caused says that the next cycle needs no input: since the last root output,
	// the stream has shown what starts it.
	caused bool
	// wakeIsLikely says that a task has been seen, or that a cycle has failed, after which a
	// wake that is taken for an input does the most harm.
	wakeIsLikely bool
	notified     bool // a task has reported since the last cycle began
	hadInput     bool
	// unconfirmedID says that the input which the running cycle was given may yet be named.
	unconfirmedID bool
}

func (in *inferrer) add(e *entry) error {
	line := roleOf(e)
	switch {
	case e.Dir == record.Exit || e.Dir == record.Start:
		if err := in.end(); err != nil {
			return err
		}
		in.process = process{}
		return in.next(e)
	case !in.held.isEmpty():
		return in.lookAhead(e, line)
	case line.role == other && len(line.inputs) == 0:
		return in.next(e)
	case !in.startsAt(line.role):
		loneResult := line.role == result && !line.wake && !in.running && !in.hadInput
		return in.pass(e, line, loneResult)
	case len(line.inputs) > 0 || in.caused:
		return in.pass(e, line, false)
	case !in.mayBeWake():
		return in.pass(e, line, true)
	case line.role == noResponse:
		return in.pass(e, line, !in.looksLikeWake())
	}
	in.held.hold(e)
	in.ahead, in.wakes = in.after(line.role), nil
	return nil
}

// mayBeWake says whether a cycle is worth waiting for. A pipe waits only with a reason.
func (in *inferrer) mayBeWake() bool {
	return in.wakeIsLikely || in.namesInputs || in.complete && (in.begun > 0 && in.marksWakes || in.begun == 0 && in.recorded)
}

// looksLikeWake is the guess for a cycle whose own result cannot be found.
func (p *process) looksLikeWake() bool { return p.begun > 0 && (p.notified || p.namesInputs) }

// maxOverlaps bounds how often a line is looked at, once for each cycle that waits.
const maxOverlaps = 32

// lookAhead takes the result that is the held cycle's by its place, once each cycle has had one.
func (in *inferrer) lookAhead(e *entry, line lineFacts) error {
	in.held.hold(e)
	earlier := in.owedBeforeNext()
	starts := in.ahead.startsAt(line.role)
	in.ahead = in.ahead.after(line.role)
	if line.role == result {
		in.wakes = append(in.wakes, line.wake)
	}
	someAreLost := starts && len(in.wakes) > 0
	waitsTooLong := (starts || line.role == result) && (!in.complete || in.ahead.owed > maxOverlaps)
	switch {
	case line.role == result && in.ahead.owed == 0 && earlier < len(in.wakes):
		return in.decide(in.wakes[earlier])
	case someAreLost, waitsTooLong, line.role == noResponse, in.held.isFull():
		return in.decide(in.looksLikeWake())
	}
	return nil
}

// end decides whatever still waits, at an exit or the end of the file.
func (in *inferrer) end() error {
	for !in.held.isEmpty() {
		if err := in.decide(in.looksLikeWake()); err != nil {
			return err
		}
	}
	return nil
}

func (in *inferrer) decide(wake bool) error {
	first := in.held.entries[0]
	in.held.entries = in.held.entries[1:]
	if err := in.pass(first, roleOf(first), !wake); err != nil {
		return err
	}
	return in.held.release(in.add)
}

// pass emits an entry, after the inputs that it implies.
func (in *inferrer) pass(e *entry, line lineFacts, unnamedInput bool) error {
	starts := in.startsAt(line.role)
	ids := slices.DeleteFunc(slices.Clone(line.inputs), func(id string) bool { return !in.known.Add(recent.KeyOf(id)) })
	if len(ids) > 0 && in.unconfirmedID && !starts && line.role != queued {
		ids = ids[1:] // it is the input that this cycle was given already
	}
	if unnamedInput {
		ids = append(ids, "")
	}
	for _, id := range ids {
		prompt := record.Record{Dir: record.In, At: e.At, Line: bytes.TrimSpace(dialect.EncodePrompt(id, ""))}
		if err := in.next(&entry{Record: prompt}); err != nil {
			return err
		}
	}
	in.hadInput = in.hadInput || len(ids) > 0
	if starts {
		in.caused, in.notified, in.unconfirmedID = false, false, unnamedInput
	}
	in.follow(e, line.role)
	return in.next(e)
}

func (p *process) follow(e *entry, r role) {
	p.cycles = p.after(r)
	switch r {
	case output:
		p.caused, p.unconfirmedID = false, false
	case result, noResponse:
		p.unconfirmedID = false
	case callResult:
		p.notified = false // the running cycle hears of it now
	case queued:
		p.namesInputs = true
	case started:
		p.caused = true
	case taskMessage:
		p.wakeIsLikely = true
	case notification:
		p.wakeIsLikely, p.notified = true, true
		// A CLI that does not mark a wake prints its cause just before it.
		p.caused = p.caused || p.unmarkedWakes && !p.running
	}
	switch b := e.message.Body.(type) {
	case *dialect.Session:
		p.marksWakes, p.unmarkedWakes = b.MarksWakes, b.UnmarkedWakes
	case *dialect.Result:
		p.wakeIsLikely = p.wakeIsLikely || p.marksWakes && (b.Failure != nil || b.Aborted)
	}
}
