package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/claudeturns/claudeturns/host"
)

// followerGrace is how long streams get to send their last events.
const followerGrace = time.Second

// Serve answers requests until the context ends, and closes connections that are idle or stalled for 30 seconds. It then
// shuts the host down: running turns get the grace to end, and can be answered meanwhile. The next host goes on with the rest.
// The handler is that of [New], or one of yours around it.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, threads *host.Host, grace time.Duration) error {
	server := &http.Server{Handler: handler, ReadTimeout: longestStall, IdleTimeout: longestStall}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var failure error
	select {
	case failure = <-failed:
	case <-ctx.Done():
	}
	forTurns, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	failure = errors.Join(failure, threads.Shutdown(forTurns))

	forFollowers, cancel := context.WithTimeout(context.WithoutCancel(ctx), followerGrace)
	defer cancel()
	if server.Shutdown(forFollowers) != nil {
		_ = server.Close() // its only error is the listener's, which is closed already
	}
	return failure
}
