// Server is a backend for durable threads, to start an app from. docs/host.md lists its routes.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

const (
	// turnGrace is how long running turns get at a shutdown.
	turnGrace = 5 * time.Second
	// followerGrace is how long followers then get to read their last events.
	followerGrace = time.Second
)

// settings is the command line.
type settings struct {
	database, address, claude string
	claudeArgs                []string
}

func main() {
	var s settings
	flag.StringVar(&s.database, "db", "", "a SQLite file, or a postgres:// URL (default: a private file outside the working folder)")
	flag.StringVar(&s.address, "listen", "127.0.0.1:8080", "the address to listen on")
	flag.StringVar(&s.claude, "claude", "claude", "the CLI, which gets the arguments after --")
	flag.Parse()
	s.claudeArgs = flag.Args()
	if err := run(s); err != nil {
		log.Fatal(err)
	}
}

func run(s settings) error {
	if err := hideOwnEnvironment(); err != nil {
		return fmt.Errorf("hide the server's environment: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		return err
	}
	db, err := openDatabase(ctx, s.database)
	if err != nil {
		return err
	}
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	fmt.Printf("listening on http://%s\n", listener.Addr())
	token := os.Getenv("TOKEN")
	if token == "" {
		token = rand.Text()
		fmt.Println("token:", token)
	}

	cli := bridge.Options{Path: s.claude, Args: s.claudeArgs, Env: environmentWithout(append(db.passwords, token)), RefuseOther: true}
	h, err := host.Open(ctx, db.threads, host.Options{
		Name:      hostname + "/" + listener.Addr().String(),
		Configure: func(context.Context, string) (bridge.Options, error) { return cli, nil },
	})
	if err != nil {
		return err
	}
	return serve(ctx, listener, h, token)
}

// serve answers requests until the context ends, and then shuts the host down.
func serve(ctx context.Context, listener net.Listener, h *host.Host, token string) error {
	server := &http.Server{Handler: routes(h, token), ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err // the next start closes what this leaves open
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), turnGrace)
	defer cancel()
	if err := h.Shutdown(grace); err != nil {
		return err
	}
	time.Sleep(followerGrace)
	return nil
}
