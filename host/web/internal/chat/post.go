package chat

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// Post is what a client asks for. Only its last message counts, since the thread has the others.
type Post struct {
	Thread string
	// Message is the id of that message. Input is set if it is the user's.
	Message string
	Input   *dialect.Input
	// Regenerates says that the client has dropped an answer, and wants another.
	Regenerates bool

	answers []answeredPart
	// since is the last event that the client had when it was asked.
	since int64
}

type answeredPart struct {
	Part
	request string
}

func (p answeredPart) bare() Part {
	return toolPart(p.ToolCallID, &turns.Tool{Name: p.ToolName, Input: p.Input})
}

// ReadPost passes over any field that it does not know, as an app may add some.
func ReadPost(body []byte) (post Post, err error) {
	var sent struct {
		ID       string            `json:"id"`
		Trigger  string            `json:"trigger"`
		Messages []json.RawMessage `json:"messages"`
	}
	var last struct {
		ID    string `json:"id"`
		Role  string `json:"role"`
		Parts []Part `json:"parts"`
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return post, fmt.Errorf("the body: %w", err)
	}
	if sent.ID == "" || len(sent.Messages) == 0 {
		return post, errors.New(`the body needs an "id" and some "messages"`)
	}
	if err := json.Unmarshal(sent.Messages[len(sent.Messages)-1], &last); err != nil {
		return post, fmt.Errorf("the last message: %w", err)
	}
	post = Post{Thread: sent.ID, Message: last.ID, Regenerates: sent.Trigger == "regenerate-message"}
	switch {
	case last.ID == "":
		err = errors.New("the last message has no id")
	case last.Role == roleUser:
		post.Input, err = inputOf(last.ID, last.Parts)
	case last.Role != roleAssistant:
		err = fmt.Errorf("the last message has the role %.40q", last.Role)
	case !post.Regenerates:
		err = post.readAnswers(last.Parts)
	}
	return post, err
}

func inputOf(id string, parts []Part) (*dialect.Input, error) {
	in := &dialect.Input{ID: inputID(id)}
	var texts []string
	for _, part := range parts {
		switch {
		case part.Type == typeText && part.Text != nil && *part.Text != "":
			texts = append(texts, *part.Text)
		case part.Type == typeFile:
			header, encoded, _ := strings.Cut(part.URL, ",")
			data, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil || !strings.HasPrefix(header, "data:") || !strings.HasSuffix(header, ";base64") {
				return nil, errors.New("a file must be a data URL in base64: the server fetches nothing")
			}
			in.Files = append(in.Files, dialect.File{MediaType: part.MediaType, Data: data, Title: part.Filename})
		}
	}
	in.Text = strings.Join(texts, "\n\n")
	return in, nil
}

// approvalID also says how far its client has got, which a POST does not.
func approvalID(seq int64, request string) string { return strconv.FormatInt(seq, 10) + ":" + request }

func (p *Post) readAnswers(parts []Part) error {
	for _, part := range parts {
		if part.State != toolIsAnswered || part.Approval == nil {
			continue
		}
		digits, request, _ := strings.Cut(part.Approval.ID, ":")
		seq, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || part.Approval.Approved == nil || part.ToolCallID == "" {
			return fmt.Errorf("%.80q is not the answer to an approval of this server's", part.Approval.ID)
		}
		p.answers, p.since = append(p.answers, answeredPart{part, request}), max(p.since, seq)
	}
	if p.answers == nil {
		return errors.New("the last message is the assistant's, and answers no approval")
	}
	return nil
}

// AnswerTo returns the client's, if it has given one.
func (p Post) AnswerTo(request *view.Request) (answer dialect.Answer, isAnswered bool, err error) {
	for _, part := range p.answers {
		if part.request == request.Request && request.Tool != nil {
			answer, err = answerOf(*part.Approval, request.Tool.Questions)
			return answer, true, err
		}
	}
	return answer, false, nil
}

// answerOf takes the reason as that for a denial, as the word "always", or as what answers the questions.
func answerOf(given approval, questions []turns.Question) (dialect.Answer, error) {
	switch {
	case !*given.Approved:
		return dialect.Answer{Message: given.Reason}, nil
	case len(questions) == 0:
		return dialect.Answer{Allow: true, Always: given.Reason == "always"}, nil
	}
	var choices map[string]string
	isObject := json.Unmarshal([]byte(given.Reason), &choices) == nil && len(choices) > 0
	switch {
	case len(questions) == 1 && given.Reason != "" && (!isObject || choices[questions[0].Text] == ""):
		choices = map[string]string{questions[0].Text: given.Reason}
	case !isObject:
		return dialect.Answer{}, errors.New(`the "reason" must be the answer, or for several questions a JSON object with a string for each`)
	}
	return dialect.Answer{Choices: choices}, nil
}
