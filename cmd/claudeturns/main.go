// Command claudeturns replays, checks and runs Claude Code transcripts as turn
// events. Run "claudeturns help" for its commands.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	_ "time/tzdata" // a reset can name any zone, and not every machine has them

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/timeline"
	"github.com/claudeturns/claudeturns/fixtures"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitNotSafe     = 3
	exitInterrupted = 130
)

// app is what a command has of the outside world.
type app struct {
	stdin  io.Reader
	stdout *bufio.Writer
	stderr io.Writer
	getenv func(string) string
	// terminal says which of the three is one.
	terminal struct{ in, out, err bool }
	// signals asks for Ctrl-C and its kin, and returns how to stop asking.
	signals func(chan<- os.Signal) (stop func())
}

func main() {
	fixtures.StandInMain()
	// A closed pipe becomes a write error, so that a running CLI is stopped first.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	a := &app{stdin: os.Stdin, stdout: bufio.NewWriterSize(os.Stdout, 64<<10), stderr: os.Stderr, getenv: os.Getenv}
	a.terminal.in, a.terminal.out, a.terminal.err = isTerminal(os.Stdin), isTerminal(os.Stdout), isTerminal(os.Stderr)
	a.signals = func(c chan<- os.Signal) func() {
		signal.Notify(c, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		return func() { signal.Stop(c) }
	}
	os.Exit(a.main(os.Args[1:]))
}

func isTerminal(f *os.File) bool {
	info, err := f.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err != nil || !os.SameFile(info, null)
}

// status is an error that has been explained already.
type status int

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func (a *app) main(args []string) int {
	if len(args) == 0 {
		a.note(overview())
		return exitUsage
	}
	cmd, err := find(args[0])
	if err == nil {
		err = cmd.run(a, args[1:])
	}
	if errors.Is(err, flag.ErrHelp) {
		_, err = a.stdout.WriteString(cmd.help())
	}
	if flushErr := a.stdout.Flush(); err == nil {
		err = flushErr
	}
	var (
		explained status
		mistake   usageError
	)
	switch {
	case err == nil || isClosedPipe(err):
		return exitOK
	case errors.As(err, &explained):
		return int(explained)
	case errors.As(err, &mistake):
		a.note(fmt.Sprintf("claudeturns: %v\nTry %q.\n", err, strings.TrimSpace("claudeturns help "+cmd.name)))
		return exitUsage
	}
	a.note(fmt.Sprintf("claudeturns: %v\n", err))
	return exitFailed
}

func isClosedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // on Windows
	return errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}

// note writes to the standard error, where a failure could not be reported.
func (a *app) note(text string) { _, _ = io.WriteString(a.stderr, timeline.Safe(text)) }

// say writes to the standard output. A failure shows when that is flushed.
func (a *app) say(text string) { _, _ = a.stdout.WriteString(timeline.Safe(text)) }

func (a *app) version(args []string) error {
	if _, err := parse(newFlags(), args, 0, 0); err != nil {
		return err
	}
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	a.say("claudeturns " + version + " (events and recordings: format 1)\n")
	return nil
}
