package bridge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

// These are the recipes of docs/adapter.md and docs/transport.md, word for word.
// live_recipes_test.go runs each against the real CLI.

func ask(s *bridge.Session, in dialect.Input, decide func(*turns.RequestOpened) dialect.Answer) (*turns.TurnCompleted, error) {
	id, err := s.Submit(in)
	if err != nil {
		return nil, err
	}
	for e := range s.Events() {
		switch b := e.Body.(type) {
		case *turns.ItemDelta:
			fmt.Print(b.Text)
		case *turns.RequestOpened:
			if err := s.Answer(b.Request, decide(b)); err != nil && !errors.Is(err, bridge.ErrNoRequest) {
				return nil, err
			}
		case *turns.InputDropped:
			if b.Input == id {
				return nil, errors.New(b.Reason)
			}
		case *turns.TurnCompleted:
			if slices.Contains(b.Inputs, id) {
				return b, nil // its Status and Error say how it went
			}
		}
	}
	return nil, bridge.ErrClosed
}

func denyAll(*turns.RequestOpened) dialect.Answer {
	return dialect.Answer{Message: "Not allowed here."}
}

func runUnattended(ctx context.Context, opts bridge.Options, prompt string) error {
	opts.Retry, opts.MaxSilence = new(retry.Planner), 15*time.Minute
	s := bridge.Open(ctx, opts)
	go func() {
		for e := range s.Events() {
			if request, ok := e.Body.(*turns.RequestOpened); ok {
				_ = s.Answer(request.Request, denyAll(request)) // it fails only if the request is gone
			}
		}
	}()
	id, err := s.Send(prompt)
	if err == nil {
		_, err = s.Wait(ctx)
	}
	if work := s.Account(id); err == nil && (work.Status != turns.StatusCompleted || work.Blocked || work.WakeStatus != "") {
		err = fmt.Errorf("the work was not done: %+v", work)
	}
	return errors.Join(err, s.Close())
}

func describePicture(s *bridge.Session, path, caption string) (*turns.TurnCompleted, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file := dialect.File{MediaType: http.DetectContentType(data), Data: data}
	return ask(s, dialect.Input{Text: caption, Files: []dialect.File{file}, Verbatim: true}, denyAll)
}

func correct(ctx context.Context, s *bridge.Session, inputID, text string) error {
	withdrawn, err := s.Withdraw(ctx, inputID)
	if err != nil {
		return err
	}
	in := dialect.Input{Text: text}
	if !withdrawn { // the CLI has begun on it, so cut its turn short
		in.Priority = dialect.PriorityNow
	}
	_, err = s.Submit(in)
	return err
}

func switchModel(ctx context.Context, s *bridge.Session, model string) error {
	err := s.SetModel(ctx, model)
	var refusal *dialect.Refusal
	if errors.As(err, &refusal) {
		info, _ := s.Info(ctx)
		return fmt.Errorf("%w; the choices are %+v", refusal, info.Models)
	}
	return err
}

func decide(r *turns.RequestOpened) dialect.Answer {
	switch {
	case r.Kind == turns.RequestQuestion:
		choices := map[string]string{}
		for _, q := range r.Tool.Questions {
			choices[q.Text] = q.Options[0]
		}
		return dialect.Answer{Choices: choices}
	case r.Kind != turns.RequestPermission:
		return dialect.Answer{Message: "This host has no forms."}
	case r.Tool.Plan != "":
		return dialect.Answer{Allow: true, Plan: r.Tool.Plan + "\n\nAlso add tests.", Mode: "acceptEdits"}
	case r.Tool.Command == "touch done":
		return dialect.Answer{Allow: true, Always: true}
	}
	return dialect.Answer{Message: "That is out of bounds.", Interrupt: true}
}

func protectSecrets(opts *bridge.Options) {
	isSecret := func(path string) bool { return strings.Contains(strings.ToLower(filepath.Base(path)), ".env") }
	guard := func(_ context.Context, r dialect.HookRequest) (dialect.HookAnswer, error) {
		switch r.Tool.Name {
		case "Read", "Edit", "Write":
			target, _ := filepath.EvalSymlinks(r.Tool.Path) // a new file has none
			return dialect.HookAnswer{Deny: isSecret(r.Tool.Path) || isSecret(target), Reason: "It holds secrets."}, nil
		case "Bash":
			if slices.Contains([]string{"ls", "pwd", "git status"}, r.Tool.Command) {
				return dialect.HookAnswer{}, nil
			}
		case "Glob", "AskUserQuestion", "StructuredOutput":
			return dialect.HookAnswer{}, nil
		}
		return dialect.HookAnswer{Deny: true, Reason: "That could read secrets. Use Read, Edit or Write."}, nil
	}
	opts.Hooks = append(opts.Hooks, bridge.Hook{Event: "PreToolUse", Func: guard})
}

func offerDivision(opts *bridge.Options) {
	type fraction struct{ Top, Bottom int }
	type quotient struct{ Value int }
	server := mcp.NewServer(&mcp.Implementation{Name: "calc", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "divide", Description: "Divides two whole numbers."},
		func(_ context.Context, _ *mcp.CallToolRequest, in fraction) (*mcp.CallToolResult, quotient, error) {
			return nil, quotient{in.Top / in.Bottom}, nil
		})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, r mcp.Request) (result mcp.Result, err error) {
			defer func() { // the SDK runs each call in a goroutine of its own, and recovers none
				if p := recover(); p != nil {
					err = fmt.Errorf("panic: %v", p)
				}
			}()
			return next(ctx, method, r)
		}
	})
	opts.Servers = map[string]bridge.Server{"calc": func(ctx context.Context, conn io.ReadWriteCloser) error {
		return server.Run(ctx, &mcp.IOTransport{Reader: conn, Writer: conn})
	}}
	opts.Args = append(opts.Args, "--allowedTools", "mcp__calc")
}

func countBugs(ctx context.Context, opts bridge.Options) (int, error) {
	opts.AppendSystemPrompt = "You review Go code."
	opts.Agents = map[string]dialect.Agent{"reader": {Description: "Reads one file.", Prompt: "List its bugs.", Tools: []string{"Read"}}}
	opts.Schema = []byte(`{"type":"object","properties":{"bugs":{"type":"integer"}},"required":["bugs"]}`)
	if err := opts.Check(); err != nil {
		return 0, err
	}
	s := bridge.Open(ctx, opts)
	defer func() { _ = s.Close() }()
	done, err := ask(s, dialect.Input{Text: "Count the bugs."}, denyAll)
	if err != nil {
		return 0, err
	}
	if done.Error != nil {
		return 0, errors.New(done.Error.Message)
	}
	if done.StructuredOutput == nil {
		return 0, errors.New("no count yet: a background agent is still at work, or a hook blocked the prompt")
	}
	var found struct{ Bugs int }
	err = json.Unmarshal(done.StructuredOutput, &found)
	return found.Bugs, err
}

func tryAnotherWay(ctx context.Context, opts bridge.Options, old *bridge.Session, kept, undone *turns.TurnCompleted) (*bridge.Session, error) {
	if _, err := old.RewindFiles(ctx, undone.Inputs[0], false); err != nil {
		return nil, err
	}
	opts.Resume = bridge.Resume{SessionID: old.State().SessionID, Checkpoint: kept.Checkpoint, Fork: true}
	return bridge.Open(ctx, opts), old.Close()
}

func resumeWithHistory(ctx context.Context, opts bridge.Options, configDir, id string, show func(turns.Event)) (*bridge.Session, error) {
	path, err := transcript.Find(configDir, id) // "" is the CLI's own folder
	if err != nil {
		return nil, err
	}
	opts.Translator, opts.Resume = translator.New(translator.Options{}), bridge.Resume{SessionID: id}
	player := record.NewPlayer(opts.Translator)
	for r, err := range transcript.File(path).Records() {
		if err != nil {
			return nil, err
		}
		for _, e := range player.Apply(r) {
			if b, ok := e.Body.(*turns.SessionUpdated); ok && opts.Dir == "" {
				opts.Dir = b.CWD // the CLI looks for a session by the folder that it began in
			}
			show(e)
		}
	}
	return bridge.Open(ctx, opts), nil
}

func reopen(ctx context.Context, opts bridge.Options, saved bridge.Snapshot, deltas []turns.Event) (*bridge.Session, error) {
	tr, err := translator.Restore(saved.Translator, translator.Options{})
	if err != nil {
		return nil, err
	}
	if err := tr.CatchUp(deltas); err != nil {
		return nil, err
	}
	opts.Translator, opts.Saved, opts.Resume = tr, saved.Session, bridge.Resume{} // or it would rewind or fork again
	if saved.Retry != nil {
		opts.Retry = new(retry.Planner)
		if err := json.Unmarshal(saved.Retry, opts.Retry); err != nil {
			return nil, err
		}
	}
	return bridge.Open(ctx, opts), nil
}

func received(tr *translator.Translator, line []byte, stdin io.Writer) ([]turns.Event, error) {
	hook, ok := dialect.DecodeControl(line).(*dialect.HookRequest)
	if !ok || hook.Callback != dialect.HoldHook().Callback {
		return tr.Received(line), nil
	}
	events := tr.HookCalled(hook)
	_, err := stdin.Write(dialect.EncodeHold(hook, tr.MayHoldWake()))
	return events, err
}

func noteMissed(missed []dialect.Input, e turns.Event, sent map[string]dialect.Input) []dialect.Input {
	switch b := e.Body.(type) {
	case *turns.Notice:
		if b.Kind == turns.NoticeErased {
			missed = append(missed, dialect.Input{Text: b.Text})
		}
	case *turns.TurnCompleted:
		for _, id := range b.Inputs {
			if b.Undelivered && b.Status == turns.StatusInterrupted {
				missed = append(append(missed, sent[id].Earlier...), sent[id])
			}
		}
	}
	return missed
}
