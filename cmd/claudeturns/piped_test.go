package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/fakecli"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func pipeTo(t *testing.T, stdin io.Reader) (sent []string, stderr string, err error) {
	t.Helper()
	return pipeToCLI(t, stdin, `{"type":"result","subtype":"success"}`)
}

// pipeToCLI runs a prompt on a CLI whose turns take a minute, and returns what that CLI was sent.
// The CLI is in memory, so that the clock can be a fake one.
func pipeToCLI(t *testing.T, stdin io.Reader, result string) (sent []string, stderr string, err error) {
	t.Helper()
	cli := &fakecli.Transport{Script: func(c *fakecli.CLI) {
		for line := range c.Lines {
			sent = append(sent, line.Raw)
			time.Sleep(time.Minute)
			c.Write(fakecli.Init, result)
		}
	}}
	var notes bytes.Buffer
	a := testApp(stdin, io.Discard, &notes)
	var start opening
	err = a.openWith("Review @a.", &start)
	if err == nil {
		err = a.converse(bridge.Options{Transport: cli, AllowWakes: true, QuietSubagents: true}, "json", start)
	}
	return sent, notes.String(), err
}

func TestWhatIsPipedIsAttached(t *testing.T) {
	for name, c := range map[string]struct{ stdin, want string }{
		"a diff":  {"+ @b\r\n", `"data":"+ @b\r\n"},"title":"standard input"},{"type":"text","text":"Review @a."}]`},
		"nothing": {"", `"content":"Review @a."`},
		"a blank": {"\n", `"content":"Review @a."`},
		"UTF-16":  {"\xff\xfeo\x00k\x00", `"data":"ok"`},
		"Latin-1": {"caf\xe9 au lait", "\"data\":\"caf\uFFFD au lait\""},
		"a PNG":   {"\x89PNG\r\n\x1a\n", `"media_type":"image/png"`},
	} {
		synctest.Test(t, func(t *testing.T) {
			sent, stderr, err := pipeTo(t, strings.NewReader(c.stdin))
			if err != nil || len(sent) != 1 || !strings.Contains(sent[0], c.want) || stderr != "" {
				t.Errorf("%s: it sent %q and said %q (%v), want %s", name, sent, stderr, err, c.want)
			}
		})
	}
}

func TestAPipeThatCannotBeAttachedStartsNothing(t *testing.T) {
	for want, stdin := range map[string]io.Reader{
		"32 MiB": bytes.NewReader(make([]byte, maxPipedBytes+1)),
		"broken": io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("broken"))),
	} {
		if sent, _, err := pipeTo(t, stdin); sent != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("it sent %d lines (%v), want an error with %q", len(sent), err, want)
		}
	}
}

func TestASlowPipe(t *testing.T) {
	for name, c := range map[string]struct {
		// beforeFirst and beforeRest are the waits for the two halves.
		beforeFirst, beforeRest time.Duration
		lines                   int
		arrives                 bool
		says                    string
	}{
		"pauses":       {time.Second, time.Hour, 1, true, "Waiting"},
		"begins late":  {10 * time.Second, time.Hour, 2, true, "Nothing was piped"},
		"stays silent": {time.Hour, 0, 1, false, "Nothing was piped"},
	} {
		synctest.Test(t, func(t *testing.T) {
			stdin, pipe := io.Pipe()
			go func() {
				time.Sleep(c.beforeFirst)
				_, _ = io.WriteString(pipe, "first,")
				time.Sleep(c.beforeRest)
				_, _ = io.WriteString(pipe, "rest")
				_ = pipe.Close()
			}()
			sent, stderr, err := pipeTo(t, stdin)
			if err != nil || len(sent) != c.lines || strings.Contains(sent[c.lines-1], "first,rest") != c.arrives || !strings.Contains(stderr, c.says) {
				t.Errorf("%s: it sent %q and said %q (%v)", name, sent, stderr, err)
			}
			time.Sleep(2 * time.Hour) // the writer ends
		})
	}
}

// afterThePrompt is a pipe that is silent for longer than the prompt waits.
type afterThePrompt struct{ io.Reader }

func (r afterThePrompt) Read(p []byte) (int, error) {
	time.Sleep(2 * pipePatience)
	return r.Reader.Read(p)
}

func TestALatePipeHidesNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent, _, err := pipeToCLI(t, afterThePrompt{strings.NewReader("late")}, `{"type":"result","is_error":true,"api_error_status":400}`)
		if len(sent) != 1 || err == nil {
			t.Errorf("after a failure it sent %q (%v)", sent, err)
		}
		if _, _, err := pipeTo(t, afterThePrompt{iotest.ErrReader(errors.New("broken"))}); err == nil {
			t.Error("a broken pipe passed for a success")
		}
	})
}

func TestUnderNohupNothingIsPiped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if sent, _, err := pipeTo(t, iotest.ErrReader(&os.PathError{Err: syscall.EBADF})); len(sent) != 1 || err != nil {
			t.Errorf("it sent %q (%v)", sent, err)
		}
	})
}

func TestPipedPromptsHaveNoMentions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	execute("\uFEFFSee @a\n", runArgs("hello", "--record", path)...)
	if recording, _ := os.ReadFile(path); !strings.Contains(string(recording), `"text":"See @a"},{"type":"text","text":"`+dialect.EndBlock) {
		t.Errorf("it recorded %.400s", recording)
	}
}
