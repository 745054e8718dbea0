package dialect_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

func failure(t *testing.T, label, text, fields string) *turns.Error {
	t.Helper()
	return body[*dialect.Assistant](t, fmt.Sprintf(
		`{"type":"assistant","error":%q,"message":{"model":"<synthetic>","content":[{"type":"text","text":%q}]}%s}`, label, text, fields)).Failure
}

func TestCategoriesOfMessages(t *testing.T) {
	for _, c := range []struct {
		label, text, fields string
		want                turns.Category
		status              int
	}{
		{"rate_limit", "x", `,"api_error":"usage_limit_reached","api_error_status":429`, turns.CategoryUsageLimit, 429},
		{"rate_limit", "You've hit your monthly spend limit", "", turns.CategoryUsageLimit, 0},
		{"unknown", "You’ve reached your Opus limit", "", turns.CategoryUsageLimit, 0},
		{"billing_error", "You're out of extra usage", "", turns.CategoryUsageLimit, 0},
		{"", "Claude AI usage limit reached|1798200000", "", turns.CategoryUsageLimit, 0},
		{"", "Spending cap reached resets 3:06pm", "", turns.CategoryUsageLimit, 0},
		{"", "Limit reached – contact an admin", "", turns.CategoryUsageLimit, 0},
		{"", "Opus weekly limit reached ∙ resets 3pm", "", turns.CategoryUsageLimit, 0},
		{"", "Session limit resets 3pm", "", turns.CategoryUsageLimit, 0},
		{"", "API Error: Rate limit reached", "", turns.CategoryRateLimit, 0},
		{"", "Prompt is too long", "", turns.CategoryContextTooLong, 0},
		{"", "Credit balance is too low", "", turns.CategoryBilling, 0},
		{"", "Invalid API key · Please run /login", "", turns.CategoryAuth, 0},
		{"", "Request timed out", "", turns.CategoryConnection, 0},
		{"rate_limit", "Server is temporarily limiting requests (not your usage limit) · You've reached your rate", "", turns.CategoryRateLimit, 0},
		{"unknown", `API Error: 429 {"type":"error"}`, "", turns.CategoryRateLimit, 429},
		{"unknown", "API Error: Request rejected (429)", "", turns.CategoryRateLimit, 429},
		{"invalid_request", "x", `,"message":{"model":"<synthetic>","stop_reason":"refusal"}`, turns.CategoryRefusal, 0},
		{"max_output_tokens", "The response exceeded 500 tokens", "", turns.CategoryMaxOutputTokens, 0},
		{"invalid_request", "Prompt is too long", `,"api_error_status":400`, turns.CategoryContextTooLong, 400},
		{"unknown", "API Error: 402 Pay up", "", turns.CategoryBilling, 402},
		{"billing_error", "x", `,"api_error_status":400`, turns.CategoryBilling, 400},
		{"unknown", "API Error: 403 No", "", turns.CategoryAuth, 403},
		{"authentication_failed", "x", "", turns.CategoryAuth, 0},
		{"server_error", "API Error: Repeated 529 errors", "", turns.CategoryOverloaded, 529},
		{"server_error", "x", `,"api_error":"connection_failed"`, turns.CategoryConnection, 0},
		{"", "API Error: Connection error.", "", turns.CategoryConnection, 0},
		{"unknown", "API Error: 429 but the field wins", `,"api_error_status":503`, turns.CategoryServer, 503},
		{"server_error", "x", "", turns.CategoryServer, 0},
		{"unknown", "API Error: 413 Too big", "", turns.CategoryBadRequest, 413},
		{"model_not_found", "x", "", turns.CategoryBadRequest, 0},
		{"unknown", "API Error: The socket connection was closed unexpectedly.", "", turns.CategoryConnection, 0},
		{"unknown", "API Error: Stream idle timeout - partial response received", "", turns.CategoryConnection, 0},
		{"unknown", "API Error: Stream ended without receiving any events", "", turns.CategoryConnection, 0},
		{"server_error", "API Error: The response stopped arriving.", "", turns.CategoryConnection, 0},
		{"unknown", "API Error: terminated", "", turns.CategoryConnection, 0},
		{"unknown", "API Error: 400 the socket is closed in your code", "", turns.CategoryBadRequest, 400},
		{"unknown", "API Error: Internal server error", "", turns.CategoryServer, 0},
		{"invalid_request", "x", `,"api_error":"org_disabled_credential","api_error_status":400`, turns.CategoryAuth, 400},
		{"unknown", "API Error: 400 This organization has been disabled.", "", turns.CategoryAuth, 400},
		{"a_new_label", "Port 429 is closed", "", turns.CategoryUnknown, 0},
	} {
		if got := failure(t, c.label, c.text, c.fields); got == nil || got.Category != c.want || got.HTTPStatus != c.status {
			t.Errorf("%s, %q: got %+v, want %s and status %d", c.label, c.text, got, c.want, c.status)
		}
	}
	if got := failure(t, "", "Set model to Sonnet", ""); got != nil {
		t.Errorf("a command's output is the failure %+v", got)
	}
}

func TestFailuresOfResults(t *testing.T) {
	for fields, want := range map[string]turns.Error{
		`"subtype":"error_max_turns","api_error_status":429`:  {Category: turns.CategoryMaxTurns, Message: "error_max_turns", Code: "error_max_turns", HTTPStatus: 429},
		`"subtype":"error_max_budget_usd","errors":["a","b"]`: {Category: turns.CategoryBudget, Message: "a; b", Code: "error_max_budget_usd"},
		`"is_error":true,"errors":["[ede_diagnostic] x"]`:     {Category: turns.CategoryUnknown, Message: "the CLI reported an error"},
		`"is_error":true,"result":"Launched.","errors":["a"]`: {Category: turns.CategoryUnknown, Message: "a"},
		`"is_error":true,"result":"No conversation found"`:    {Category: turns.CategoryUnknown, Message: "No conversation found", Code: dialect.CodeSessionNotFound},
	} {
		if got := body[*dialect.Result](t, `{"type":"result",`+fields+`}`).Failure; *got != want {
			t.Errorf("%s: got %+v, want %+v", fields, *got, want)
		}
	}
}

func TestResets(t *testing.T) {
	for text, want := range map[string]turns.ResetClock{
		"Claude usage limit reached. Your limit will reset at 1pm (Etc/GMT+5)": {Hour: 13, Zone: "Etc/GMT+5"},
		"You've hit your limit · resets 12am (America/Port-au-Prince)":         {Zone: "America/Port-au-Prince"},
		"You've hit your session limit · resets 8:20pm (UTC)":                  {Hour: 20, Minute: 20, Zone: "UTC"},
		"You've hit your weekly limit · resets Jun 9 at 1am (Europe/Oslo)":     {Month: time.June, Day: 9, Hour: 1, Zone: "Europe/Oslo"},
		"You've hit your weekly limit · resets Aug 5, 7am (UTC)":               {Month: time.August, Day: 5, Hour: 7, Zone: "UTC"},
		"You've hit your weekly limit · resets Jan 2, 2027, 12:05pm (UTC)":     {Month: time.January, Day: 2, Hour: 12, Minute: 5, Zone: "UTC"},
		"You've hit your limit · resets 25:99am (UTC)":                         {},
		"You've hit your limit": {},
	} {
		if got := failure(t, "rate_limit", text, ""); got.ResetClock != want || !got.ResetsAt.IsZero() {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
	noon := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
	for _, got := range []*turns.Error{
		failure(t, "", "Claude AI usage limit reached|1798200000", ""),
		failure(t, "", "Claude AI usage limit reached|1798200000000", ""),
		failure(t, "rate_limit", "You've hit your limit · resets 1am (UTC)", `,"api_error_params":{"rate_limit_info":{"resetsAt":1798200000}}`),
		&body[*dialect.Retrying](t, `{"type":"system","subtype":"api_retry","error_status":429,"usage_limit":{"resets_at":1798200000}}`).Failure,
	} {
		if !got.ResetsAt.Equal(noon) || got.ResetClock.Zone != "" || got.Category != turns.CategoryUsageLimit {
			t.Errorf("got %+v, want a usage limit until noon", got)
		}
	}
}

func TestACommandsOutputIsNoFailure(t *testing.T) {
	for _, text := range []string{"Total cost: $0.01", "Status: the API was overloaded", "Your last weekly limit reached its end",
		"Overloaded functions are fine.", "You've reached your goal.", "Connection error handling is sound."} {
		if got := failure(t, "", text, ""); got != nil {
			t.Errorf("%q is the failure %+v", text, got)
		}
	}
}

func TestARetryGoesByItsStatus(t *testing.T) {
	for status, want := range map[int]turns.Category{429: turns.CategoryRateLimit, 529: turns.CategoryOverloaded} {
		line := fmt.Sprintf(`{"type":"system","subtype":"api_retry","error":"rate_limit","error_status":%d}`, status)
		if got := body[*dialect.Retrying](t, line).Failure.Category; got != want {
			t.Errorf("status %d is %s, want %s", status, got, want)
		}
	}
}
