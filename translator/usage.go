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
	Cost   *turns.Money           `json:"cost,omitempty"`
	Models map[string]turns.Usage `json:"models,omitempty"`

	LastCost   turns.Money            `json:"last_cost,omitempty"`
	LastModels map[string]turns.Usage `json:"last_models,omitempty"`
	// MayRestart is set from an exit or a reset until the next totals. Whether the
	// CLI's totals go on from there depends on its version.
	MayRestart bool `json:"may_restart,omitempty"`

	ContextModel  string `json:"context_model,omitempty"`
	ContextUsed   int64  `json:"context_used,omitempty"`
	ContextWindow int64  `json:"context_window,omitempty"`
}

// spend takes in totals, and returns what the cost grew by, if one is given.
func (t *Translator) spend(totals dialect.Totals) *turns.Money {
	u := &t.s.Usage
	share := u.add(totals)
	u.noteWindow(totals.Windows, t.s.Session.Model)
	t.emit(&turns.UsageUpdated{
		TotalCost: copyOf(u.Cost), Models: maps.Clone(u.Models), ContextUsed: u.ContextUsed, ContextWindow: u.ContextWindow,
	})
	return share
}

func (u *usage) add(totals dialect.Totals) *turns.Money {
	hasCost, hasTokens := totals.Cost != nil && *totals.Cost > 0, tokens(totals.Models) > 0
	restarted := u.restarted(totals, hasCost)
	u.MayRestart = u.MayRestart && !hasCost && !hasTokens // a zero total says nothing
	if hasTokens {
		u.addTokens(totals.Models, restarted)
	}
	if totals.Cost == nil {
		return nil
	}
	var share turns.Money
	if hasCost {
		if share = *totals.Cost; !restarted {
			share -= u.LastCost
		}
		u.LastCost = *totals.Cost
	}
	total := plus(*cmp.Or(u.Cost, new(turns.Money)), share)
	u.Cost = &total
	return &share
}

func (u *usage) restarted(totals dialect.Totals, hasCost bool) bool {
	grown := tokens(totals.Models) - tokens(u.LastModels)
	switch {
	case hasCost && *totals.Cost < u.LastCost, !hasCost && grown < 0:
		return true
	case u.MayRestart && totals.Usage != nil:
		return grown < totals.Usage.Total()
	}
	return false
}

func (u *usage) addTokens(models map[string]turns.Usage, restarted bool) {
	if u.Models == nil {
		u.Models = map[string]turns.Usage{}
	}
	if restarted || u.LastModels == nil {
		u.LastModels = map[string]turns.Usage{}
	}
	for _, name := range slices.Sorted(maps.Keys(models)) {
		sum, known := u.Models[name]
		if !known && len(u.Models) >= maxNames {
			continue
		}
		now, last := models[name], u.LastModels[name]
		u.Models[name] = turns.Usage{
			Input: plus(sum.Input, now.Input-last.Input), Output: plus(sum.Output, now.Output-last.Output),
			CacheRead: plus(sum.CacheRead, now.CacheRead-last.CacheRead), CacheWrite: plus(sum.CacheWrite, now.CacheWrite-last.CacheWrite),
		}
		u.LastModels[name] = now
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
	if model != "" && model != u.ContextModel {
		u.ContextModel, u.ContextWindow = model, 0
	}
	u.ContextUsed = cmp.Or(used.Total(), u.ContextUsed)
}

// noteWindow prefers the session's name for the model, which can carry the size
// of the window where a message's does not: "claude-opus-5[1m]".
func (u *usage) noteWindow(windows map[string]int64, sessionModel string) {
	var ofSession int64
	if u.ContextModel == "" || strings.HasPrefix(sessionModel, u.ContextModel+"[") {
		ofSession = windows[sessionModel]
	}
	u.ContextWindow = cmp.Or(ofSession, windows[u.ContextModel], u.ContextWindow)
}
