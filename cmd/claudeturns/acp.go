package main

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/acp"
)

func (a *app) acp(args []string) error {
	opts := acp.Options{Version: release()}
	flags := newFlags()
	claudeFlag(flags, &opts.CLI.Path)
	flags.BoolVar(&opts.Retry, "retry", false, "retry after a usage limit, throttling or a server fault, and keep the prompt open meanwhile")
	args, opts.CLI.Args = cutDashes(args)
	if _, err := parse(flags, args, 0, 0); err != nil {
		return err
	}
	if found, err := exec.LookPath(opts.CLI.Path); err == nil { // each session has a folder of its own
		opts.CLI.Path, _ = filepath.Abs(found) // if that fails, so does the first session
	}
	opts.CLI.Log = slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	signals := make(chan os.Signal, 1)
	defer a.signals(signals)()
	go func() {
		select {
		case <-signals:
			stop()
		case <-ctx.Done():
		}
	}()
	acp.Serve(ctx, a.stdin, a.unbuffered, opts)
	return nil
}
