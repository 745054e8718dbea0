package usage

import (
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/internal/output"
	"github.com/claudeturns/claudeturns/turns"
)

// This file counts what a CLI says it has spent when it is asked between two results. The next result
// includes that, so it adds only the rest.

type live struct {
	// Seen is the process's latest running totals, and Ahead the part of the thread's that no result has had yet.
	Seen  amount `json:"seen"`
	Ahead amount `json:"ahead"`
}

type amount struct {
	Cost   turns.Money            `json:"cost,omitempty"`
	Models map[string]turns.Usage `json:"models,omitempty"`
}

func amountOf(totals dialect.Totals) amount {
	a := amount{Models: totals.Models}
	if totals.Cost != nil {
		a.Cost = *totals.Cost
	}
	return a
}

// combine applies one operation to each pair of figures.
func (a amount) combine(b amount, with func(a, b int64) int64) amount {
	result := amount{Cost: turns.Money(with(int64(a.Cost), int64(b.Cost))), Models: map[string]turns.Usage{}}
	for _, name := range append(firstNames(a.Models), firstNames(b.Models)...) {
		x, y := a.Models[name], b.Models[name]
		used := turns.Usage{
			Input: with(x.Input, y.Input), Output: with(x.Output, y.Output),
			CacheRead: with(x.CacheRead, y.CacheRead), CacheWrite: with(x.CacheWrite, y.CacheWrite),
		}
		if used != (turns.Usage{}) && len(result.Models) < maxNames {
			result.Models[name] = used
		}
	}
	return result
}

func (a amount) plus(b amount) amount { return a.combine(b, plus[int64]) }

// beyond is a less b, and never below zero.
func (a amount) beyond(b amount) amount {
	return a.combine(b, func(a, b int64) int64 { return max(a, 0) - min(max(a, 0), max(b, 0)) })
}

// AddLive takes in running totals that the host has asked for. A process's first only say where it counts
// from, since they may include the past of a session that it has resumed.
func (m *Meter) AddLive(out output.Writer, totals dialect.Totals) {
	l := m.now.Live
	if l == nil {
		m.now.Live = &live{Seen: amount{}.plus(amountOf(totals))}
		if !m.now.Unreported && (m.now.Baseline == afterExit || m.now.Cost == nil) { // so there is no need to guess where it counts from
			m.now.LastCost, m.now.LastModels, m.now.Baseline = m.now.Live.Seen.Cost, m.now.Live.Seen.Models, continues
		}
		return
	}
	growth := amountOf(totals).beyond(l.Seen)
	if growth.Cost == 0 && len(growth.Models) == 0 {
		return
	}
	l.Seen, l.Ahead = l.Seen.plus(growth), l.Ahead.plus(growth)
	m.addTokens(growth.Models)
	m.addCost(growth.Cost)
	out.Emit(m.event())
}

// settle returns the part of a result's growth that has not been counted yet.
func (l *live) settle(totals dialect.Totals, growth amount) (uncounted amount) {
	if l == nil {
		return growth
	}
	uncounted, l.Ahead = growth.beyond(l.Ahead), l.Ahead.beyond(growth)
	l.Seen = l.Seen.plus(amountOf(totals).beyond(l.Seen))
	return uncounted
}

// CostAhead returns what has been counted since the last result, or nil.
func (m *Meter) CostAhead() *turns.Money {
	if m.now.Live == nil || m.now.Live.Ahead.Cost == 0 {
		return nil
	}
	return output.Copy(&m.now.Live.Ahead.Cost)
}

// Cost returns the thread's so far.
func (m *Meter) Cost() turns.Money {
	if m.now.Cost == nil {
		return 0
	}
	return *m.now.Cost
}
