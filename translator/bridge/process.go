package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/translator/record"
)

const (
	exitGrace = 3 * time.Second // from closing its input to asking it to stop
	killGrace = 2 * time.Second // from asking to killing
	// pipeGrace is how long its output may stay open after it has exited, as when
	// a program that it started has inherited the pipe.
	pipeGrace = 2 * time.Second
	// writeGrace is how long an exit may take to explain a failed write.
	writeGrace = 500 * time.Millisecond

	statusNotStarted = 127 // as a shell has it
	maxStderrLine    = 64 << 10
)

// process is one run of the CLI.
type process struct {
	cmd                   *exec.Cmd
	stdin, stdout, stderr *os.File
	exited                chan struct{}

	// Guarded by the session's lock.
	outbox [][]byte
	gone   bool
}

// spawn starts the CLI. The lock is held.
func (s *Session) spawn() error {
	s.apply(record.Record{Dir: record.Start})
	cmd := exec.Command(cmp.Or(s.opts.Path, "claude"), s.arguments()...)
	cmd.Dir, cmd.Env = s.opts.Dir, s.opts.Env
	p, err := start(cmd)
	if err != nil {
		return fmt.Errorf("start the CLI: %w", err)
	}
	s.proc = p
	s.workers.Go(func() { s.supervise(p) })
	return nil
}

// arguments resumes the conversation, if there is one, in place of whichever the
// caller's arguments chose for the first process.
func (s *Session) arguments() []string {
	args := slices.Clone(s.opts.Args)
	if s.resume != "" || s.forgotten {
		args = withoutSession(args)
	}
	if s.resume != "" {
		args = append(args, "--resume="+s.resume) // one word, so that an id cannot pass for a flag
	}
	return append(args, dialect.Flags()...)
}

func withoutSession(args []string) []string {
	var kept []string
	for i := 0; i < len(args); i++ {
		switch name, _, joined := strings.Cut(args[i], "="); name {
		case "--resume", "-r", "--session-id", "--resume-session-at":
			if !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
			}
		case "--continue", "-c", "--fork-session":
		default:
			kept = append(kept, args[i])
		}
	}
	return kept
}

// start uses pipes of its own, because exec.Cmd closes its pipes at the exit,
// with output still unread.
func start(cmd *exec.Cmd) (*process, error) {
	childIn, stdin, err1 := os.Pipe()
	stdout, childOut, err2 := os.Pipe()
	stderr, childErr, err3 := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	err := errors.Join(err1, err2, err3)
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = childIn, childOut, childErr, ownGroup()
		err = cmd.Start()
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	return &process{cmd: cmd, stdin: stdin, stdout: stdout, stderr: stderr, exited: make(chan struct{})}, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a pipe has nothing to flush, and may be closed already
	}
}

// supervise reports the exit only after the last line.
func (s *Session) supervise(p *process) {
	var readers, writer sync.WaitGroup
	readers.Go(func() { s.read(p, p.stdout, record.Out) })
	readers.Go(func() { s.read(p, p.stderr, record.Stderr) })
	writer.Go(func() { s.feed(p) })

	_ = p.cmd.Wait() // the status is in ProcessState
	close(p.exited)
	kill(p.cmd.Process) // whatever it left running
	s.mu.Lock()
	p.gone = true
	s.changed.Broadcast()
	s.mu.Unlock()

	giveUp := time.AfterFunc(pipeGrace, func() { closeAll(p.stdout, p.stderr) })
	readers.Wait()
	giveUp.Stop()
	closeAll(p.stdin, p.stdout, p.stderr)
	writer.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.proc = nil
	s.apply(record.Record{Dir: record.Exit, Status: exitStatus(p.cmd.ProcessState)})
}

func (s *Session) read(p *process, pipe *os.File, dir record.Dir) {
	limit := dialect.MaxLineBytes
	if dir == record.Stderr {
		limit = maxStderrLine
	}
	lines := dialect.NewLineReader(pipe, limit)
	for {
		line, err := lines.Next()
		if err != nil {
			return // the exit follows, and says the rest
		}
		s.mu.Lock()
		if dir == record.Stderr {
			s.apply(record.Record{Dir: dir, Text: strings.ToValidUTF8(string(line), "\uFFFD")})
		} else {
			// Once the process is on its way out, little is left, and none of it may wait.
			for len(s.queue) >= backlog && !p.gone && !s.closing {
				s.changed.Wait()
			}
			s.apply(record.Record{Dir: dir, Line: line})
		}
		s.mu.Unlock()
	}
}

// feed writes the queued lines, and closes the CLI's input with the session.
func (s *Session) feed(p *process) {
	defer closeAll(p.stdin)
	for line := s.nextLine(p); line != nil; line = s.nextLine(p) {
		if _, err := p.stdin.Write(line); err != nil {
			s.writeFailed(p, err)
			return
		}
	}
}

func (s *Session) nextLine(p *process) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(p.outbox) == 0 && !p.gone && !s.closing {
		s.changed.Wait()
	}
	if len(p.outbox) == 0 || p.gone {
		return nil
	}
	line := p.outbox[0]
	p.outbox[0], p.outbox = nil, p.outbox[1:]
	return line
}

// writeFailed ends a CLI that lives on but no longer listens. One that is dying
// is left to give its own reason.
func (s *Session) writeFailed(p *process, err error) {
	if p.exitsWithin(context.Background(), writeGrace) {
		return
	}
	s.mu.Lock()
	s.apply(record.Record{Dir: record.Error, Text: "write to the CLI: " + err.Error()})
	s.mu.Unlock()
	p.terminate()
}

// stop gives the CLI time to exit by itself, unless the context has ended.
func (p *process) stop(ctx context.Context) {
	if !p.exitsWithin(ctx, exitGrace) {
		p.terminate()
	}
}

func (p *process) terminate() {
	if askToStop(p.cmd.Process); !p.exitsWithin(context.Background(), killGrace) {
		kill(p.cmd.Process)
	}
}

func (p *process) exitsWithin(ctx context.Context, d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-ctx.Done():
	case <-time.After(d):
	}
	return false
}
