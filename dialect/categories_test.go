package dialect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

func resultCategory(t *testing.T, fields string) turns.Category {
	t.Helper()
	if failure := body[*dialect.Result](t, `{"type":"result",`+fields+`}`).Failure; failure != nil {
		return failure.Category
	}
	return ""
}

// The values are all that the SDK of 2.1.358 declares, by field.
func TestEveryDeclaredCodeHasACategory(t *testing.T) {
	for _, c := range []struct {
		field  string
		want   turns.Category
		values string
	}{
		{"error", turns.CategoryAuth, "authentication_failed oauth_org_not_allowed account_on_hold verification_required cloud_credential_error"},
		{"error", turns.CategoryBilling, "billing_error"},
		{"error", turns.CategoryRateLimit, "rate_limit"},
		{"error", turns.CategoryOverloaded, "overloaded"},
		{"error", turns.CategoryBadRequest, "invalid_request model_not_found"},
		{"error", turns.CategoryServer, "server_error"},
		{"error", turns.CategoryMaxOutputTokens, "max_output_tokens"},
		{"error", turns.CategoryUnknown, "unknown"},

		{"subtype", turns.CategoryMaxTurns, "error_max_turns error_max_structured_output_retries"},
		{"subtype", turns.CategoryBudget, "error_max_budget_usd"},
		{"subtype", turns.CategoryUnknown, "error_during_execution"},

		{"terminal_reason", turns.CategoryContextTooLong, "blocking_limit rapid_refill_breaker prompt_too_long"},
		{"terminal_reason", turns.CategoryBadRequest, "image_error tool_deferred_unavailable"},
		{"terminal_reason", turns.CategoryServer, "model_error api_error"},
		{"terminal_reason", turns.CategoryMaxTurns, "max_turns malformed_tool_use_exhausted structured_output_retry_exhausted"},
		{"terminal_reason", turns.CategoryBudget, "budget_exhausted"},
		{"terminal_reason", turns.CategoryUsageLimit, "five_hour_line_reached"},
		{"terminal_reason", turns.CategoryRefusal, "conversation_ended"},
		{"terminal_reason", turns.CategoryBridge, "turn_setup_failed"},

		{"startup_failure_reason", turns.CategoryAuth, "org_pin_api_key_conflict provider_not_allowed org_verify_failed org_pin_mismatch " +
			"gateway_signin_required gateway_access_denied org_config_refused consumer_terms_review_in_terminal consumer_terms_accept_on_web " +
			"org_signin_ended"},
		{"startup_failure_reason", turns.CategoryConnection, "remote_settings_required_unavailable org_config_required_unavailable"},
		{"startup_failure_reason", turns.CategoryBadRequest, "initialize_not_first resume_target_not_found"},
		{"startup_failure_reason", turns.CategoryBridge, "managed_settings_invalid proxy_invalid temp_dir_unusable cwd_unavailable " +
			"shell_tool_missing session_held_by_background worktree_resume_refused worktree_unverified cli_version_too_old bypass_root " +
			"sandbox_required_unavailable config_file_invalid managed_settings_not_delivered initialize_fields_not_delivered sideload_flags_disabled"},
	} {
		for value := range strings.FieldsSeq(c.values) {
			var got turns.Category
			if c.field == "error" {
				got = failure(t, value, "No.", "").Category
			} else {
				got = resultCategory(t, fmt.Sprintf(`"is_error":true,%q:%q`, c.field, value))
			}
			if got != c.want {
				t.Errorf("%s %s is %s, want %s", c.field, value, got, c.want)
			}
		}
	}
}

func TestWhichTerminalReasonsFailByThemselves(t *testing.T) {
	for reason := range strings.FieldsSeq("completed stop_hook_prevented hook_stopped tool_deferred background_requested conversation_ended " +
		"aborted_streaming aborted_tools") {
		if got := resultCategory(t, `"terminal_reason":"`+reason+`"`); got != "" {
			t.Errorf("%s is a failure: %s", reason, got)
		}
	}
	if got := resultCategory(t, `"terminal_reason":"budget_exhausted"`); got != turns.CategoryBudget {
		t.Errorf("an exhausted budget with no is_error is %q", got)
	}
}

func TestWhatA429Is(t *testing.T) {
	const rejected = "API Error: Request rejected (429) · "
	for want, texts := range map[turns.Category][]string{
		turns.CategoryUsageLimit: {
			// How the SDK says that a usage limit begins.
			"You've hit your", "You've reached your", "You're out of usage credits", "You're out of extra usage",
			"Your org is out of usage · add funds to continue", "Your org is out of usage · contact your admin",
			"Your seat type doesn't include usage credits", "Your seat type doesn't include usage", "Your seat type doesn't include extra usage",
			"Your usage allocation has been disabled by your admin", "Your group's usage limit is set to $0", "Fable 5 requires usage credits",
			// Other providers.
			rejected + "Too many tokens per day, please wait", rejected + "free-models-per-day", rejected + "Weekly quota used",
			rejected + "Usage limit reached for 5 hour", rejected + "You exceeded your current quota", rejected + "Your plan's limit is used up",
			"Server is temporarily limiting requests (not your usage limit) · Too many tokens per day",
		},
		turns.CategoryBilling: {rejected + "You have reached your API usage limits", rejected + "Insufficient balance"},
		turns.CategoryAuth:    {"This service is disabled for your org"},
		turns.CategoryRateLimit: {
			rejected + "This request would exceed your organization's rate limit of 50 requests per minute",
			rejected + "Over 50 requests per minute. Raise your spend limit for more.",
			rejected + "Rate limit exceeded for key weekly-batch.", rejected + "It is 60 per min; see usage limits",
			rejected + "You exceeded your current quota. Please retry in 20.5s.",
			rejected + "You exceeded your current quota: GenerateRequestsPerMinute", rejected + "Too many tokens, please wait",
			rejected + "Resource has been exhausted (e.g. check quota).", rejected + "The engine is overloaded",
			"Server is temporarily limiting requests (not your usage limit)",
		},
	} {
		for _, text := range texts {
			if got := failure(t, "rate_limit", text, `,"api_error_status":429`).Category; got != want {
				t.Errorf("%q is %s, want %s", text, got, want)
			}
		}
	}
}

func TestTheOrderOfEvidence(t *testing.T) {
	for fields, want := range map[string]turns.Category{
		`"api_error_status":429,"api_error_code":"enforced_spend_limit_reached"`:                turns.CategoryBilling,
		`"api_error_status":429,"api_error":"model_requires_usage_credits"`:                     turns.CategoryBilling,
		`"api_error":"usage_limit_reached","result":"This service is disabled for your org"`:    turns.CategoryUsageLimit,
		`"api_error":"max_output_tokens","result":"The model reached its context window limit"`: turns.CategoryContextTooLong,
		`"api_error_status":400,"result":"resolve_overloaded_call: overloaded twice"`:           turns.CategoryBadRequest,
		`"api_error_status":400,"result":"bad text: You've hit your limit, Connection error"`:   turns.CategoryBadRequest,
		`"api_error_status":400,"result":"You have reached your specified API usage limits"`:    turns.CategoryBilling,
		`"api_error_status":500,"result":"Please run /login"`:                                   turns.CategoryServer,
		`"api_error_status":400,"result":"API Error: 400 You're out of extra usage. Add more."`: turns.CategoryUsageLimit,
		`"api_error_status":401,"result":"No daily quota without a key"`:                        turns.CategoryAuth,
		`"api_error_status":403,"result":"Your weekly (7-day) usage is used up"`:                turns.CategoryUsageLimit,
		`"api_error_status":408`:                                     turns.CategoryConnection,
		`"api_error_status":400,"api_error_type":"rate_limit_error"`: turns.CategoryBadRequest,
		`"api_error_type":"overloaded_error"`:                        turns.CategoryOverloaded,
		`"terminal_reason":"api_error","result":"Connection error."`: turns.CategoryConnection,
		`"result":"Error during compaction: Usage limit reached"`:    turns.CategoryUsageLimit,
	} {
		if got := resultCategory(t, `"is_error":true,`+fields); got != want {
			t.Errorf("%s is %s, want %s", fields, got, want)
		}
	}
}

func TestAMessageAndItsResultTogether(t *testing.T) {
	for _, c := range []struct {
		label, text, result string
		want                turns.Category
	}{
		{"unknown", "It is overloaded", `"api_error_status":400`, turns.CategoryBadRequest},
		{"rate_limit", "Insufficient balance", `"api_error_status":429`, turns.CategoryBilling},
		{"invalid_request", "No.", `"terminal_reason":"api_error"`, turns.CategoryBadRequest},
		{"unknown", "No.", `"terminal_reason":"api_error"`, turns.CategoryServer},
	} {
		result := body[*dialect.Result](t, `{"type":"result","is_error":true,`+c.result+`}`).Failure
		if got := dialect.MergeFailures(*failure(t, c.label, c.text, ""), *result).Category; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
