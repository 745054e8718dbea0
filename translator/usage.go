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

// usage keeps the thread's totals. The CLI's own running totals restart now and
// then, so the thread's grow by the difference from the CLI's last ones.
type usage struct {
	cost   *turns.Money
	models map[string]turns.Usage

	lastCost   turns.Money
	lastModels map[string]turns.Usage
	// mayRestart is set from an exit or a reset until the next totals. Whether the
	// CLI's totals go on from there depends on its version.
	mayRestart bool

	contextModel               string
	contextUsed, contextWindow int64
}

func (u *usage) event() *turns.UsageUpdated {
	return &turns.UsageUpdated{
		TotalCost: copyOf(u.cost), Models: maps.Clone(u.models), ContextUsed: u.contextUsed, ContextWindow: u.contextWindow,
	}
}

func (u *usage) contextCleared() { u.mayRestart, u.contextUsed = true, 0 }

func (u *usage) processEnded() { u.mayRestart = true }

func (u *usage) add(totals dialect.Totals) *turns.Money {
	hasCost, hasTokens := totals.Cost != nil && *totals.Cost > 0, tokens(totals.Models) > 0
	restarted := u.restarted(totals, hasCost)
	u.mayRestart = u.mayRestart && !hasCost && !hasTokens // a zero total says nothing
	if hasTokens {
		u.addTokens(totals.Models, restarted)
	}
	if totals.Cost == nil {
		return nil
	}
	var share turns.Money
	if hasCost {
		if share = *totals.Cost; !restarted {
			share -= u.lastCost
		}
		u.lastCost = *totals.Cost
	}
	total := plus(*cmp.Or(u.cost, new(turns.Money)), share)
	u.cost = &total
	return &share
}

func (u *usage) restarted(totals dialect.Totals, hasCost bool) bool {
	grown := tokens(totals.Models) - tokens(u.lastModels)
	switch {
	case hasCost && *totals.Cost < u.lastCost, !hasCost && grown < 0:
		return true
	case u.mayRestart && totals.Usage != nil:
		return grown < totals.Usage.Total()
	}
	return false
}

func (u *usage) addTokens(models map[string]turns.Usage, restarted bool) {
	if u.models == nil {
		u.models = map[string]turns.Usage{}
	}
	if restarted || u.lastModels == nil {
		u.lastModels = map[string]turns.Usage{}
	}
	for _, name := range slices.Sorted(maps.Keys(models)) {
		sum, known := u.models[name]
		if !known && len(u.models) >= maxNames {
			continue
		}
		now, last := models[name], u.lastModels[name]
		u.models[name] = turns.Usage{
			Input: plus(sum.Input, now.Input-last.Input), Output: plus(sum.Output, now.Output-last.Output),
			CacheRead: plus(sum.CacheRead, now.CacheRead-last.CacheRead), CacheWrite: plus(sum.CacheWrite, now.CacheWrite-last.CacheWrite),
		}
		u.lastModels[name] = now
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

func (u *usage) noteContext(model string, used turns.Usage) {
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
