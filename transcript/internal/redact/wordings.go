package redact

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file puts a standard wording where the library acts on one. It has no copy of the
// dialect's patterns: it tries its own wordings in turn, until the dialect reads the line as before.

// meaning is all that the dialect takes from the words of a line.
type meaning struct {
	facts    string
	failures []turns.Error
	// exitCodes has those of commands that failed.
	exitCodes []int
	// outputFiles has those of work that goes on in the background.
	outputFiles []string
}

func meaningOf(m dialect.Message) (mean meaning) {
	mean.facts = fmt.Sprintf("%T", m.Body)
	switch b := m.Body.(type) {
	case *dialect.Assistant:
		mean.addFailure(b.Failure)
		mean.addFlags(b.NoResponse, len(b.Items) == 0)
		mean.addResults(b.Results)
	case *dialect.User:
		mean.addFlags(b.Interrupted, b.InToolUse)
		mean.addResults(b.Results)
	case *dialect.Result:
		mean.addFailure(b.Failure)
		mean.addFlags(b.Erased)
	case *dialect.Retrying:
		mean.addFailure(&b.Failure)
	case *dialect.Task:
		mean.addFailure(b.Info.Error)
	case *dialect.Compaction:
		mean.addFailure(b.Failure)
		mean.addFlags(b.Aborted, b.Declined)
	case *dialect.Notice:
		mean.addFailure(b.Failure)
		mean.addFlags(b.Forked, b.PromptKept)
	}
	return mean
}

func (m *meaning) addFlags(flags ...bool) { m.facts += fmt.Sprint(flags) }

// addFailure also notes what the words would mean beside a status that a later line gives.
func (m *meaning) addFailure(e *turns.Error) {
	if e == nil {
		return
	}
	m.failures = append(m.failures, *e)
	m.facts += fmt.Sprint(e.Category, e.HTTPStatus, e.ResetsAt, clockWording(e.ResetClock), dialect.Throttled(*e), e.Code == dialect.CodeSessionNotFound)
	for _, status := range [...]int{400, 402, 403, 429} {
		m.facts += string(dialect.MergeFailures(*e, turns.Error{Category: turns.CategoryUnknown, HTTPStatus: status}).Category)
	}
}

// addResults tries each as the result of every kind of call that reads its words.
func (m *meaning) addResults(results []dialect.ToolResult) {
	for _, result := range results {
		command, delegation := turns.Item{Kind: turns.KindCommand}, turns.Item{Kind: turns.KindDelegation}
		result.Complete(&command)
		result.Complete(&delegation)
		write := turns.Item{Kind: turns.KindFileChange, Tool: &turns.Tool{Name: "Write", Edits: make([]turns.Edit, 1)}}
		result.Complete(&write)
		m.addFlags(write.Tool.Denied, write.Tool.Edits[0].OldUnknown)
		m.addFailure(delegation.Error)
		m.facts += string(command.Status)
		if code := command.Tool.ExitCode; code != nil {
			m.exitCodes, m.facts = append(m.exitCodes, plausibleCode(*code)), m.facts+strconv.Itoa(plausibleCode(*code))
		}
		created := result.Plan(&turns.Tool{Name: "TaskCreate", Input: []byte("{}")})
		updated := result.Plan(&turns.Tool{Name: "TaskUpdate", Input: []byte(`{"taskId":"1"}`)})
		if file := result.OutputFile(); file != "" {
			m.outputFiles = append(m.outputFiles, file)
		}
		m.addFlags(created != nil, updated != nil, result.OutputFile() != "")
	}
}

// plausibleCode keeps a long number from passing for an exit code.
func plausibleCode(code int) int {
	const firstCrashOnWindows, last = 0xC0000000, 0xCFFFFFFF
	if n := int64(code); (n < 0 || n > 255) && (n < firstCrashOnWindows || n > last) {
		return 1
	}
	return code
}

// maxSlots bounds the search on a line with very many texts. A CLI prints one result a line.
const maxSlots = 32

// keepMeaning starts from the original texts, and replaces each by the first standard wording that
// leaves the line's meaning as it was.
// Whatever it finds, no original is left.
func (r *Redactor) keepMeaning(d *draft, want meaning) {
	facts := func() string { return meaningOf(dialect.Decode(d.bytes(), 0)).facts }
	if len(d.slots) == 0 || facts() == want.facts {
		return
	}
	slots := d.slots[:min(len(d.slots), maxSlots)]
	for _, s := range slots {
		d.pieces[s.piece] = quoted(s.original)
	}
	for _, s := range slots {
		before, chosen := facts(), r.text(s.original)
		if len(want.failures) > 0 { // for want of one that fits in every way
			chosen = errorWording(want.failures[0])
		}
		for wording := range r.wordings(s.original, want) {
			if d.pieces[s.piece] = quoted(wording); facts() == before {
				chosen = wording
				break
			}
		}
		d.pieces[s.piece] = quoted(chosen)
	}
}

var createdStep = regexp.MustCompile(`^Task #(\S+)`)

// wordings ranges over the standard ones that may stand for a text, the plainest first.
func (r *Redactor) wordings(original string, want meaning) iter.Seq[string] {
	text := r.text(original)
	all := []string{
		text, "[Request interrupted by user]", "[Request interrupted by user for tool use]", "No response requested.", "(no content)",
		"Command running in background", "Task not found", "Operation stopped by hook", "<task-notification></task-notification>",
		"Not enough messages to compact.", "API Error: Request was aborted.", "Compaction canceled.", "[ede_diagnostic]", "No conversation found",
		"UserPromptSubmit operation blocked by hook:\nThe SDK host reconnected before its prompt hook answered",
		"File created successfully", "Permission to use it has been denied.",
		"This session is being continued from a previous conversation.\n" + text,
	}
	if found := createdStep.FindStringSubmatch(original); found != nil {
		all = append(all, "Task #"+r.id(found[1])+" created")
	}
	for _, code := range want.exitCodes {
		all = append(all, fmt.Sprintf("Exit code %d\n%s", code, text), fmt.Sprintf("Exit code %d\n[Request interrupted by user]", code))
	}
	for _, file := range want.outputFiles {
		all = append(all, "output_file: "+r.id(file), "Command running in background. Output is being written to: "+r.id(file))
	}
	tried := map[turns.Error]bool{}
	for _, failure := range want.failures[:min(len(want.failures), maxSlots)] {
		if failure.Message = ""; !tried[failure] {
			all, tried[failure] = append(all, errorWordings(failure)...), true
		}
	}
	return func(yield func(string) bool) {
		for _, layout := range [...]string{"%s", "<local-command-stdout>%s</local-command-stdout>", "<local-command-stdout>\n%s\n</local-command-stdout>"} {
			for _, wording := range all {
				if !yield(fmt.Sprintf(layout, wording)) {
					return
				}
			}
		}
	}
}

// causes has the standard wordings of each category. The first is the usual one.
var causes = map[turns.Category][]string{
	turns.CategoryUsageLimit:      {"You've hit your limit", "You're out of extra usage", "The daily quota is used up"},
	turns.CategoryRateLimit:       {"API Error: Rate limit reached", "API Error: Throttled (not your usage limit)"},
	turns.CategoryBilling:         {"Credit balance is too low"},
	turns.CategoryAuth:            {"Invalid API key", "This service is disabled for your org", "This organization has been disabled"},
	turns.CategoryRefusal:         {"API Error: This appears to violate our Usage Policy"},
	turns.CategoryContextTooLong:  {"Prompt is too long"},
	turns.CategoryMaxOutputTokens: {"API Error: The answer exceeded the output token maximum"},
	turns.CategoryOverloaded:      {"Overloaded"},
	turns.CategoryConnection:      {"Connection error."},
}

// labels gives a category a code that a wording can name.
var labels = map[turns.Category]string{
	turns.CategoryUsageLimit: "usage_limit_reached", turns.CategoryRateLimit: "rate_limit", turns.CategoryBilling: "billing_error",
	turns.CategoryAuth: "authentication_failed", turns.CategoryRefusal: "refusal", turns.CategoryContextTooLong: "prompt_too_long",
	turns.CategoryMaxOutputTokens: "max_output_tokens", turns.CategoryOverloaded: "overloaded", turns.CategoryConnection: "connection_failed",
	turns.CategoryServer: "server_error", turns.CategoryBadRequest: "invalid_request",
}

const anyCause = "API Error"

func errorWording(e turns.Error) string {
	if dialect.Throttled(e) {
		return causes[turns.CategoryRateLimit][1]
	}
	return append(slices.Clip(causes[e.Category]), "The cause is left out.")[0] + resetWording(e)
}

// errorWordings also has the causes of other categories, which a label or a status can outweigh.
func errorWordings(e turns.Error) (all []string) {
	phrases := append(slices.Clip(causes[e.Category]), anyCause, anyCause+" (error type "+cmp.Or(labels[e.Category], "unknown")+")")
	for _, category := range slices.Sorted(maps.Keys(causes)) {
		phrases = append(phrases, causes[category]...)
	}
	statuses := []string{""}
	if e.HTTPStatus != 0 {
		statuses = append(statuses, fmt.Sprintf(" (HTTP %d)", e.HTTPStatus))
	}
	for _, phrase := range phrases {
		for _, opening := range [...]string{"", "API Error: ", "Agent terminated early due to an API error: "} {
			for _, status := range statuses {
				all = append(all, opening+phrase+status+resetWording(e))
			}
		}
	}
	return all
}

func resetWording(e turns.Error) string {
	if !e.ResetsAt.IsZero() {
		return fmt.Sprintf(" · resets: limit reached|%d", e.ResetsAt.Unix())
	}
	return clockWording(e.ResetClock)
}

func clockWording(c turns.ResetClock) string {
	const leapYear = 2000
	if c.Zone == "" {
		return ""
	}
	layout := "Jan 2 at 3:04pm"
	if c.Month == 0 {
		layout = "3:04pm"
	}
	return fmt.Sprintf(" · resets %s (%s)", time.Date(leapYear, c.Month, c.Day, c.Hour, c.Minute, 0, 0, time.UTC).Format(layout), zone(c.Zone))
}
