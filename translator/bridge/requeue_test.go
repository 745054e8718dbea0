package bridge_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
)

// This file is about what a durable session writes to the CLI after one that has ended.

// nextPrompts lists the words with a capital Z of each prompt that the next CLI gets.
func (s stage) nextPrompts() string {
	p := s.clis.Next()
	if _, resumes := dialect.FlagValue(p.Args, "--resume"); resumes {
		p.Reply("initialize", "{}")
	}
	synctest.Wait()
	var prompts []string
	for _, line := range p.Heard() {
		if line.Kind == fakecli.Prompt {
			prompts = append(prompts, textsOf(line))
		}
	}
	return strings.Join(prompts, ", ")
}

func mirrored(row string) string {
	return fmt.Sprintf(`{"type":"transcript_mirror","filePath":"/projects/p/s.jsonl","entries":[{"parentUuid":null,%s}]}`, row)
}

func TestARequeuedPromptStillCarriesWhatWasMissed(t *testing.T) {
	onStage(t, durable(), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		p.Print(fakecli.Say("One."), fakecli.Done)
		s.erase(p, dialect.Input{Text: "Zerased."})
		s.send("Znext.")
		p.Expect("Zerased.", "Znext.")
		if p.Crash(); s.nextPrompts() != "Zerased Znext" {
			t.Errorf("the next CLI got %v", s.clis.Latest().Heard())
		}
	})
}

func TestAnInputThatComesAsItsCLIEndsGoesBehindThatOnesQueue(t *testing.T) {
	onStage(t, durable(), func(t *testing.T, s stage) {
		p := s.beginAt(0)
		s.send("Zfirst.")
		p.Expect("Zfirst.")
		p.Print(fakecli.NoConversation)
		s.send("Zsecond.")
		p.ExpectNothing()
		p.Crash()
		if got := s.nextPrompts(); got != "Zfirst, Zsecond" {
			t.Errorf("the next CLI got %q", got)
		}
	})
}

func TestWhatTheMirrorHasIsNotSaidAgain(t *testing.T) {
	opts := durable()
	opts.Mirror = true
	onStage(t, opts, func(t *testing.T, s stage) {
		first, merged := s.send("Zfirst."), s.send("Zmerged.")
		p := s.clis.Next()
		p.Print(fakecli.Lifecycle(first, "started"), fakecli.Lifecycle(merged, "started"))
		p.Print(fakecli.With(fakecli.InitOf("s"), `"claude_code_version":"2.1.358"`), fakecli.AgentStarted)
		p.Print(mirrored(fmt.Sprintf(`"uuid":%q`, merged)))
		p.Print(fakecli.With(fakecli.TaskEnded, `"summary":"Zreport."`), mirrored(`"uuid":"r","text":"<task-id>k</task-id>"`))
		p.Crash()
		s.retryNow()
		s.send("Znext.")
		if got := s.nextPrompts(); got != ", Znext" { // the retry only says to continue
			t.Errorf("the next CLI got %q", got)
		}
	})
}

func TestInputsAreTakenBackFromTheEndOfTheQueue(t *testing.T) {
	onStage(t, durable(), func(_ *testing.T, s stage) {
		p := s.beginAt(0)
		first, second := s.send("One."), s.send("Two.")
		p.Expect("One.")
		p.Expect("Two.")
		s.WindDown()
		p.Expect("cancel_async_message", second)
		p.Expect("cancel_async_message", first)
	})
}
