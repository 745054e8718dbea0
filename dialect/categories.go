package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file has every code, status and wording that gives a failure its category,
// and the order in which they count.

// weight is how much a code says. The heaviest evidence decides.
type weight int

const (
	// stated names the very cause, so no status or wording changes it.
	stated weight = iota
	// specific outweighs a status. A wording can still narrow it.
	specific
	// general counts only if there is no status. Such labels shift between versions:
	// a final 529 is a "server_error".
	general
	// lastResort counts only if no wording does.
	lastResort
)

// codes lists the values of error, api_error, api_error_type, subtype, terminal_reason
// and startup_failure_reason. If two of one weight apply, the earlier row wins.
var codes = []struct {
	category turns.Category
	weight   weight
	names    string
}{
	{turns.CategoryMaxTurns, stated, "error_max_turns max_turns error_max_structured_output_retries " +
		"structured_output_retry_exhausted malformed_tool_use_exhausted"},
	{turns.CategoryBudget, stated, "error_max_budget_usd budget_exhausted"},
	{turns.CategoryUsageLimit, stated, "usage_limit_reached five_hour_line_reached"},
	{turns.CategoryRefusal, stated, "refusal conversation_ended"},
	{turns.CategoryContextTooLong, stated, "prompt_too_long blocking_limit rapid_refill_breaker"},
	{turns.CategoryAuth, stated, "org_pin_api_key_conflict provider_not_allowed org_verify_failed org_pin_mismatch " +
		"gateway_signin_required gateway_access_denied org_config_refused org_signin_ended " +
		"consumer_terms_review_in_terminal consumer_terms_accept_on_web org_disabled_credential gateway_session_expired"},
	{turns.CategoryConnection, stated, "connection_failed remote_settings_required_unavailable org_config_required_unavailable"},
	{turns.CategoryBadRequest, stated, "image_error tool_deferred_unavailable resume_target_not_found initialize_not_first"},
	{turns.CategoryExited, stated, exitedReason},
	{turns.CategoryBridge, stated, "no_verdict turn_setup_failed managed_settings_invalid managed_settings_not_delivered proxy_invalid " +
		"temp_dir_unusable cwd_unavailable shell_tool_missing session_held_by_background worktree_resume_refused worktree_unverified " +
		"cli_version_too_old bypass_root sandbox_required_unavailable config_file_invalid initialize_fields_not_delivered " +
		"sideload_flags_disabled"},

	{turns.CategoryMaxOutputTokens, specific, "max_output_tokens"},
	{turns.CategoryBilling, specific, "billing_error"},
	{turns.CategoryAuth, specific, "authentication_failed oauth_org_not_allowed account_on_hold verification_required " +
		"cloud_credential_error request_forbidden"},
	{turns.CategoryOverloaded, specific, "overloaded"},

	{turns.CategoryRateLimit, general, "rate_limit rate_limit_error"},
	{turns.CategoryAuth, general, "authentication_error permission_error"},
	{turns.CategoryOverloaded, general, "overloaded_error"},
	{turns.CategoryConnection, general, "timeout_error"},
	{turns.CategoryServer, general, "server_error"},
	{turns.CategoryBadRequest, general, "invalid_request invalid_request_error model_not_found not_found_error request_too_large"},

	{turns.CategoryServer, lastResort, "api_error model_error"},
}

// categoryOfCodes is "" if none of the labels has that weight.
func categoryOfCodes(labels []string, w weight) turns.Category {
	for _, row := range codes {
		listed := func(label string) bool { return label != "" && strings.Contains(" "+row.names+" ", " "+label+" ") }
		if row.weight == w && slices.ContainsFunc(labels, listed) {
			return row.category
		}
	}
	// The API has a code for each kind of account that can run out of money.
	outOfMoney := func(label string) bool {
		return strings.Contains(label, "spend_limit") || strings.Contains(label, "credits")
	}
	if w == stated && slices.ContainsFunc(labels, outOfMoney) {
		return turns.CategoryBilling
	}
	return ""
}

func categoryOfStatus(status int) turns.Category {
	switch {
	case status == 401 || status == 403:
		return turns.CategoryAuth
	case status == 402:
		return turns.CategoryBilling
	case status == 408:
		return turns.CategoryConnection
	case status == 429:
		return turns.CategoryRateLimit
	case status == 529:
		return turns.CategoryOverloaded
	case status >= 500:
		return turns.CategoryServer
	case status >= 400:
		return turns.CategoryBadRequest
	}
	return ""
}

const throttleWording = "not your usage limit"

var (
	// limitWording is the CLI's own, for the allowance of a Claude plan.
	limitWording = regexp.MustCompile(`(?i)Claude (AI )?usage limit reached|` +
		`You['’]ve (hit|reached) your|You['’]re out of (extra )?usage|Your org is out of usage|` +
		`Your seat type doesn['’]t include (extra )?usage|Your usage allocation has been disabled|` +
		`Your group['’]s usage limit is set to|^[\w. ]{1,30} requires usage credits|` +
		`\b(\d+-hour|session|(Opus )?weekly) limit reached|` +
		`^(Spending cap reached|Usage limit reached|Limit reached –|(session|weekly|Opus) limit resets)`)
	// quotaWording is other providers', for a day, a week, a month or a plan.
	quotaWording = regexp.MustCompile(`(?i)per[- _]?(day|week|month)|\b[TR]PD\b|usage[ _]limit(\b|_)|` +
		`\b(daily|weekly|monthly) [\w ()-]{0,30}(limit|quota|usage|cap|allowance)|` +
		`insufficient_quota|exceeded your (current )?quota|(plan|subscription|allocated|usage|hour) quota|` +
		`quota[ _](has been |is )?(exhausted|used up|will reset)|\b(plan|subscription)['’]?s? limit|使用上限|额度`)
	moneyWording = regexp.MustCompile(`(?i)credit balance is too low|your (specified )?(workspace )?API usage limits|spend(ing)? (limit|cap)|` +
		`insufficient (balance|credits|funds)|budget has been exceeded|(usage credits|extra usage) (is |are )?required`)
	// briefWording marks a quota that refills within a minute, which is throttling.
	briefWording = regexp.MustCompile(`(?i)per[- _]?(minute|second|min\b|sec\b)|\b[TR]PM\b|retry (in|after) [\d.]{1,6} ?(m?s|seconds?)\b`)
)

// connectionWording has the words of the CLI, and of Node and Bun under it, for a connection that
// was never made, broke, or fell silent.
const connectionWording = `Connection (error|refused|lost|closed|reset|dropped|to the API was lost)|Unable to connect|(Request|operation) timed out|` +
	`\bE(CONN(REFUSED|RESET|ABORTED)|TIMEDOUT|PIPE|NOTFOUND|AI_AGAIN|(NET|HOST)UNREACH)\b|` +
	`(?i:socket (connection was closed|is closed|hang up)|other side closed|premature close|fetch failed|network error)|^API Error: terminated$|` +
	`Stream (idle timeout|ended without)|[Rr]esponse (stalled|stopped arriving)|No response from API|computer went to sleep`

// The categories that a wording can narrow. An API refuses for want of allowance or
// money with any of 402, 403 and 429.
var (
	refused        = []turns.Category{turns.CategoryRateLimit, turns.CategoryBilling, turns.CategoryAuth}
	invalidRequest = []turns.Category{turns.CategoryBadRequest}
)

// wordings is tried in order. A wording gives a category where nothing else does, or
// narrows one of those listed. It never contradicts a status: a 400 that mentions an
// overloaded function is a bad request.
var wordings = []struct {
	category turns.Category
	matches  func(text string) bool
	narrows  []turns.Category
}{
	{turns.CategoryUsageLimit, isPlanLimit, refused},
	{turns.CategoryUsageLimit, says(`You['’]re out of extra usage`), invalidRequest},
	{turns.CategoryAuth, says(`This service is disabled for your org`), refused},
	{turns.CategoryAuth, says(`organization has been disabled|belongs to a disabled organization`), invalidRequest},
	{turns.CategoryBilling, isOutOfMoney, slices.Concat(refused, invalidRequest)},
	{turns.CategoryUsageLimit, isLongQuota, []turns.Category{turns.CategoryRateLimit, turns.CategoryAuth}},
	{turns.CategoryRateLimit, says(throttleWording + `|^API Error: Rate limit reached`), nil},
	{turns.CategoryRefusal, says(`violate our Usage Policy|safeguards flagged`), invalidRequest},
	{turns.CategoryContextTooLong, says(`(?i)(prompt|input) is too long|context window limit|exceed context limit|maximum context length`),
		[]turns.Category{turns.CategoryBadRequest, turns.CategoryMaxOutputTokens}},
	{turns.CategoryMaxOutputTokens, says(`output token maximum`), invalidRequest},
	{turns.CategoryAuth, says(`Invalid API key|Please run /login`), nil},
	{turns.CategoryOverloaded, says(`(?i)\boverloaded`), nil},
	{turns.CategoryConnection, says(connectionWording), nil},
	{turns.CategoryServer, says(`(?i)Internal server error|Server error mid-response|Service unavailable|Bad gateway`), nil},
}

func says(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }

func isPlanLimit(text string) bool {
	return limitWording.MatchString(text) && !strings.Contains(text, throttleWording)
}

func isOutOfMoney(text string) bool {
	return moneyWording.MatchString(text) && !briefWording.MatchString(text)
}

func isLongQuota(text string) bool {
	return quotaWording.MatchString(strings.Replace(text, throttleWording, "", 1)) && !briefWording.MatchString(text)
}

// category weighs the evidence: a code that states the cause, then a label or a
// status, and last a wording.
func (e evidence) category() turns.Category {
	if category := categoryOfCodes(e.labels, stated); category != "" {
		return category
	}
	firm := cmp.Or(categoryOfCodes(e.labels, specific), categoryOfStatus(e.status))
	byLabel := categoryOfCodes(e.labels, general)
	// These two labels are the CLI's catch-alls, so any wording says more.
	if firm == "" && byLabel != turns.CategoryServer && byLabel != turns.CategoryBadRequest {
		firm = byLabel
	}
	cause := causeIn(headOf(e.text))
	for _, w := range wordings {
		if (firm == "" || slices.Contains(w.narrows, firm) && e.status != 401) && w.matches(cause) {
			return w.category
		}
	}
	return cmp.Or(firm, byLabel, categoryOfCodes(e.labels, lastResort), turns.CategoryUnknown)
}

// narrowness orders categories, for two reports of one failure. The lowest says most.
func narrowness(category turns.Category) int {
	order := []turns.Category{
		turns.CategoryMaxTurns, turns.CategoryBudget, turns.CategoryUsageLimit, turns.CategoryRefusal, turns.CategoryContextTooLong,
		turns.CategoryMaxOutputTokens, turns.CategoryBilling, turns.CategoryAuth, turns.CategoryRateLimit, turns.CategoryOverloaded,
		turns.CategoryConnection, turns.CategoryServer, turns.CategoryBadRequest, turns.CategoryBridge,
	}
	if i := slices.Index(order, category); i >= 0 {
		return i
	}
	return len(order)
}
