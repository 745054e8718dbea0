package bridge

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/thread"
)

// This file moves the lines of one CLI, from its start to its exit.

const (
	// exitGrace is the time from closing the CLI's input to stopping it.
	exitGrace = 3 * time.Second
	// stopGrace is the time from stopping it to closing its streams, in case its transport
	// cannot end while they are blocked.
	stopGrace = 3 * time.Second
	// writeGrace is how long an exit may take to explain a failed write.
	writeGrace = 500 * time.Millisecond
	// silenceChecks is how often the output is looked at within [Options.MaxSilence].
	silenceChecks = 8

	statusNotStarted = 127 // as a shell has it
	maxStderrLine    = 64 << 10
)

// link is one run of the CLI.
type link struct {
	// ctx ends when the CLI is to stop, or after its last line. Hooks and servers run under it.
	ctx    context.Context
	stop   context.CancelFunc
	outbox *queue[thread.Line]
	// exited is closed at the exit, when some output may still be unread.
	exited   chan struct{}
	noteExit func()
	// linesRead counts those of the standard output.
	linesRead atomic.Int64

	// The session's lock guards the rest.
	process *Process                      // nil until it has started
	hooks   map[string]context.CancelFunc // those that run, by request
	servers map[string]*serverLink        // by name
}

// startLink is called with the lock held.
func (s *Session) startLink(args []string) {
	l := &link{outbox: newQueue[thread.Line](), exited: make(chan struct{}), hooks: map[string]context.CancelFunc{}, servers: map[string]*serverLink{}}
	l.ctx, l.stop = context.WithCancel(s.values)
	l.noteExit = sync.OnceFunc(func() { close(l.exited) })
	s.link = l
	hasSlot := s.opts.Slots.tryTake()
	if hasSlot {
		s.thread.GotSlot()
	}
	s.workers.Go(func() {
		status := 0 // of a CLI that is stopped before it starts, which fails no input
		if hasSlot || s.awaitSlot(l) {
			status = s.runLink(l, args)
			s.opts.Slots.free()
		}
		l.noteExit()
		l.stop()
		s.update(func() {
			s.link = nil
			s.delivery.backlog.setUnbounded(false)
			s.thread.Exited(status)
		})
	})
}

func (s *Session) awaitSlot(l *link) bool {
	if !s.opts.Slots.take(l.ctx) {
		return false
	}
	s.update(s.thread.GotSlot)
	return true
}

// runLink returns the exit status after the last line.
func (s *Session) runLink(l *link, args []string) int {
	if s.AwaitStored(l.ctx) != nil || l.ctx.Err() != nil {
		return 0
	}
	p, err := s.opts.Transport.Start(l.ctx, args)
	if err != nil && l.ctx.Err() != nil { // it was stopped as it started
		return 0
	}
	if err != nil {
		l.noteExit()
		s.update(func() { s.thread.Failed("start the CLI: " + err.Error()) })
		return statusNotStarted
	}
	s.update(func() { l.process = p })

	closeInput := sync.OnceFunc(func() { _ = p.Stdin.Close() }) // the exit says all that an error could
	closeOutput := sync.OnceFunc(func() {
		_ = p.Stdout.Close()
		if p.Stderr != nil {
			_ = p.Stderr.Close()
		}
	})
	var readers, others sync.WaitGroup
	readers.Go(func() { s.readOutput(l, p) })
	if p.Stderr != nil {
		readers.Go(func() { s.readErrors(p.Stderr) })
	}
	others.Go(func() {
		defer closeInput()
		s.writeLines(l, p.Stdin)
	})
	if s.opts.MaxSilence > 0 {
		others.Go(func() { s.watchSilence(l) })
	}
	cancelBackstop := context.AfterFunc(l.ctx, func() {
		if !l.exitsWithin(context.Background(), stopGrace) {
			closeInput()
			closeOutput()
		}
	})
	defer cancelBackstop()

	status := p.Wait()
	l.noteExit()
	s.delivery.backlog.setUnbounded(true)
	l.outbox.close()
	closeInput()
	s.awaitReaders(l, &readers, closeOutput)
	others.Wait()
	return status
}

// awaitReaders is for after the exit, when lines are read at full speed. If none comes for a while,
// something else holds the streams open, such as a program that the CLI started.
func (s *Session) awaitReaders(l *link, readers *sync.WaitGroup, closeOutput func()) {
	ended := make(chan struct{})
	go func() {
		readers.Wait()
		close(ended)
	}()
	defer closeOutput()
	for linesRead := int64(-1); ; {
		if now := l.linesRead.Load(); now == linesRead {
			closeOutput()
		} else {
			linesRead = now
		}
		select {
		case <-ended:
			return
		case <-time.After(stopGrace):
		}
	}
}

func (s *Session) eachLine(in io.Reader, limit int, use func(line []byte)) {
	lines := dialect.NewLineReader(in, limit)
	for {
		if s.delivery.backlog.isFull() {
			s.update(s.thread.Pause)
			s.delivery.backlog.awaitRoom()
			s.update(s.thread.Unpause)
		}
		line, err := lines.Next()
		if err != nil {
			return // the exit follows, and says the rest
		}
		use(line)
	}
}

func (s *Session) readOutput(l *link, p *Process) {
	s.eachLine(p.Stdout, dialect.MaxLineBytes, func(line []byte) {
		control := dialect.DecodeControl(line)
		if s.update(func() { s.thread.Printed(line, control) }).TaskStarted {
			p.local.noteChildren() // it reads files, so not under the lock
		}
		l.linesRead.Add(1)
	})
}

func (s *Session) readErrors(stderr io.Reader) {
	s.eachLine(stderr, maxStderrLine, func(line []byte) {
		s.update(func() { s.thread.PrintedError(line) })
	})
}

// writeLines ends a CLI that lives on but no longer listens. One that is dying is left to give
// its own reason.
func (s *Session) writeLines(l *link, stdin io.Writer) {
	for line := range l.outbox.all {
		if s.opts.MayWrite != nil && !s.opts.MayWrite() {
			s.update(s.stopForGood)
		}
		if l.ctx.Err() != nil { // a CLI that is being stopped is told nothing more
			continue
		}
		if line.Input != "" {
			s.update(func() { s.thread.Writing(line.Input) })
		}
		if _, err := stdin.Write(line.Bytes); err != nil {
			if !l.exitsWithin(context.Background(), writeGrace) {
				s.update(func() { s.thread.Failed("write to the CLI: " + err.Error()) })
			}
			return
		}
	}
}

// watchSilence counts ticks and not time, so that a suspend of the machine is no silence.
func (s *Session) watchSilence(l *link) {
	ticker := time.NewTicker(max(s.opts.MaxSilence/silenceChecks, time.Millisecond))
	defer ticker.Stop()
	var linesRead int64
	for silentTicks := 0; silentTicks <= silenceChecks; {
		select {
		case <-l.exited:
			return
		case <-ticker.C:
		}
		s.update(func() {
			silentTicks++
			if now := l.linesRead.Load(); now != linesRead || !s.thread.OwesOutput() || l.waitsForHost() || s.thread.IsPaused() {
				linesRead, silentTicks = now, 0
			}
			if silentTicks > silenceChecks && l.ctx.Err() == nil {
				s.thread.Failed(fmt.Sprintf("the CLI printed nothing for %v", s.opts.MaxSilence))
			}
		})
	}
}

// waitsForHost reports that a hook or a server has yet to answer.
func (l *link) waitsForHost() bool {
	for _, server := range l.servers {
		if len(server.waiting) > 0 {
			return true
		}
	}
	return len(l.hooks) > 0
}

func (l *link) hasExited() bool {
	select {
	case <-l.exited:
		return true
	default:
		return false
	}
}

func (l *link) exitsWithin(ctx context.Context, d time.Duration) bool {
	select {
	case <-l.exited:
		return true
	case <-ctx.Done():
	case <-time.After(d):
	}
	return false
}
