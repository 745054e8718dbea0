package session

import (
	"maps"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
	"github.com/claudeturns/claudeturns/turns"
)

type tokens turns.Usage

func (t tokens) with(u tokens, combine func(a, b int64) int64) tokens {
	return tokens{combine(t.Input, u.Input), combine(t.Output, u.Output), combine(t.CacheRead, u.CacheRead), combine(t.CacheWrite, u.CacheWrite)}
}

func plus(a, b int64) int64   { return a + b }
func minus(a, b int64) int64  { return a - b }
func larger(a, b int64) int64 { return max(a, b) }

func (t tokens) request() tokens {
	return tokens{Input: t.Input, CacheRead: t.CacheRead, CacheWrite: t.CacheWrite}
}

// maxModels is the translator's bound.
const maxModels = 256

type byModel map[string]tokens

func (m byModel) combine(model string, used tokens, how func(a, b int64) int64) {
	if _, known := m[model]; known || len(m) < maxModels {
		m[model] = m[model].with(used, how)
	}
}

// responses counts each response of the API once. A response has a row for each block, and
// each repeats its usage so far.
type responses struct {
	known recent.Map[response]
	// separators counts the rows in the user's role.
	separators int
	// sum is without advice.
	sum, advice byModel
	latest      recent.Key // the id of the latest message
}

type response struct {
	request, stop recent.Key
	used          tokens
	advice        map[string]turns.Usage
	separators    int
}

func (l *responses) startAnew() {
	l.known.Clear()
	clear(l.sum)
	clear(l.advice)
	l.separators, l.latest = 0, 0
}

func (l *responses) separate() { l.separators++ }

func (l *responses) isLatest(messageID string) bool { return l.latest == recent.KeyOf(messageID) }

// isSame is for two rows with one message id, which a gateway can give to every response. A
// result between them proves nothing: a tool can return while its message is still streaming.
// But the next request would be longer.
func (earlier response) isSame(later response) bool {
	switch {
	case earlier.request != 0 && later.request != 0:
		return earlier.request == later.request
	case earlier.separators == later.separators:
		return true
	case earlier.used.request() != later.used.request() || later.used.request() == tokens{}:
		return false
	}
	return earlier.stop == 0 || later.stop == 0 || earlier.stop == later.stop && earlier.used == later.used
}

// note reports whether the row starts a response.
func (l *responses) note(agent string, r *Row, a *dialect.Assistant, stop string) (isNew bool) {
	key := recent.KeyOf(agent, strings.TrimPrefix(a.MessageID, "msg_cut_")) // the CLI's id for a block that a broken stream cut short
	l.latest = recent.KeyOf(a.MessageID)
	row := response{request: keyOfID(r.requestID), stop: keyOfID(stop), used: tokens(a.Usage), separators: l.separators}
	earlier, known := l.known.Get(key)
	if isNew = !known || a.MessageID == "" || !earlier.isSame(row); isNew {
		earlier = response{}
	}
	if row.used.Output < earlier.used.Output { // an earlier block, from another source
		return false
	}
	if row.advice = earlier.advice; a.Advice != nil {
		row.advice = a.Advice
	}
	for model, used := range a.Advice {
		l.advice.combine(model, tokens(used).with(tokens(earlier.advice[model]), minus), plus)
	}
	l.known.Put(key, row)
	if growth := row.used.with(earlier.used, minus); !a.Synthetic && growth != (tokens{}) {
		l.sum.combine(a.Model, growth, plus)
	}
	return isNew
}

// usage keeps the session's totals.
type usage struct {
	// root.sum is of the open cycle, and rootBefore of those before it.
	root       responses
	rootBefore byModel
	// copied has those of the main agent's that a fork has copied from its parent.
	copied responses
	// agents.sum can go down, as a later row corrects an earlier one. agentsShown never does.
	agents      responses
	agentsShown byModel
	agentRows   recent.Set // those that are counted
	unreported  bool
	// hasUnseenCalls says that the API was called in a way that has left no rows.
	hasUnseenCalls bool

	// cost and saved are from the latest cost-state, which a process writes if it ends in order.
	cost       string // JSON
	saved      byModel
	spentSince bool
}

func newUsage() usage {
	return usage{root: newResponses(), rootBefore: byModel{}, copied: newResponses(), agents: newResponses(), agentsShown: byModel{}}
}

func newResponses() responses {
	const keep = 5000 // the rows of one response are never far apart
	return responses{known: recent.Map[response]{Keep: keep}, sum: byModel{}, advice: byModel{}}
}

func (u *usage) noteUnseenCalls() { u.hasUnseenCalls = true }

func (u *usage) noteRoot(r *Row, a *dialect.Assistant, stop string) (isNew bool) {
	u.spentSince = u.spentSince || !a.Synthetic
	if r.forkedFrom != "" {
		u.copied.separators = u.root.separators
		u.copied.note("", r, a, stop)
	}
	return u.root.note("", r, a, stop)
}

func (u *usage) noteAgent(agent string, r *Row, a *dialect.Assistant) {
	u.unreported = true
	u.agentRows.Add(r.key)
	u.agents.note(agent, r, a, r.stopReason())
}

// report ends a cycle. It returns the main agent's tokens in it, if there were any, and the
// running totals of all agents.
func (u *usage) report() (ofCycle *tokens, totals byModel) {
	var sum tokens
	for model, used := range u.root.sum {
		u.rootBefore.combine(model, used, plus)
		sum, ofCycle = sum.with(used, plus), &sum
	}
	for model, used := range u.root.advice {
		u.rootBefore.combine(model, used, plus)
	}
	u.root.startAnew()
	u.copied.known.Clear()
	u.unreported = false
	return ofCycle, u.counted()
}

func (u *usage) counted() byModel {
	for model, used := range u.agents.sum {
		u.agentsShown.combine(model, used, larger)
	}
	all := byModel{}
	for _, part := range [...]byModel{u.rootBefore, u.agentsShown, u.agents.advice} {
		for model, used := range part {
			all.combine(model, used, plus)
		}
	}
	return all
}

func (u *usage) noteSavedTotals(r *Row) {
	if cost := r.get("totalCostUSD"); dollars(cost) > 0 {
		u.cost, u.saved, u.spentSince = cost.JSON(), u.savedIn(r), false
	}
}

// savedIn returns the tokens that a cost-state stands for. That of a fork which names its parent is without the history.
func (u *usage) savedIn(r *Row) byModel {
	saved := maps.Clone(u.copied.sum)
	for name, used := range r.get("modelUsage").Fields {
		model, _, _ := strings.Cut(name, "[") // rows name a model without the size of its window
		saved.combine(strings.Clone(model), tokens{
			used.Get("inputTokens").AsInt(), used.Get("outputTokens").AsInt(),
			used.Get("cacheReadInputTokens").AsInt(), used.Get("cacheCreationInputTokens").AsInt(),
		}, plus)
	}
	return saved
}

// savedHasMore reports that a cost-state has requests which the rows up to now lack.
func (u *usage) savedHasMore(r *Row) bool {
	return u.savedIn(r).requests() > u.counted().requests()+u.root.sum.requests()
}

func (m byModel) requests() (sum int64) {
	for _, used := range m {
		sum += turns.Usage(used.request()).Total()
	}
	return sum
}

func (u *usage) takeCost() string {
	cost := u.cost
	u.cost = ""
	return cost
}

// final returns the totals at the end of the file. Saved totals also have the calls that leave
// no rows, so they count where they are larger. Where the rows have more, a process has not
// saved its totals, and the cost is partial.
func (u *usage) final() (totals byModel, partial, changed bool) {
	all, sameModels := u.counted(), len(u.saved) > 0
	for model := range all {
		_, isSaved := u.saved[model]
		sameModels = sameModels && isSaved // a gateway can answer under another name
	}
	partial = u.saved != nil && u.spentSince || u.hasUnseenCalls && !sameModels
	changed = u.unreported
	for model, saved := range u.saved {
		if sameModels {
			most := all[model].with(saved, larger)
			partial, changed = partial || most != saved, changed || most != all[model]
			all[model] = most
		}
	}
	return all, partial, changed || partial
}
