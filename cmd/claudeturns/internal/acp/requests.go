package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// ask is called with the lock held. Whatever goes wrong, the CLI gets a denial, so no agent is left waiting.
func (s *session) ask(request *turns.RequestOpened) {
	if request.Tool == nil { // the bridge refuses those
		return
	}
	ctx, withdraw := context.WithCancel(s.agent.life)
	s.asking[request.Request] = withdraw
	call := sdk.ToolCallUpdate{
		ToolCallId: s.shown.callID(s.shown.requests[request.Request]), Title: sdk.PatchSet(s.shown.title(request.Tool)),
		Status: sdk.PatchSet(sdk.ToolCallStatusPending), RawInput: sdk.PatchSet(request.Tool.Input),
	}
	if kind, ok := toolKinds[kindOf(request.Tool)]; ok {
		call.Kind = sdk.PatchSet(kind)
	}
	if content := append(verbatim(text.Safe(request.Warning)), s.shown.proposal(show.WithOldText(request.Tool))...); content != nil {
		call.Content = sdk.PatchSet(content)
	}
	put := s.askPermission
	if request.Kind == turns.RequestQuestion {
		put = s.askQuestions
	}
	go func() {
		answer, err := put(ctx, request, call)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			err = s.cli.Answer(request.Request, answer)
		}
		if err != nil {
			_ = s.cli.Answer(request.Request, dialect.Answer{Message: "The user could not be asked: " + err.Error()}) // or the request is gone
		}
	}()
}

type offer struct {
	kind   sdk.PermissionOptionKind
	name   string
	answer dialect.Answer
}

// offers puts the refusal first if the CLI wants no stray key to allow the call.
func offers(request *turns.RequestOpened) []offer {
	all := toolOffers(request)
	if request.Tool.Plan != "" {
		all = planOffers()
	}
	if request.OnlyOnce {
		all = slices.DeleteFunc(all, func(o offer) bool { return o.kind == sdk.PermissionOptionKindAllowAlways })
	}
	if request.DefaultNo {
		slices.Reverse(all)
	}
	return all
}

func planOffers() []offer {
	return []offer{
		{sdk.PermissionOptionKindAllowOnce, "Approve, and ask before edits", dialect.Answer{Allow: true, Mode: modeAsk}},
		{sdk.PermissionOptionKindAllowAlways, "Approve, and accept edits and commands such as rm and mv", dialect.Answer{Allow: true, Mode: modeEdits}},
		{sdk.PermissionOptionKindRejectOnce, "Keep planning", dialect.Answer{Message: "The user did not approve the plan. Ask what to change."}},
	}
}

func toolOffers(request *turns.RequestOpened) []offer {
	all := []offer{{sdk.PermissionOptionKindAllowOnce, "Allow", dialect.Answer{Allow: true}}}
	if allowed := show.Grants(dialect.AlwaysGrants(request)); len(allowed) > 0 {
		name := "Always allow " + text.Exact(strings.Join(allowed, ", ")) + " in this session"
		all = append(all, offer{sdk.PermissionOptionKindAllowAlways, name, dialect.Answer{Allow: true, Always: true}})
	}
	return append(all, offer{sdk.PermissionOptionKindRejectOnce, "Reject", dialect.Answer{Message: "The user denied it."}})
}

func (s *session) askPermission(ctx context.Context, request *turns.RequestOpened, call sdk.ToolCallUpdate) (dialect.Answer, error) {
	question, all := sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: call}, offers(request)
	for _, o := range all {
		question.Options = append(question.Options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(o.kind), Kind: o.kind, Name: o.name})
	}
	reply, err := sdk.SendRequest[sdk.RequestPermissionResponse](s.agent.conn, ctx, sdk.ClientMethodSessionRequestPermission, question)
	for _, o := range all {
		if chosen := reply.Outcome.Selected; chosen != nil && string(chosen.OptionId) == string(o.kind) {
			return o.answer, err
		}
	}
	return dialect.Answer{Message: "The user cancelled it."}, err
}

// form is an elicitation/create. Each question has a field for its options, and one for other words.
type form struct {
	Mode    string         `json:"mode"`
	Session sdk.SessionId  `json:"sessionId"`
	Call    sdk.ToolCallId `json:"toolCallId"`
	Message string         `json:"message"`
	Schema  field          `json:"requestedSchema"`
}

type field struct {
	Type        string           `json:"type,omitempty"`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Fields      map[string]field `json:"properties,omitempty"`
	OneOf       []option         `json:"oneOf,omitempty"`
	AnyOf       []option         `json:"anyOf,omitempty"`
	Items       *field           `json:"items,omitempty"`
}

type option struct {
	Value       string `json:"const"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
}

type filledForm struct {
	Action  string                     `json:"action"`
	Content map[string]json.RawMessage `json:"content"`
}

func fieldNames(question int) (chosen, other string) {
	chosen = fmt.Sprint("question_", question+1)
	return chosen, chosen + "_other"
}

func fieldOf(q turns.Question) field {
	var options []option
	for i, label := range q.Options {
		options = append(options, option{Value: label, Title: label})
		if i < len(q.Descriptions) {
			options[i].Description = q.Descriptions[i]
		}
	}
	if q.Multiple {
		return field{Type: "array", Title: q.Header, Description: q.Text, Items: &field{AnyOf: options}}
	}
	return field{Type: "string", Title: q.Header, Description: q.Text, OneOf: options}
}

func (s *session) askQuestions(ctx context.Context, request *turns.RequestOpened, call sdk.ToolCallUpdate) (dialect.Answer, error) {
	questions := request.Tool.Questions
	f := form{Mode: "form", Session: s.id, Call: call.ToolCallId, Schema: field{Type: "object", Fields: map[string]field{}}}
	for i, q := range questions {
		chosen, other := fieldNames(i)
		f.Message, f.Schema.Fields[chosen], f.Schema.Fields[other] = text.Join("\n", f.Message, q.Text), fieldOf(q), field{Type: "string", Title: "Other"}
	}
	reply, err := sdk.SendRequest[filledForm](s.agent.conn, ctx, sdk.ClientMethodElicitationCreate, f)
	choices := map[string]string{}
	for i, q := range questions {
		chosen, other := fieldNames(i)
		if words := text.Join(", ", wordsOf(reply.Content[chosen]), wordsOf(reply.Content[other])); words != "" {
			choices[q.Text] = words
		}
	}
	if reply.Action != "accept" || len(choices) == 0 {
		return dialect.Answer{Message: "The user chose not to answer."}, err
	}
	return dialect.Answer{Choices: choices}, err
}

// wordsOf takes a string or a list of them. Any other value is no answer.
func wordsOf(value json.RawMessage) string {
	var (
		one     string
		several []string
	)
	_, _ = json.Unmarshal(value, &one), json.Unmarshal(value, &several)
	return cmp.Or(one, strings.Join(several, ", "))
}
