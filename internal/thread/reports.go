package thread

import (
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file follows the reports of background work from their arrival until the CLI has saved them. Until a
// cycle takes one up it is only in the CLI's queue, which an exit loses.

type reports struct {
	list    []report
	wasBusy bool
}

type report struct {
	unsaved
	task string
	// offered says that the cycle which is beginning or running has it, unless that is put back or erased.
	offered bool
}

func (r *reports) add(task string, parts ...string) {
	parts = slices.DeleteFunc(append([]string{"The background task " + task + " has ended."}, parts...), func(part string) bool { return part == "" })
	r.list = append(r.list, report{unsaved: unsaved{Input: dialect.Input{Text: strings.Join(parts, "\n")}}, task: task})
}

func (r *reports) all() (all []unsaved) {
	for _, one := range r.list {
		all = append(all, one.unsaved)
	}
	return all
}

func (r *reports) observe(e turns.Event, now time.Time) {
	switch b := e.Body.(type) {
	case *turns.TaskCompleted:
		if b.Status != turns.StatusInterrupted && !b.Ambient {
			r.add(e.Task, b.Description, b.Summary, b.OutputFile)
		}
	case *turns.Notice:
		if b.Kind == turns.NoticeTaskEnded {
			r.add(b.TaskID, b.Text, b.OutputFile)
		}
	case *turns.ItemStarted:
		if e.Turn != "" { // the model answers, so it has heard
			r.list = slices.DeleteFunc(r.list, func(one report) bool { return one.offered || one.isTaken() })
		}
	case *turns.TurnCompleted:
		if len(b.Requeued) == 0 && !b.Local {
			r.takeOffered(now)
		}
	case *turns.DrainSuppressed:
		if b.Kind == turns.DrainTaskEnded {
			r.add(b.TaskID, b.Text)
		} else if b.Source == turns.SourceWake {
			r.takeOffered(now)
		}
	}
}

// takeOffered is for an event which shows that the cycle has got past its beginning.
func (r *reports) takeOffered(now time.Time) {
	for i, one := range r.list {
		if one.offered && !one.isTaken() {
			r.list[i].takenAt = now
		}
	}
}

// hookCalled takes the text of a prompt hook's call, which names the task of each report in it. A call
// in mid-cycle adds to what that has.
func (r *reports) hookCalled(text string, isBusy bool) {
	for i, one := range r.list {
		r.list[i].offered = isBusy && one.offered || strings.Contains(text, one.task)
	}
}

// guessOffers stands in for that call in a CLI with no such hook: a wake takes every report, and so does a tool result.
func (r *reports) guessOffers(entries []Entry, isBusy, hasInputs bool) {
	begins := isBusy && !r.wasBusy
	toolReturned := slices.ContainsFunc(entries, func(entry Entry) bool { return slices.ContainsFunc(entry.Events, isToolResult) })
	r.wasBusy = isBusy
	if begins || toolReturned {
		for i := range r.list {
			r.list[i].offered = toolReturned || !hasInputs
		}
	}
}

func isToolResult(e turns.Event) bool {
	done, ok := e.Body.(*turns.ItemCompleted)
	return ok && e.Turn != "" && done.Item.Tool != nil
}

func (r *reports) forgetIf(isSaved func(task string) bool) {
	r.list = slices.DeleteFunc(r.list, func(one report) bool { return isSaved(one.task) })
}

// expire also forgets, once the thread is quiet, what no cycle was seen to take. No wake will come for that.
func (r *reports) expire(isQuiet bool, now time.Time) {
	r.list = slices.DeleteFunc(r.list, func(one report) bool { return one.isSavedBy(now) || isQuiet && !one.isTaken() })
}

// erased returns what an erased wake has lost. Its text is unknown if no hook was called for it, and
// then it may have had any report that no cycle has taken.
func (r *reports) erased(text string) (gone []lost) {
	r.list = slices.DeleteFunc(r.list, func(one report) bool {
		isErased := !one.isTaken() && (one.offered || text == "")
		if isErased {
			gone = append(gone, lost{Input: one.Input})
		}
		return isErased
	})
	if text != "" {
		return []lost{{Input: dialect.Input{Text: text}}}
	}
	return gone
}
