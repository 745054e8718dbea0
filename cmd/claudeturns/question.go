package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// This file words a request for the person at the terminal, and reads their reply.

// dialogue is a request that waits for the person.
type dialogue struct {
	request *turns.RequestOpened
	choices map[string]string
	next    int // the question to ask
	stage   stage
}

type stage int

const (
	waiting   stage = iota // for the keyboard to rest
	printed                // but a key came meanwhile
	listening              // only now is a key an answer
)

func (d *dialogue) question() *turns.Question {
	if questions := d.request.Tool.Questions; d.next < len(questions) {
		return &questions[d.next]
	}
	return nil
}

// label stands before the answer. It is short, to leave room on a narrow terminal.
func (d *dialogue) label() string {
	switch {
	case d.question() != nil:
		return "Your answer: "
	case len(dialect.AlwaysGrants(d.request)) > 0:
		return "Allow? [y/a/N] "
	}
	return "Allow? [y/N] "
}

var refusal = regexp.MustCompile(`(?i)^no?(?:$|[\s,.:;-]+)`)

// reply reports false if a further question is to be asked. Only a plain yes allows.
func (d *dialogue) reply(line string) (answer dialect.Answer, complete bool) {
	line = strings.TrimSpace(line)
	switch q, word := d.question(), strings.ToLower(line); {
	case q != nil && line != "":
		d.choices[q.Text], d.next, d.stage = choose(q, line), d.next+1, waiting
		return dialect.Answer{Choices: d.choices}, d.question() == nil
	case word == "y" || word == "yes":
		return dialect.Answer{Allow: true}, true
	case (word == "a" || word == "always") && len(dialect.AlwaysGrants(d.request)) > 0:
		return dialect.Answer{Allow: true, Always: true}, true
	}
	return dialect.Answer{Message: text.Join(" They said: ", "The user denied it.", refusal.ReplaceAllString(line, ""))}, true
}

// choose turns numbers into their options. Anything else is the person's own answer.
func choose(q *turns.Question, line string) string {
	var chosen []string
	for field := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
		n, err := strconv.Atoi(field)
		if err != nil || n < 1 || n > len(q.Options) {
			return line
		}
		chosen = append(chosen, q.Options[n-1])
	}
	return cmp.Or(strings.Join(chosen, ", "), line)
}

// sheet is a request as it is printed.
type sheet struct {
	strings.Builder
	width  int
	colour text.Colour
}

// say prints our own words, or the model's prose.
func (s *sheet) say(indent string, tone text.Tone, words string) {
	for line := range text.Wrap(words, s.width-len(indent)) {
		s.WriteString(indent + s.colour.Paint(tone, string(line)) + "\n")
	}
}

// quote prints an exact text with every space, behind a bar, so that none of it can pass for our words.
// A broken bar marks the rest of a line that was too long.
func (s *sheet) quote(tone text.Tone, exact string) {
	for line := range strings.SplitSeq(exact, "\n") {
		for bar := "  │ "; bar == "  │ " || line != ""; bar = "  ┊ " {
			part := text.Head(line, max(2, s.width-text.Columns(bar)))
			s.WriteString(s.colour.Paint(text.Quiet, bar) + s.colour.Paint(tone, part) + "\n")
			line = line[len(part):]
		}
	}
}

func (s *sheet) describe(d *dialogue) {
	if q := d.question(); q != nil {
		s.question(q)
		return
	}
	tool := d.request.Tool
	name := text.Brief(text.Exact(tool.Name), 200)
	if d.request.TaskID != "" {
		name = "For a background agent, " + name
	}
	switch {
	case tool.Plan != "":
		s.say("", text.Strong, "The agent asks you to approve this plan:")
		for line := range text.Wrap(tool.Plan, s.width-4) {
			s.quote(text.Plain, string(line))
		}
		s.warning(d.request)
		s.say("", text.Quiet, `y approves it. n goes on planning, and so does "no, because …", which the model reads.`)
		return
	case tool.Command != "":
		s.command(name, tool)
	case len(tool.Edits) > 0:
		s.say("", text.Strong, name+" wants to change "+oneLine(tool.Path)+":")
		for _, line := range show.Diff(show.WithOldText(tool)) {
			s.quote(line.Tone, strings.ReplaceAll(line.Text, "\t", "→   "))
		}
		if len(tool.Edits) == 1 {
			s.fields(tool.Input, tool.Path, tool.Edits[0].Old, tool.Edits[0].New)
		}
	default:
		s.say("", text.Strong, name+" wants to run with:")
		s.fields(tool.Input)
	}
	s.warning(d.request)
	s.choices(dialect.AlwaysGrants(d.request))
}

// warning is quoted, since it can repeat the model's words.
func (s *sheet) warning(request *turns.RequestOpened) {
	if request.Warning == "" {
		return
	}
	s.say("", text.Warning, "The CLI says:")
	for line := range text.Wrap(request.Warning, s.width-4) {
		s.quote(text.Warning, string(line))
	}
}

func oneLine(words string) string { return strings.ReplaceAll(text.Exact(words), "\n", `\n`) }

func (s *sheet) command(name string, tool *turns.Tool) {
	const screenful = 20
	s.say("", text.Strong, name+" wants to run:")
	before, exact := s.Len(), text.Exact(tool.Command)
	s.quote(text.Plain, exact)
	if lines := strings.Count(s.String()[before:], "\n"); lines > screenful {
		s.say("", text.Warning, "That is "+text.Count(lines, "line")+": scroll up to read it all.")
	}
	if hidden := strings.Count(exact, `\`) - strings.Count(tool.Command, `\`); hidden > 0 {
		s.say("", text.Warning, "It holds "+text.Count(hidden, "hidden character")+", spelt out above.")
	}
	s.fields(tool.Input, tool.Command)
}

// fields prints a call's input. For each text that has been shown, it leaves out one field.
func (s *sheet) fields(input json.RawMessage, shown ...string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) != nil {
		s.quote(text.Plain, text.Exact(string(input)))
	}
	keysOf := map[string][]string{}
	for key, value := range fields {
		var words *string
		if json.Unmarshal(value, &words) == nil && words != nil {
			keysOf[*words] = append(keysOf[*words], key)
		}
	}
	for _, words := range shown {
		if keys := keysOf[words]; len(keys) == 1 { // of two that are alike, it is not known which was shown
			delete(fields, keys[0])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		s.quote(text.Quiet, oneLine(key+": "+string(fields[key])))
	}
}

func (s *sheet) choices(grants []turns.Suggestion) {
	s.say("", text.Quiet, `y allows it once. n denies it, and so does "no, because …", which the model reads.`)
	if len(grants) > 0 {
		s.say("", text.Quiet, "a allows it, and for the rest of this run:")
	}
	for _, allowed := range show.Grants(grants) {
		s.say("  ", text.Warning, oneLine(allowed))
	}
}

func (s *sheet) question(q *turns.Question) {
	s.say("", text.Strong, text.Join(": ", q.Header, q.Text))
	for i, option := range q.Options {
		s.say("  ", text.Plain, fmt.Sprintf("%d. %s", i+1, option))
		if i < len(q.Descriptions) && q.Descriptions[i] != "" {
			s.say("     ", text.Quiet, q.Descriptions[i])
		}
	}
	if q.Multiple {
		s.say("", text.Quiet, "Give numbers, or your own words.")
	} else {
		s.say("", text.Quiet, "Give a number, or your own words.")
	}
}
