package dialect

import (
	"cmp"
	"math"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

func decodeResult(o object) *Result {
	calls, counted := o.number("num_turns")
	r := &Result{
		Totals:           decodeTotals(o),
		Aborted:          strings.HasPrefix(o.peek("terminal_reason"), "aborted_"),
		InModelCall:      o.peek("terminal_reason") == "aborted_streaming",
		Wake:             isWake(o),
		Unstarted:        counted && calls == 0,
		Blocked:          o.object("prompt_ending").peek("kind") == "blocked_by_hook",
		StructuredOutput: o.get("structured_output").raw(),
		HookStop:         hookStop(o),
		Discarded:        o.object("prompt_ending").peek("kind") == "no_verdict",
	}
	bySubtype := strings.HasPrefix(o.peek("subtype"), "error")
	if bySubtype || o.is("is_error") || r.Discarded || endsInFailure(o.peek("terminal_reason")) {
		r.Failure = resultFailure(o)
		r.FlagOnly = !bySubtype && !r.Discarded && !isCap(r.Failure.Category)
		r.UsageIsShort = r.Failure.Category == turns.CategoryBudget
	} else {
		r.Text = o.str("result")
	}
	r.Erased = r.Unstarted && r.Aborted && bySubtype
	if r.Unstarted && hookWasReplaced(r.Text) {
		r.Erased, r.Aborted, r.Blocked, r.Text = true, true, false, ""
	}
	for element := range o.get("permission_denials").elements {
		denial := element.object()
		r.Denied = append(r.Denied, turns.Tool{Name: denial.str("tool_name"), CallID: denial.str("tool_use_id")})
	}
	return r
}

// hookWasReplaced finds the CLI's word that a call of [Setup.AroundAbort] has ended the call of a prompt hook.
// It goes by the start, since the word on a prompt that a hook has blocked ends with that prompt.
func hookWasReplaced(text string) bool {
	return strings.HasPrefix(text, "UserPromptSubmit operation blocked by hook:\nThe SDK host reconnected before its prompt hook answered")
}

func isWake(o object) bool {
	origin := o.object("origin").peek("kind")
	return origin != "" && origin != "human"
}

// endsInFailure is for a terminal reason. A model may end a conversation in peace.
func endsInFailure(reason string) bool {
	return reason != "conversation_ended" && categoryOfCodes([]string{reason}, stated) != ""
}

func hookStop(o object) string {
	switch o.peek("terminal_reason") {
	case "hook_stopped", "stop_hook_prevented":
		return "A hook stopped the turn."
	case "tool_deferred":
		return "A hook deferred the call of " + cmp.Or(o.object("deferred_tool_use").peek("name"), "a tool") + "."
	}
	return ""
}

func decodeTotals(o object) Totals {
	t := Totals{Cost: cmp.Or(money(o, "total_cost_usd"), money(o, "total_cost")), Partial: o.is(partialKey)}
	if v := o.get("usage"); v.IsObject() {
		usage := tokensIn(v.object())
		t.Usage = &usage
	}
	for key, model := range o.object("modelUsage").fields {
		if t.Models == nil {
			t.Models, t.Windows = map[string]turns.Usage{}, map[string]int64{}
		}
		name, used := strings.Clone(key), model.object()
		t.Models[name], t.Windows[name] = modelTokens(used), used.count("contextWindow")
	}
	if since := o.get("model_usage_since_last_result"); since.IsObject() {
		t.Growth = decodeGrowth(since.object())
	}
	return t
}

// decodeGrowth is nil unless every model has its cost.
func decodeGrowth(models object) *Growth {
	g := &Growth{Models: map[string]turns.Usage{}}
	for key, model := range models.fields {
		used := model.object()
		cost := money(used, "costUSD")
		if cost == nil || *cost > math.MaxInt64-g.Cost {
			return nil
		}
		g.Cost += *cost
		g.Models[strings.Clone(key)] = modelTokens(used)
	}
	return g
}

func modelTokens(used object) turns.Usage {
	return turns.Usage{
		Input: used.count("inputTokens"), Output: used.count("outputTokens"),
		CacheRead: used.count("cacheReadInputTokens"), CacheWrite: used.count("cacheCreationInputTokens"),
	}
}

func money(o object, key string) *turns.Money {
	const maxDollars = 1e9 // a Money holds nine times as much
	dollars, ok := o.number(key)
	if !ok || dollars > maxDollars {
		return nil
	}
	amount := turns.Money(math.Round(dollars * float64(turns.Dollar)))
	return &amount
}

func decodeLimits(info object) *Limits {
	l := &Limits{ResetsAt: epoch(info.count("resetsAt"))}
	l.Status, l.Windows = turns.LimitStatus(info.str("status")), map[string]turns.Window{}
	for key, window := range info.object("unifiedWindows").fields {
		l.Windows[strings.Clone(key)] = decodeWindow(window.object())
	}
	if key := info.str("rateLimitType"); key != "" {
		window, listed := decodeWindow(info), l.Windows[key]
		window.Utilization, window.ResetsAt = cmp.Or(window.Utilization, listed.Utilization), cmp.Or(window.ResetsAt, listed.ResetsAt)
		l.Windows[key] = window
	}
	overage := turns.Overage{
		Status: turns.LimitStatus(info.str("overageStatus")), InUse: info.is("isUsingOverage") || info.is("overageInUse"),
		ResetsAt: epoch(info.count("overageResetsAt")), Reason: info.str("overageDisabledReason"),
	}
	if overage != (turns.Overage{}) {
		l.Overage = &overage
	}
	paid := info.is("isUsingOverage") || overage.Status == turns.LimitAllowed || overage.Status == turns.LimitWarning
	l.Hard = l.Status == turns.LimitRejected && !paid
	return l
}

func decodeWindow(o object) turns.Window {
	used, _ := o.number("utilization")
	return turns.Window{Status: turns.LimitStatus(o.str("status")), ResetsAt: epoch(o.count("resetsAt")), Utilization: used}
}
