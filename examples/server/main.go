// Server is a backend for durable threads, to start an app from. docs/web.md lists its routes.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/web"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// turnGrace is how long running turns get at a shutdown.
const turnGrace = 5 * time.Second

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
	fmt.Printf("listening on http://%s\n", listener.Addr())
	token := os.Getenv("TOKEN")
	if token == "" {
		token = rand.Text()
		fmt.Println("token:", token)
	}

	cli := bridge.Options{Path: s.claude, Args: s.claudeArgs, Env: environmentWithout(append(db.passwords, token)), RefuseOther: true}
	h, err := host.Open(ctx, db.threads, host.Options{
		Name:      web.NameOf(listener),
		Configure: func(context.Context, string) (bridge.Options, error) { return cli, nil },
	})
	if err != nil {
		return err
	}
	handler, err := web.New(h, web.Options{Authorize: web.Bearer(token, web.Access{All: true, Trusted: true})})
	if err != nil {
		return err
	}
	return web.Serve(ctx, listener, handler, h, turnGrace)
}
