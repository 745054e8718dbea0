package host_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/internal/fakecli"
)

// script makes a fake CLI accept every call, and do as each prompt's first word says, with the number after it:
//
//	stream N   prints N deltas
//	drip N     prints N deltas, a millisecond apart, until it is interrupted
//	stall N    prints N deltas, and waits
//	work N     takes N seconds, unless it is interrupted
//	limit N    fails on a usage limit, whose retry is due in N seconds if there is no jitter
//	fail N     fails on the HTTP status N
//	ask        waits for a permission, unless it is interrupted
//	agent      leaves a background agent running
//	shell      leaves a background shell running
//	ignore     prints nothing
type script struct {
	// ignoresRetries makes it print nothing for one.
	ignoresRetries bool
	// stallsAtIgnore makes it take up nothing after a prompt that it ignores.
	stallsAtIgnore bool
	// note, if set, is told of each line first.
	note func(*fakecli.CLI, fakecli.Line)
	// session, if set, makes it keep a conversation.
	session *fakeSession
}

func (s script) run(cli *fakecli.CLI) {
	// replies has the interrupts and the answers.
	prompts, replies := make(chan fakecli.Line, 100), make(chan string, 100)
	var queued sync.Map // has the ids of the prompts that can still be withdrawn
	go func() {
		defer close(prompts)
		defer close(replies)
		for line := range cli.Lines {
			if s.note != nil {
				s.note(cli, line)
			}
			if line.Kind == fakecli.Call {
				_, wasQueued := queued.LoadAndDelete(gjson.Get(line.Raw, "request.message_uuid").Str)
				cli.Write(fakecli.Response(line.ID, fmt.Sprintf(`{"cancelled":%t}`, wasQueued)))
			}
			if line.Kind == fakecli.Prompt {
				queued.Store(line.ID, true)
				prompts <- line
			} else if line.Kind == fakecli.Answer || line.Text == "interrupt" {
				replies <- line.Text
			}
		}
	}()
	for prompt := range prompts {
		if _, isQueued := queued.LoadAndDelete(prompt.ID); isQueued {
			s.answer(cli, prompt, replies)
		}
	}
}

func (s script) answer(cli *fakecli.CLI, prompt fakecli.Line, replies <-chan string) {
	verb, rest, _ := strings.Cut(prompt.Text, " ")
	number, _, _ := strings.Cut(rest, " ")
	n, _ := strconv.Atoi(number)
	switch {
	case verb == "ignore" && s.stallsAtIgnore:
		cli.Wait()
	case verb == "ignore", verb == "Please" && s.ignoresRetries:
	case slices.Contains(cli.Args, "--resume=gone"):
		cli.Write(fakecli.With(fakecli.NoConversation, `"session_id":"gone"`))
	case s.session != nil:
		s.session.answer(cli, prompt, func() string { return obey(cli, verb, n, replies) })
	default:
		cli.Write(fakecli.Lifecycle(prompt.ID, "started"), fakecli.InitOf("s1"))
		cli.Write(obey(cli, verb, n, replies), fakecli.Lifecycle(prompt.ID, "completed"))
	}
}

// obey prints the middle of a turn, and returns its result.
func obey(cli *fakecli.CLI, verb string, n int, replies <-chan string) string {
	switch verb {
	case "stream", "drip", "stall":
		var whole strings.Builder
		for range n {
			text := fmt.Sprint(time.Now().UnixMicro(), " ") // for a benchmark of the delay
			whole.WriteString(text)
			if cli.Write(fakecli.Delta(text)); verb == "drip" && isCutShort(time.Millisecond, replies) {
				return fakecli.Aborted
			}
		}
		if verb == "stall" {
			<-replies
			return fakecli.Aborted
		}
		cli.Write(fakecli.Say(whole.String()))
	case "work":
		if isCutShort(time.Duration(n)*time.Second, replies) {
			return fakecli.Aborted
		}
	case "limit":
		return fakecli.Failure(fmt.Sprint("Claude AI usage limit reached|", time.Now().Unix()-15+int64(n)))
	case "fail":
		return fakecli.APIError(n)
	case "ask":
		cli.Write(fakecli.Permission("r1"))
		reply := <-replies
		if reply == "interrupt" {
			return fakecli.Aborted
		}
		cli.Write(fakecli.Say(reply))
	case "agent":
		cli.Write(fakecli.AgentStarted)
	case "shell":
		cli.Write(fakecli.ShellStarted)
	}
	return fakecli.Result("Done.")
}

func isCutShort(wait time.Duration, replies <-chan string) bool {
	select {
	case <-replies:
		return true
	case <-time.After(wait):
		return false
	}
}

// noteOf is "PID ID TEXT | ARGUMENTS" for a prompt. A call has "-" and its subtype, and an answer
// "- answered". The setup has no note.
func noteOf(pid int, cli *fakecli.CLI, line fakecli.Line) string {
	switch {
	case line.Kind == fakecli.Answer:
		line.ID, line.Text = "-", "answered"
	case line.Kind == fakecli.Call && (line.Text == "initialize" || line.Text == "get_usage"):
		return ""
	case line.Kind == fakecli.Call:
		line.ID = "-"
	}
	return fmt.Sprintln(pid, line.ID, line.Text, "|", strings.Join(cli.Args, " "))
}
