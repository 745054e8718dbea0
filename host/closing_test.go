package host_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// altered runs the fakes, with a change to each process.
type altered struct {
	fakes *fakes
	alter func(*bridge.Process)
}

func (a altered) Start(ctx context.Context, args []string) (*bridge.Process, error) {
	p, err := a.fakes.Start(ctx, args)
	a.alter(p)
	return p, err
}

func (s *site) alteredHost(alter func(*bridge.Process)) *host.Host {
	s.t.Helper()
	return s.host(host.Options{Configure: func(context.Context, string) (bridge.Options, error) {
		return bridge.Options{Transport: altered{s.fakes, alter}}, nil
	}})
}

func exitSlowly(p *bridge.Process) {
	wait := p.Wait
	p.Wait = func() int {
		defer time.Sleep(time.Second)
		return wait()
	}
}

// closeWhileUnstored closes a host while a call's line waits for the store.
func (s *site) closeWhileUnstored(h *host.Host, call func(context.Context) error) {
	s.t.Helper()
	s.exec(breakStore)
	s.staysUnstored(call)
	closed := make(chan error)
	go func() { closed <- h.Close() }()
	time.Sleep(300 * time.Millisecond)
	s.exec(mendStore)
	s.must(<-closed)
}

func TestAnInputThatWasNotWrittenIsDroppedByAClose(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.alteredHost(exitSlowly)
	s.run(h.Thread("t"), "hello")
	s.closeWhileUnstored(h, func(ctx context.Context) error {
		_, err := h.Thread("t").Send(ctx, "again")
		return err
	})
	s.expect("t", "hello completed again dropped exit")
}

func TestARetryThatWasNotWrittenOutlivesAClose(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.host(host.Options{})
	s.run(first.Thread("t"), "limit 3600")
	s.closeWhileUnstored(first, func(ctx context.Context) error {
		_, err := first.Thread("t").RetryNow(ctx)
		return err
	})
	s.host(host.Options{})
	s.expect("t", "limit usage_limit Please dropped exit Please completed")
	if sent := s.notes("Please"); len(sent) != 1 {
		t.Errorf("the CLIs got %q", sent)
	}
}

// slowInput says when a line is being written, and takes its time.
type slowInput struct {
	io.WriteCloser
	writing chan struct{}
}

func (in slowInput) Write(line []byte) (int, error) {
	in.writing <- struct{}{}
	defer time.Sleep(time.Second)
	return in.WriteCloser.Write(line)
}

func TestARetryOutlivesACloseWhileItsCLIIsSetUp(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.host(host.Options{})
	s.run(first.Thread("t"), "limit 3600")
	s.must(first.Close())
	writing := make(chan struct{}, 10)
	second := s.alteredHost(func(p *bridge.Process) { p.Stdin = slowInput{p.Stdin, writing} })
	_, err := second.Thread("t").RetryNow(s.ctx)
	s.must(err)
	<-writing
	s.must(second.Close())
	s.host(host.Options{})
	s.expect("t", "limit usage_limit exit Please dropped exit Please completed")
}
