package session

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// This file tells whose words a text in the user's role is. Most are no person's.

// speech is what a message or a queued prompt holds, without tool results.
type speech struct {
	// text is without the context that the CLI or an IDE put around it.
	text string
	// files has its images and documents.
	files []json.RawMessage
	// interrupt is the CLI's mark of an interrupt, if there is one.
	interrupt string
	// reports has the task notifications, which can be inside such context.
	reports []report
}

var interruptMark = regexp.MustCompile(`^\[Request interrupted by user[^\]]*\]?`)

func speechOf(content gjson.Result) speech {
	var (
		s     speech
		texts []string
	)
	for _, block := range content.Array() { // a string is a list of one
		switch kind := block.Get("type").Str; {
		case block.Type == gjson.String:
			texts = append(texts, s.sift(block.Str))
		case kind == "text":
			texts = append(texts, s.sift(block.Get("text").Str))
		case kind == "image" || kind == "document":
			s.files = append(s.files, json.RawMessage(block.Raw))
		}
	}
	s.text = strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
	return s
}

// sift returns the part of a text that may be a person's.
func (s *speech) sift(text string) string {
	if mark := interruptMark.FindString(text); mark != "" {
		s.interrupt, text = mark, strings.TrimSpace(text[len(mark):])
	}
	if isNotification(text) {
		s.reports = append(s.reports, reportsIn(text)...)
		return ""
	}
	return withoutContext(text)
}

func (s *speech) isEmpty() bool { return s.text == "" && len(s.files) == 0 }

var contextTag = regexp.MustCompile(`^\s*<(ide_\w+|system-reminder|user-prompt-submit-hook|session-start-hook)>`)

// withoutContext takes whole elements of context off both ends of a text.
func withoutContext(text string) string {
	for {
		found := contextTag.FindStringSubmatch(text)
		if found == nil {
			break
		}
		_, rest, closed := strings.Cut(text, "</"+found[1]+">")
		if !closed {
			break
		}
		text = strings.TrimSpace(rest)
	}
	for {
		start := strings.LastIndex(text, "\n<ide_")
		found := contextTag.FindStringSubmatch(text[max(0, start):])
		if start < 0 || found == nil || !strings.HasSuffix(strings.TrimSpace(text), "</"+found[1]+">") {
			return text
		}
		text = strings.TrimSpace(text[:start])
	}
}

var (
	notificationStart = regexp.MustCompile(`^\s*(?:<(?:task|bash|agent)-notification>|(?:<system-reminder>\s*)?\[SYSTEM NOTIFICATION)`)
	// peerMessage can follow a line of introduction.
	peerMessage  = regexp.MustCompile(`^\s*(?:[^\n<]{1,200}:\s*\n\s*)?<(?:teammate-message|agent-message|cross-session-message)[\s>]`)
	hookFeedback = regexp.MustCompile(`^\w+ hook feedback:`)
)

func isNotification(text string) bool { return notificationStart.MatchString(text) }

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func isCaveat(text string) bool {
	return startsWithAny(text, "<local-command-caveat>", "Caveat: The messages below")
}

// isHookStop matches the note that follows a prompt which a hook stopped.
func isHookStop(text string) bool {
	const note = "Operation stopped by hook"
	return text == note || strings.HasPrefix(text, note+": ")
}

// isPersons is for the kind of an origin.
func isPersons(origin string) bool { return origin == "" || origin == "human" || origin == "sdk" }

// wakeOrigin is "" unless something other than a person sent the speech. origin is what the row says.
func (s *speech) wakeOrigin(origin string) string {
	switch {
	case !isPersons(origin):
		return origin
	case len(s.reports) > 0 && s.isEmpty():
		return "task-notification"
	case origin != "human" && peerMessage.MatchString(s.text):
		return "peer"
	}
	return ""
}

// tag returns what stands between <name> and </name>.
func tag(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	inner, _, _ := strings.Cut(rest, "</"+name+">")
	return inner
}
