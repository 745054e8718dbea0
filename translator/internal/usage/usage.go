// Package usage decides what a thread has spent and how full its context is ([Meter]), and what
// the CLI's reports on usage limits say of a later failure ([Limits]).
package usage

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/translator/internal/table"
	"github.com/claudeturns/claudeturns/turns"
)

// maxNames bounds the models and limit windows that are remembered by name.
const maxNames = 256

// Meter keeps the thread's totals. They grow by what a result says was spent since the
// last one. An older CLI gives only its own running totals, which restart now and then,
// so there they grow by the difference from the last of those.
type Meter struct {
	now Reading
}

// Reading is all that a [Meter] knows, and its part of a snapshot.
type Reading struct {
	Cost   *turns.Money           `json:"cost,omitempty"`
	Models map[string]turns.Usage `json:"models,omitempty"`
	// LastCost and LastModels are the CLI's own latest running totals.
	LastCost   turns.Money            `json:"last_cost,omitempty"`
	LastModels map[string]turns.Usage `json:"last_models,omitempty"`
	Baseline   baseline               `json:"baseline,omitempty"`
	DrainCost  turns.Money            `json:"drain_cost,omitempty"`
	Partial    bool                   `json:"partial,omitempty"`
	// Unreported says that a model has been called since the last totals.
	Unreported    bool   `json:"unreported,omitempty"`
	ContextModel  string `json:"context_model,omitempty"`
	ContextUsed   int64  `json:"context_used,omitempty"`
	ContextWindow int64  `json:"context_window,omitempty"`
	// Advice is at least the tokens that advisors have used before the first totals.
	Advice int64 `json:"advice,omitempty"`
	// Live is nil until the process has been asked for its totals.
	Live *live `json:"live,omitempty"`
}

// baseline says whether the CLI's next running totals go on from the last ones.
type baseline string

const (
	continues  baseline = ""
	afterExit  baseline = "after_exit"
	afterReset baseline = "after_reset"
)

// Spending says what money went on.
type Spending int

// The kinds of spending.
const (
	OnShownWork Spending = iota
	OnDrain
	// OnEarlierSession is for totals that include a resumed session's, so that no cycle's share is known.
	OnEarlierSession
)

func (m *Meter) event() *turns.UsageUpdated {
	return &turns.UsageUpdated{
		TotalCost: output.Copy(m.now.Cost), Models: maps.Clone(m.now.Models), ContextUsed: m.now.ContextUsed, ContextWindow: m.now.ContextWindow,
		DrainCost: m.now.DrainCost, Partial: m.now.Partial,
	}
}

// NoteReset is for a conversation that starts anew, after which the CLI may count from zero.
func (m *Meter) NoteReset() { m.now.Baseline, m.now.Live = afterReset, nil }

// NoteExit gives up the spend that no result has counted. It gives an event if that has made
// totals partial which were shown as whole.
func (m *Meter) NoteExit(out output.Writer, agentWasRunning bool) {
	newlyPartial := (m.now.Unreported || agentWasRunning) && !m.now.Partial
	m.now.Partial, m.now.Unreported, m.now.Baseline = m.now.Partial || newlyPartial, false, afterExit
	m.now.Live = nil
	if newlyPartial && (m.now.Cost != nil || len(m.now.Models) > 0) {
		out.Emit(m.event())
	}
}

// Add takes in totals and reports the thread's. It returns the cycle's share of the cost, if that is known.
func (m *Meter) Add(out output.Writer, totals dialect.Totals, on Spending, restartsOnResume bool) (share *turns.Money) {
	growth := totals.Growth
	if growth == nil {
		estimate, certain := m.estimateGrowth(totals, restartsOnResume)
		growth, m.now.Partial = &estimate, m.now.Partial || !certain
	}
	// Tokens with no cost are a session file's, and a CLI that counts anew will not give their cost.
	unpriced := m.now.Cost == nil && tokens(m.now.Models) > 0 && hasCost(totals) && restartsOnResume && m.now.Baseline == afterExit
	m.now.Partial = m.now.Partial || totals.Partial || unpriced || on == OnEarlierSession
	m.rememberBaseline(totals)
	uncounted := m.now.Live.settle(totals, amount(*growth))
	m.addTokens(uncounted.Models)
	if totals.Cost != nil || totals.Growth != nil {
		m.addCost(uncounted.Cost)
		if on != OnEarlierSession {
			share = output.Copy(&growth.Cost)
		}
		if on == OnDrain {
			m.now.DrainCost = plus(m.now.DrainCost, growth.Cost)
		}
	}
	out.Emit(m.event())
	return share
}

// InheritsTotals is for a process that has run no subagent. If a thread's first
// totals then hold more than their own cycle's, they include a session that was resumed.
func (m *Meter) InheritsTotals(totals dialect.Totals) bool {
	isStartKnown := m.now.Live != nil && m.now.Live.Seen.Cost == m.now.LastCost
	if m.now.Cost != nil || isStartKnown || totals.Growth != nil || totals.Usage == nil || !hasCost(totals) {
		return false
	}
	own := plus(totals.Usage.Total(), m.now.Advice)
	if totals.UsageIsShort {
		if m.now.ContextUsed == 0 {
			return false
		}
		own += 2 * m.now.ContextUsed // the last request, and room for its output, which no message has whole
	}
	for model, used := range totals.Models {
		isMain := len(totals.Models) == 1 || m.now.ContextModel != "" && strings.HasPrefix(model, m.now.ContextModel)
		isHelper := strings.Contains(model, "haiku") // the CLI reads pages with that
		if used.Total() > own && (isMain || !isHelper) {
			return true
		}
	}
	return false
}

// NoteLostTotals is for a result that cannot be read.
func (m *Meter) NoteLostTotals() { m.now.Partial = true }

func hasCost(totals dialect.Totals) bool { return totals.Cost != nil && *totals.Cost > 0 }

// isZero is for totals that say nothing, as those of a process that failed to start.
func isZero(totals dialect.Totals) bool { return !hasCost(totals) && tokens(totals.Models) == 0 }

// zeroedByReset is the one case in which zero totals do say something.
func (m *Meter) zeroedByReset(totals dialect.Totals) bool {
	return isZero(totals) && totals.Cost != nil && m.now.Baseline == afterReset
}

// estimateGrowth takes the difference of running totals. It changes nothing.
func (m *Meter) estimateGrowth(totals dialect.Totals, restartsOnResume bool) (growth dialect.Growth, certain bool) {
	if isZero(totals) {
		return growth, !m.zeroedByReset(totals) || !m.now.Unreported
	}
	lastCost, lastModels := m.now.LastCost, m.now.LastModels
	restarted, certain := m.restarted(totals, restartsOnResume)
	if restarted {
		lastCost, lastModels = 0, nil
	}
	if hasCost(totals) {
		growth.Cost = *totals.Cost - lastCost
	}
	growth.Models = map[string]turns.Usage{}
	for name, now := range totals.Models {
		last := lastModels[name]
		growth.Models[name] = turns.Usage{
			Input: now.Input - last.Input, Output: now.Output - last.Output,
			CacheRead: now.CacheRead - last.CacheRead, CacheWrite: now.CacheWrite - last.CacheWrite,
		}
	}
	return growth, certain
}

// restarted judges whether running totals count from zero again. That is certain if
// the version says so, or if the result's own tokens are all that they grew by.
func (m *Meter) restarted(totals dialect.Totals, restartsOnResume bool) (restarted, certain bool) {
	now, last := tokens(totals.Models), tokens(m.now.LastModels)
	fell := hasCost(totals) && *totals.Cost < m.now.LastCost || !hasCost(totals) && now < last
	switch {
	case m.now.Baseline == afterExit && restartsOnResume && hasCost(totals) && totals.Usage != nil:
		return true, true
	case !fell && (m.now.Baseline == continues || m.now.LastCost == 0 && last == 0):
		return false, true
	case totals.Usage == nil:
		return fell, false
	case fell || now-last < totals.Usage.Total():
		return true, now == totals.Usage.Total()
	}
	return false, now-last == totals.Usage.Total()
}

func (m *Meter) rememberBaseline(totals dialect.Totals) {
	switch {
	case m.zeroedByReset(totals):
		m.now.LastCost, m.now.LastModels = 0, nil
	case isZero(totals):
		m.now.Unreported = m.now.Unreported && totals.Growth == nil
		return
	}
	if hasCost(totals) {
		m.now.LastCost = *totals.Cost
	}
	if tokens(totals.Models) > 0 {
		m.now.LastModels = map[string]turns.Usage{}
		for _, name := range firstNames(totals.Models) {
			m.now.LastModels[name] = totals.Models[name]
		}
	}
	m.now.Baseline, m.now.Unreported = continues, false
}

func firstNames(models map[string]turns.Usage) []string {
	names := slices.Sorted(maps.Keys(models))
	return names[:min(len(names), maxNames)]
}

func (m *Meter) addCost(growth turns.Money) {
	total := plus(*cmp.Or(m.now.Cost, new(turns.Money)), growth)
	m.now.Cost = &total
}

func (m *Meter) addTokens(growth map[string]turns.Usage) {
	if tokens(growth) == 0 {
		return
	}
	for _, name := range firstNames(growth) {
		sum, known := m.now.Models[name]
		if more := growth[name]; known || len(m.now.Models) < maxNames {
			table.Put(&m.now.Models, name, turns.Usage{
				Input: plus(sum.Input, more.Input), Output: plus(sum.Output, more.Output),
				CacheRead: plus(sum.CacheRead, more.CacheRead), CacheWrite: plus(sum.CacheWrite, more.CacheWrite),
			})
		}
	}
}

// plus never goes down, and stops short of overflow.
func plus[N ~int64](total, growth N) N {
	return total + max(0, min(growth, math.MaxInt64-total))
}

func tokens(models map[string]turns.Usage) (sum int64) {
	for _, used := range models {
		sum = plus(sum, used.Total())
	}
	return sum
}

// NoteModelCall says that money is being spent which no result has counted yet.
func (m *Meter) NoteModelCall() { m.now.Unreported = true }

// SetContextUsed is for a context that was compacted or cleared.
func (m *Meter) SetContextUsed(tokens int64) { m.now.ContextUsed = tokens }

// NoteMessage is for a message that a model gave the main agent.
func (m *Meter) NoteMessage(a *dialect.Assistant) {
	if m.now.Unreported = true; m.now.Cost == nil {
		m.now.Advice = plus(m.now.Advice, tokens(a.Advice))
	}
	if a.Model != "" && a.Model != m.now.ContextModel {
		m.now.ContextModel, m.now.ContextWindow = a.Model, 0
	}
	m.now.ContextUsed = cmp.Or(a.Context, m.now.ContextUsed)
}

// NoteWindow prefers the session's name for the model, which can carry the size
// of the window where a message's does not: "claude-opus-5[1m]".
func (m *Meter) NoteWindow(windows map[string]int64, sessionModel string) {
	var ofSession int64
	if m.now.ContextModel == "" || strings.HasPrefix(sessionModel, m.now.ContextModel+"[") {
		ofSession = windows[sessionModel]
	}
	m.now.ContextWindow = cmp.Or(ofSession, windows[m.now.ContextModel], m.now.ContextWindow)
}

// Snapshot shares memory with the meter.
func (m *Meter) Snapshot() Reading { return m.now }

// Restore is the inverse of [Meter.Snapshot].
func (m *Meter) Restore(r Reading) error {
	if r.Cost != nil && *r.Cost < 0 || r.LastCost < 0 || r.DrainCost < 0 || r.Live != nil && min(r.Live.Seen.Cost, r.Live.Ahead.Cost) < 0 {
		return errors.New("a cost is negative")
	}
	m.now = r
	return nil
}

// Recover takes the CLI's last totals to be those of a stored event, which they are
// unless they have restarted. Events do not hold the CLI's own.
func (m *Meter) Recover(b *turns.UsageUpdated) {
	m.now = Reading{
		Cost: output.Copy(b.TotalCost), Models: maps.Clone(b.Models), LastModels: maps.Clone(b.Models),
		ContextUsed: b.ContextUsed, ContextWindow: b.ContextWindow, DrainCost: b.DrainCost, Partial: b.Partial,
	}
	if b.TotalCost != nil {
		m.now.LastCost = *b.TotalCost
	}
}
