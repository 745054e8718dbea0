package translator

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// maxNames bounds the models and limit windows that are remembered by name.
const maxNames = 256

// usage keeps the thread's totals. They grow by what a result says was spent since the
// last one. An older CLI gives only its own running totals, which restart now and then,
// so there they grow by the difference from the last of those.
type usage struct {
	cost      *turns.Money
	models    map[string]turns.Usage
	drainCost turns.Money
	partial   bool
	// unreported says that a model has been called since the last totals.
	unreported bool

	lastCost   turns.Money
	lastModels map[string]turns.Usage
	baseline   baseline

	contextModel               string
	contextUsed, contextWindow int64
}

// baseline says whether the CLI's next running totals go on from the last ones.
type baseline string

const (
	continues  baseline = ""
	afterExit  baseline = "after_exit"
	afterReset baseline = "after_reset"
)

func (u *usage) event() *turns.UsageUpdated {
	return &turns.UsageUpdated{
		TotalCost: copyOf(u.cost), Models: maps.Clone(u.models), ContextUsed: u.contextUsed, ContextWindow: u.contextWindow,
		DrainCost: u.drainCost, Partial: u.partial,
	}
}

func (u *usage) doubtBaseline(why baseline) { u.baseline = why }

// loseUnreported is for the end of a process. It reports whether that has made
// totals partial which were shown as whole.
func (u *usage) loseUnreported(agentWasRunning bool) bool {
	newlyPartial := (u.unreported || agentWasRunning) && !u.partial
	u.partial, u.unreported = u.partial || newlyPartial, false
	return newlyPartial && (u.cost != nil || len(u.models) > 0)
}

// add takes in totals, and returns what the cost grew by, if one is given.
func (u *usage) add(totals dialect.Totals, restartsOnResume bool) *turns.Money {
	growth := totals.Growth
	if growth == nil {
		estimate, certain := u.estimateGrowth(totals, restartsOnResume)
		growth, u.partial = &estimate, u.partial || !certain
	}
	// Tokens with no cost are a session file's, and a CLI that counts anew will not give their cost.
	unpriced := u.cost == nil && tokens(u.models) > 0 && hasCost(totals) && restartsOnResume && u.baseline == afterExit
	u.partial = u.partial || totals.Partial || unpriced
	u.rememberBaseline(totals)
	u.addTokens(growth.Models)
	if totals.Cost == nil && totals.Growth == nil {
		return nil
	}
	total, share := plus(*cmp.Or(u.cost, new(turns.Money)), growth.Cost), growth.Cost
	u.cost = &total
	return &share
}

// checkForInheritedTotals is for a process that has run no subagent. If a thread's first
// totals then hold more than their own cycle's, they include a session that was resumed.
func (u *usage) checkForInheritedTotals(totals dialect.Totals) {
	if u.cost != nil || totals.Growth != nil || totals.Usage == nil || !hasCost(totals) {
		return
	}
	for _, used := range totals.Models {
		u.partial = u.partial || used.Total() > totals.Usage.Total()
	}
}

func hasCost(totals dialect.Totals) bool { return totals.Cost != nil && *totals.Cost > 0 }

// isZero is for totals that say nothing, as those of a process that failed to start.
func isZero(totals dialect.Totals) bool { return !hasCost(totals) && tokens(totals.Models) == 0 }

// zeroedByReset is the one case in which zero totals do say something.
func (u *usage) zeroedByReset(totals dialect.Totals) bool {
	return isZero(totals) && totals.Cost != nil && u.baseline == afterReset
}

// estimateGrowth takes the difference of running totals. It changes nothing.
func (u *usage) estimateGrowth(totals dialect.Totals, restartsOnResume bool) (growth dialect.Growth, certain bool) {
	if isZero(totals) {
		return growth, !u.zeroedByReset(totals) || !u.unreported
	}
	lastCost, lastModels := u.lastCost, u.lastModels
	restarted, certain := u.restarted(totals, restartsOnResume)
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
func (u *usage) restarted(totals dialect.Totals, restartsOnResume bool) (restarted, certain bool) {
	now, last := tokens(totals.Models), tokens(u.lastModels)
	fell := hasCost(totals) && *totals.Cost < u.lastCost || !hasCost(totals) && now < last
	switch {
	case u.baseline == afterExit && restartsOnResume && hasCost(totals) && totals.Usage != nil:
		return true, true
	case !fell && (u.baseline == continues || u.lastCost == 0 && last == 0):
		return false, true
	case totals.Usage == nil:
		return fell, false
	case fell || now-last < totals.Usage.Total():
		return true, now == totals.Usage.Total()
	}
	return false, now-last == totals.Usage.Total()
}

func (u *usage) rememberBaseline(totals dialect.Totals) {
	switch {
	case u.zeroedByReset(totals):
		u.lastCost, u.lastModels = 0, nil
	case isZero(totals):
		u.unreported = u.unreported && totals.Growth == nil
		return
	}
	if hasCost(totals) {
		u.lastCost = *totals.Cost
	}
	if tokens(totals.Models) > 0 {
		u.lastModels = map[string]turns.Usage{}
		for _, name := range firstNames(totals.Models) {
			u.lastModels[name] = totals.Models[name]
		}
	}
	u.baseline, u.unreported = continues, false
}

func firstNames(models map[string]turns.Usage) []string {
	names := slices.Sorted(maps.Keys(models))
	return names[:min(len(names), maxNames)]
}

func (u *usage) addTokens(growth map[string]turns.Usage) {
	if tokens(growth) == 0 {
		return
	}
	if u.models == nil {
		u.models = map[string]turns.Usage{}
	}
	for _, name := range firstNames(growth) {
		sum, known := u.models[name]
		if more := growth[name]; known || len(u.models) < maxNames {
			u.models[name] = turns.Usage{
				Input: plus(sum.Input, more.Input), Output: plus(sum.Output, more.Output),
				CacheRead: plus(sum.CacheRead, more.CacheRead), CacheWrite: plus(sum.CacheWrite, more.CacheWrite),
			}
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

// noteMessage is for a root message of a model.
func (u *usage) noteMessage(model string, used turns.Usage) {
	u.unreported = true
	if model != "" && model != u.contextModel {
		u.contextModel, u.contextWindow = model, 0
	}
	u.contextUsed = cmp.Or(used.Total(), u.contextUsed)
}

// noteWindow prefers the session's name for the model, which can carry the size
// of the window where a message's does not: "claude-opus-5[1m]".
func (u *usage) noteWindow(windows map[string]int64, sessionModel string) {
	var ofSession int64
	if u.contextModel == "" || strings.HasPrefix(sessionModel, u.contextModel+"[") {
		ofSession = windows[sessionModel]
	}
	u.contextWindow = cmp.Or(ofSession, windows[u.contextModel], u.contextWindow)
}
