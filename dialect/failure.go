package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// CodeSessionNotFound is the [turns.Error.Code] of a failure to resume a
// conversation that the CLI does not have. Resuming it again cannot work.
const CodeSessionNotFound = "session_not_found"

// evidence is what a line says about a failure.
type evidence struct {
	text   string
	status int
	labels []string // the most specific first; some may be empty
	reset  time.Time
}

// The wordings are matched against the start of a message only, which is where
// the CLI puts them.
const wordingBytes = 1000

var (
	limitWording = regexp.MustCompile(`(?i)Claude (AI )?usage limit reached|` +
		`You['’]ve (hit|reached) your |You['’]re out of (extra )?usage|Your org is out of usage|` +
		`\b(\d+-hour|session|(Opus )?weekly) limit reached|` +
		`^(Spending cap reached|Usage limit reached|Limit reached –|(session|weekly|Opus) limit resets)`)
	limitEpoch = regexp.MustCompile(`limit reached\|(\d{1,15})`)
	limitClock = regexp.MustCompile(`(?i)resets?(?: at)? (?:([a-z]{3})[a-z]* (\d{1,2})(?:, \d{4})?(?:,| at) )?` +
		`(\d{1,2})(?::(\d\d))?[ \x{202f}]?([ap])m \(([\w/+-]+)\)`)
	statusInText = regexp.MustCompile(`(?:API Error:? \(?|HTTP |Repeated |rejected \()([45]\d\d)\b`)
	labelInText  = regexp.MustCompile(`error type (\w+)`)
)

// rules gives the category of a failure: the first that matches. Labels shift
// between versions (a final 529 is a "server_error", a 402 is "unknown"), so
// the status counts too, and so do the words of CLIs that print neither.
var rules = []struct {
	category turns.Category
	labels   []string
	statuses []int // 4 and 5 stand for any 4xx and 5xx
	words    *regexp.Regexp
}{
	{turns.CategoryMaxTurns, []string{"error_max_turns"}, nil, nil},
	{turns.CategoryBudget, []string{"error_max_budget_usd"}, nil, nil},
	{turns.CategoryUsageLimit, []string{"usage_limit_reached"}, nil, limitWording},
	{turns.CategoryRateLimit, []string{"rate_limit", "rate_limit_error"}, []int{429},
		regexp.MustCompile(throttleWording + `|^API Error: Rate limit reached`)},
	{turns.CategoryRefusal, []string{"refusal"}, nil, regexp.MustCompile(`violate our Usage Policy|safeguards flagged`)},
	{turns.CategoryMaxOutputTokens, []string{"max_output_tokens"}, nil, regexp.MustCompile(`output token maximum`)},
	{turns.CategoryContextTooLong, []string{"prompt_too_long", "blocking_limit"}, nil, regexp.MustCompile(`(?i)(prompt|input) is too long`)},
	{turns.CategoryBilling, []string{"billing_error"}, []int{402}, regexp.MustCompile(`(?i)credit balance is too low`)},
	{turns.CategoryAuth, []string{"authentication_failed", "oauth_org_not_allowed", "cloud_credential_error"}, []int{401, 403},
		regexp.MustCompile(`Invalid API key|Please run /login`)},
	{turns.CategoryOverloaded, []string{"overloaded", "overloaded_error"}, []int{529}, regexp.MustCompile(`(?i)overloaded`)},
	{turns.CategoryConnection, []string{"connection_failed"}, nil,
		regexp.MustCompile(`Connection (error|refused|lost|closed)|Unable to connect|Request timed out|ECONN(REFUSED|RESET)`)},
	{turns.CategoryServer, []string{"server_error"}, []int{5}, nil},
	{turns.CategoryBadRequest, []string{"invalid_request", "model_not_found"}, []int{4}, nil},
}

const throttleWording = "not your usage limit"

func headOf(text string) string { return text[:min(len(text), wordingBytes)] }

// Throttled reports whether the CLI ruled out a usage limit in so many words.
func Throttled(e turns.Error) bool { return strings.Contains(headOf(e.Message), throttleWording) }

// classify judges a failure from one line alone.
func classify(e evidence) *turns.Error {
	head := headOf(e.text)
	if found := statusInText.FindStringSubmatch(head); e.status == 0 && found != nil {
		e.status, _ = strconv.Atoi(found[1]) // three digits
	}
	if found := labelInText.FindStringSubmatch(head); found != nil {
		e.labels = append(e.labels, found[1])
	}
	f := &turns.Error{Category: turns.CategoryUnknown, Message: e.text, Code: cmp.Or(e.labels...), HTTPStatus: e.status}
	for _, rule := range rules {
		if rule.category == turns.CategoryUsageLimit && Throttled(*f) {
			continue
		}
		if slices.ContainsFunc(e.labels, func(label string) bool { return slices.Contains(rule.labels, label) }) ||
			slices.Contains(rule.statuses, e.status) || slices.Contains(rule.statuses, e.status/100) ||
			rule.words != nil && rule.words.MatchString(head) {
			f.Category = rule.category
			break
		}
	}
	if f.Category == turns.CategoryUsageLimit {
		setReset(f, e.reset, head)
	}
	if strings.HasPrefix(head, "No conversation found") {
		f.Code = CodeSessionNotFound
	}
	return f
}

func setReset(f *turns.Error, given time.Time, text string) {
	f.ResetsAt = given
	if found := limitEpoch.FindStringSubmatch(text); given.IsZero() && found != nil {
		seconds, _ := strconv.ParseInt(found[1], 10, 64) // at most 15 digits
		f.ResetsAt = epoch(seconds)
	}
	if found := limitClock.FindStringSubmatch(text); f.ResetsAt.IsZero() && found != nil {
		f.ResetClock = parseClock(found[1:])
	}
}

// parseClock takes the groups of limitClock, and lets package time judge them.
func parseClock(group []string) turns.ResetClock {
	month, day, hour, minute, half, zone := group[0], group[1], group[2], group[3], group[4], group[5]
	at, err := time.Parse("3:04pm", hour+":"+cmp.Or(minute, "00")+strings.ToLower(half)+"m")
	if err != nil {
		return turns.ResetClock{}
	}
	clock := turns.ResetClock{Hour: at.Hour(), Minute: at.Minute(), Zone: zone}
	if month != "" {
		date, err := time.Parse("Jan 2", month+" "+day)
		if err != nil {
			return turns.ResetClock{}
		}
		clock.Month, clock.Day = date.Month(), date.Day()
	}
	return clock
}

// MergeFailures returns what two reports of one failure say together: the CLI's error
// message, which is f, and the result that follows it.
func MergeFailures(f, result turns.Error) turns.Error {
	if rank(result.Category) < rank(f.Category) {
		f.Category, f.Code = result.Category, cmp.Or(result.Code, f.Code)
	}
	if f.Category == turns.CategoryMaxTurns || f.Category == turns.CategoryBudget {
		return result // the API error did not end the turn
	}
	f.HTTPStatus = cmp.Or(f.HTTPStatus, result.HTTPStatus)
	if f.ResetsAt.IsZero() && (!result.ResetsAt.IsZero() || f.ResetClock.Zone == "") {
		f.ResetsAt, f.ResetClock = result.ResetsAt, result.ResetClock
	}
	return f
}

func rank(category turns.Category) int {
	for i, rule := range rules {
		if rule.category == category {
			return i
		}
	}
	return len(rules)
}

func httpStatus(o object, key string) int {
	if status := o.small(key); status >= 100 && status <= 599 {
		return status
	}
	return 0
}

// label returns a field only if it has the value that makes it evidence.
func label(o object, key string, telling ...string) string {
	if i := slices.Index(telling, o.peek(key)); i >= 0 {
		return telling[i]
	}
	return ""
}

func messageFailure(o, message object, text string) *turns.Error {
	return classify(evidence{
		text:   cmp.Or(text, "the API call failed"),
		status: httpStatus(o, "api_error_status"),
		labels: []string{o.str("api_error"), label(message, "stop_reason", "refusal"), o.str("error")},
		reset:  epoch(o.object("api_error_params").object("rate_limit_info").count("resetsAt")),
	})
}

func resultFailure(o object) *turns.Error {
	// An interrupt's errors hold an internal note that no reader should be shown.
	listed := slices.DeleteFunc(o.strings("errors"), func(s string) bool { return strings.HasPrefix(s, "[ede_diagnostic]") })
	subtype := o.str("subtype")
	if !strings.HasPrefix(subtype, "error") {
		subtype = ""
	}
	return classify(evidence{
		text:   cmp.Or(o.str("result"), strings.Join(listed, "; "), subtype, "the CLI reported an error"),
		status: httpStatus(o, "api_error_status"),
		labels: []string{
			o.str("api_error"), label(o, "stop_reason", "refusal"),
			label(o, "terminal_reason", "prompt_too_long", "blocking_limit"), subtype,
		},
	})
}

func retryFailure(o object) *turns.Error {
	e := evidence{text: "the API call failed", status: httpStatus(o, "error_status"), labels: []string{o.str("error")}}
	if e.status == 529 && e.labels[0] == "rate_limit" { // up to 2.1.150 (err_529_exhausted); it is no sign of a storm
		e.labels = nil
	}
	if e.status != 0 {
		e.text += " with status " + strconv.Itoa(e.status)
	}
	if limit := o.object("usage_limit"); limit != nil {
		e.labels, e.reset = []string{"usage_limit_reached"}, epoch(limit.count("resets_at"))
	}
	f := classify(e)
	f.RetryAfterMS = o.count("retry_delay_ms")
	return f
}

// unlabelledError recognises the API errors of CLIs that put no label on them.
func unlabelledError(text string) bool {
	for _, rule := range rules {
		if rule.words != nil && opensWith(text, rule.words) {
			return true
		}
	}
	return strings.HasPrefix(text, "API Error")
}

func opensWith(text string, wording *regexp.Regexp) bool {
	at := wording.FindStringIndex(headOf(text))
	return at != nil && at[0] == 0
}

const agentDied = "Agent terminated early due to an API error: "

// agentFailure finds the API error that a subagent died on in its report. Up to
// 2.1.150 the error is passed off as the agent's answer (agent_foreground_limit).
func agentFailure(report string) *turns.Error {
	text, labelled := strings.CutPrefix(report, agentDied)
	if !labelled {
		text, _, _ = strings.Cut(text, "\n")
		limited := opensWith(text, limitWording) && strings.Contains(text, "reset")
		if !limited && !strings.HasPrefix(text, "API Error: ") {
			return nil
		}
	}
	return classify(evidence{text: strings.Clone(text)})
}
