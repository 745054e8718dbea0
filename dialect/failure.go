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
	// labels has the most specific first, which becomes the code. Some may be empty.
	labels []string
	// hints count like labels, and are never the code.
	hints []string
	reset time.Time
}

// The wordings are matched against the start of a message only, which is where
// the CLI puts them.
const wordingBytes = 1000

var (
	statusInText = regexp.MustCompile(`(?:API Error:? \(?|HTTP |Repeated |rejected \()([45]\d\d)\b`)
	labelInText  = regexp.MustCompile(`error type (\w+)`)
)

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
	f := &turns.Error{Message: e.text, Code: cmp.Or(e.labels...), HTTPStatus: e.status}
	e.labels = append(e.labels, e.hints...)
	f.Category = e.category()
	if f.Category == turns.CategoryUsageLimit {
		setReset(f, e.reset, head)
	}
	if strings.HasPrefix(head, "No conversation found") {
		f.Code = CodeSessionNotFound
	}
	return f
}

// MergeFailures returns what two reports of one failure say together: the CLI's error
// message, which is f, and the result that follows it.
func MergeFailures(f, result turns.Error) turns.Error {
	f.Category = withStatus(f, result.HTTPStatus)
	// A result that says no more than that the API failed is a server error only for want of better.
	vague := result.Category == turns.CategoryServer && result.HTTPStatus == 0 && f.Category != turns.CategoryUnknown
	if narrowness(result.Category) < narrowness(f.Category) && !vague {
		f.Category, f.Code = result.Category, cmp.Or(result.Code, f.Code)
	}
	if isCap(f.Category) {
		return result // the API error did not end the turn
	}
	f.HTTPStatus = cmp.Or(f.HTTPStatus, result.HTTPStatus)
	if f.ResetsAt.IsZero() && (!result.ResetsAt.IsZero() || f.ResetClock.Zone == "") {
		f.ResetsAt, f.ResetClock = result.ResetsAt, result.ResetClock
	}
	return f
}

// withStatus judges a message again if its category came from its words alone. A message
// that says "overloaded", and whose result has the status 400, is a bad request.
func withStatus(f turns.Error, status int) turns.Category {
	e := evidence{labels: []string{f.Code}}
	byLabel := e.category()
	e.text = f.Message
	if f.HTTPStatus != 0 || byLabel == f.Category || e.category() != f.Category {
		return f.Category
	}
	e.status = status
	return e.category()
}

// isCap is for the limits that the CLI sets itself, which only a result reports.
func isCap(category turns.Category) bool {
	return category == turns.CategoryMaxTurns || category == turns.CategoryBudget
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
		labels: []string{o.str("api_error_code"), o.str("api_error"), label(message, "stop_reason", "refusal"), o.str("error")},
		hints:  []string{o.peek("api_error_type")},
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
	text := o.str("result")
	if len(listed) > 0 && !unlabelledError(text) {
		text = "" // it is only the model's last words
	}
	reason, discarded := o.str("terminal_reason"), label(o.object("prompt_ending"), "kind", "no_verdict")
	e := evidence{
		text:   cmp.Or(text, strings.Join(listed, "; "), subtype, "the CLI reported an error"),
		status: httpStatus(o, "api_error_status"),
		labels: []string{
			o.str("startup_failure_reason"), discarded, o.str("api_error_code"), o.str("api_error"), label(o, "stop_reason", "refusal"),
		},
		hints: []string{reason, o.peek("api_error_type")},
	}
	// A terminal reason says more than error_during_execution, and no more than another subtype.
	if endsInFailure(reason) && categoryOfCodes([]string{subtype}, stated) == "" {
		e.labels = append(e.labels, reason)
	}
	e.labels = append(e.labels, subtype)
	return classify(e)
}

func retryFailure(o object) *turns.Error {
	e := evidence{text: "the API call failed", status: httpStatus(o, "error_status"), labels: []string{o.str("error")}}
	if e.status == 529 && e.labels[0] == "rate_limit" { // up to 2.1.150 (err_529_exhausted); it is no sign of a storm
		e.labels = nil
	}
	if e.status != 0 {
		e.text += " with status " + strconv.Itoa(e.status)
	} else if cause := o.peek(causeKey); cause != "" {
		e.text += ": " + cause
	}
	if limit := o.object("usage_limit"); limit.exists() {
		e.labels, e.reset = []string{"usage_limit_reached"}, epoch(limit.count("resets_at"))
	}
	f := classify(e)
	f.RetryAfterMS = o.count("retry_delay_ms")
	return f
}

var (
	// errorOpening is how the CLI begins an API error that is not about a limit.
	errorOpening = regexp.MustCompile(`^(API Error\b|(Prompt|Input) is too long|Credit balance is too low|Invalid API key|` +
		`Not logged in|Please run /login|This service is disabled for your org|Request timed out|Unable to connect|` +
		`Connection (error|refused|lost|closed)(\.|$)|Overloaded$)`)
	allowanceWord = regexp.MustCompile(`(?i)limit|usage|\bcap\b|budget`)
)

// unlabelledError recognises an API error that has no label: that of an old CLI, or
// of a slash command. The text could also be a skill's answer, so only its start counts.
func unlabelledError(text string) bool {
	first, _, _ := strings.Cut(headOf(text), "\n")
	return errorOpening.MatchString(first) || opensWith(first, limitWording) && allowanceWord.MatchString(first)
}

// commandFailure finds an API error in what a slash command printed.
func commandFailure(output string) *turns.Error {
	if !unlabelledError(causeIn(output)) || abortedCall(headOf(output)) {
		return nil
	}
	return classify(evidence{text: output})
}

// causeIn takes off what the CLI puts before an API error that a compaction met.
func causeIn(text string) string {
	for _, prefix := range [...]string{"Error: ", "Error during compaction: ", "Error: "} {
		text = strings.TrimPrefix(text, prefix)
	}
	return text
}

func abortedCall(text string) bool {
	return strings.Contains(text, "Request was aborted") || strings.Contains(text, "Compaction canceled")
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
		limited := strings.Contains(text, "reset") && opensWith(text, limitWording)
		if !limited && !strings.HasPrefix(text, "API Error: ") {
			return nil
		}
	}
	return classify(evidence{text: strings.Clone(text)})
}
