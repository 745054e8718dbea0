// Command claudeturns replays, checks and runs Claude Code transcripts as turn
// events. Run "claudeturns help" for its commands.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	_ "time/tzdata" // a reset can name any zone, and not every machine has them

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/fixtures"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitNotWell     = 3 // all was read, and the answer is no
	exitInterrupted = 130
)

// app is what a command has of the outside world.
type app struct {
	stdin  io.Reader
	stdout *bufio.Writer
	// unbuffered is the standard output too, for a command that writes from many goroutines.
	unbuffered io.Writer
	stderr     io.Writer
	getenv     func(string) string
	terminal   terminal
	// signals asks for Ctrl-C and its kin, and returns how to stop asking.
	signals func(chan<- os.Signal) (stop func())
}

func main() {
	fixtures.StandInMain()
	// A closed pipe becomes a write error, so that a running CLI is stopped first.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	a := &app{stdin: os.Stdin, stdout: bufio.NewWriterSize(os.Stdout, 64<<10), unbuffered: os.Stdout, stderr: os.Stderr, getenv: os.Getenv}
	a.terminal = systemTerminal()
	a.signals = func(c chan<- os.Signal) func() {
		signal.Notify(c, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		return func() { signal.Stop(c) }
	}
	os.Exit(a.main(os.Args[1:]))
}

// status is an error that has been explained already.
type status int

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func (a *app) main(args []string) int {
	if len(args) == 0 {
		a.note(overview(a.helpWidth()))
		return exitUsage
	}
	cmd, err := find(args[0])
	if err == nil {
		err = cmd.run(a, args[1:])
	}
	var asked helpRequest
	if errors.As(err, &asked) {
		_, err = a.stdout.WriteString(cmd.help(asked.flags, a.helpWidth()))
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
func (a *app) note(words string) { _, _ = io.WriteString(a.stderr, text.Safe(words)) }

// say writes to the standard output. A failure shows when that is flushed.
func (a *app) say(words string) { _, _ = a.stdout.WriteString(text.Safe(words)) }

func (a *app) version(args []string) error {
	if _, err := parse(newFlags(), args, 0, 0); err != nil {
		return err
	}
	a.say("claudeturns " + release() + " (events and recordings: format 1)\n")
	return nil
}

func release() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
