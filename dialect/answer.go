package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/claudeturns/claudeturns/turns"
)

// This file writes the host's answer to a permission request or a question.

// Answer is the host's reply to a request. The zero value denies it.
type Answer struct {
	// Allow lets the tool run.
	Allow bool
	// Always, with Allow, also allows later calls of this kind; see [AlwaysGrants].
	Always bool
	// Grant, with Allow, makes these changes to the permissions. Pick them from the
	// request's Suggestions, or write your own. No Destination means the session, and
	// rules with no Behavior allow.
	Grant []turns.Suggestion
	// Mode, with Allow, is the permission mode to go on in, such as "acceptEdits".
	Mode string
	// Plan, with Allow, takes the place of the plan that is approved.
	Plan string
	// Input, if set, is a JSON object that the tool runs with in place of its own.
	Input json.RawMessage
	// Choices answers a question, and implies Allow. It maps each
	// [turns.Question.Text] to an option, several joined by ", ", or free text.
	Choices map[string]string
	// Message tells the model why the request is denied.
	Message string
	// Interrupt denies the request, and also ends the turn.
	Interrupt bool
	// Raw, if set, is the whole response. A request of kind "other" needs it;
	// without it, such a request is answered with an error that holds Message.
	Raw json.RawMessage
}

const (
	planTool         = "ExitPlanMode"
	modeForEdits     = "acceptEdits"
	keptInTheSession = "session"
)

type decision struct {
	Behavior    string                     `json:"behavior"`
	Input       map[string]json.RawMessage `json:"updatedInput,omitzero"`
	Permissions []permissionUpdate         `json:"updatedPermissions,omitempty"`
	Message     string                     `json:"message,omitempty"`
	Interrupt   bool                       `json:"interrupt,omitempty"`
}

// EncodeAnswer returns the reply to a request, ending in a newline. It fails if the
// answer holds invalid JSON, contradicts itself, or does not fit the request: it allows
// what is no tool call, has a choice that matches no question, or edits what is no plan.
func EncodeAnswer(request *turns.RequestOpened, answer Answer) ([]byte, error) {
	response, message := answer.Raw, cmp.Or(answer.Message, "The host denied the request.")
	var err error
	switch allow := answer.allows(); {
	case len(answer.Raw) > 0:
	case allow && answer.Interrupt:
		err = errors.New("it cannot both allow and interrupt")
	case !allow && (len(answer.Grant) > 0 || answer.Mode != "" || answer.Plan != ""):
		err = errors.New("a Grant, a Mode or a Plan needs Allow")
	case request.Tool == nil && (allow || answer.Interrupt):
		err = errors.New("it is no tool call, so it needs a Raw answer")
	case request.Tool == nil:
		return EncodeError(request.Request, message), nil
	case allow:
		response, err = encodeAllow(request, answer)
	default:
		response, err = json.Marshal(decision{Behavior: "deny", Message: message, Interrupt: answer.Interrupt})
	}
	var line []byte
	if err == nil {
		line, err = encodeSuccess(request.Request, response)
	}
	if err != nil {
		return nil, fmt.Errorf("answer to request %q: %w", request.Request, err)
	}
	return line, nil
}

// Grants returns all that the answer changes in the permissions, by Always, Grant and Mode, in that order.
func (a Answer) Grants(request *turns.RequestOpened) []turns.Suggestion {
	if len(a.Raw) > 0 || !a.allows() {
		return nil
	}
	grants := slices.Clone(a.Grant)
	if a.Always {
		grants = append(AlwaysGrants(request), grants...)
	}
	if a.Mode != "" {
		grants = append(grants, turns.Suggestion{Kind: turns.SuggestSetMode, Mode: a.Mode})
	}
	return grants
}

func (a Answer) allows() bool { return a.Allow || len(a.Choices) > 0 }

func encodeAllow(request *turns.RequestOpened, answer Answer) ([]byte, error) {
	input, err := allowedInput(request.Tool, answer)
	if err != nil {
		return nil, err
	}
	d := decision{Behavior: "allow", Input: input}
	for _, grant := range answer.Grants(request) {
		if err := checkGrant(grant); err != nil {
			return nil, err
		}
		d.Permissions = append(d.Permissions, updateOf(grant))
	}
	return json.Marshal(d)
}

func allowedInput(tool *turns.Tool, answer Answer) (map[string]json.RawMessage, error) {
	text := answer.Input
	if len(text) == 0 {
		text = tool.Input
	}
	var input map[string]json.RawMessage
	if len(text) > 0 {
		if err := json.Unmarshal(text, &input); err != nil {
			return nil, fmt.Errorf("the tool's input: %w", err)
		}
	}
	if input == nil {
		input = map[string]json.RawMessage{} // older CLIs insist on the field
	}
	if len(answer.Choices) > 0 {
		if err := checkChoices(answer.Choices, decodeQuestions(objectOf(text).get("questions"))); err != nil {
			return nil, err
		}
		input["answers"], _ = json.Marshal(answer.Choices) // strings always encode
	}
	if answer.Plan != "" {
		if tool.Name != planTool {
			return nil, errors.New("it asks for the approval of no plan")
		}
		input["plan"] = json.RawMessage(quote(answer.Plan))
	}
	return input, nil
}

func checkChoices(choices map[string]string, questions []turns.Question) error {
	var asked []string
	for _, q := range questions {
		asked = append(asked, q.Text)
	}
	for _, text := range slices.Sorted(maps.Keys(choices)) {
		if !slices.Contains(asked, text) {
			return fmt.Errorf("the choice for %q matches no question; it asks %q", text, asked)
		}
	}
	return nil
}
