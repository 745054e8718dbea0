// Server is a backend for durable threads, to start an app from. docs/host.md lists its routes.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func main() {
	database := flag.String("db", "threads.db", "a SQLite file, or a postgres:// URL")
	address := flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	claude := flag.String("claude", "claude", "the CLI, which gets the arguments after --")
	flag.Parse()
	token := cmp.Or(os.Getenv("TOKEN"), rand.Text())
	driver, open := "sqlite", store.OpenSQLite
	if strings.HasPrefix(*database, "postgres://") || strings.HasPrefix(*database, "postgresql://") {
		driver, open = "pgx", store.OpenPostgreSQL
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	listener, threads := must(net.Listen("tcp", *address)), must(open(ctx, must(sql.Open(driver, *database))))
	fmt.Printf("listening on http://%s\n", listener.Addr())
	if os.Getenv("TOKEN") == "" {
		fmt.Println("token:", token)
	}
	_ = os.Unsetenv("TOKEN") // so that the CLI does not inherit it
	h := must(host.Open(ctx, threads, host.Options{
		Name: must(os.Hostname()) + "/" + listener.Addr().String(),
		Configure: func(context.Context, string) (bridge.Options, error) {
			return bridge.Options{Path: *claude, Args: flag.Args(), RefuseOther: true}, nil
		},
	}))
	server := &http.Server{Handler: routes(h, token), ReadHeaderTimeout: time.Minute}
	go func() { log.Fatal(server.Serve(listener)) }() // the next start closes what that leaves open
	<-ctx.Done()
	stop() // a second signal ends the process at once
	grace, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	must(0, h.Shutdown(grace))
	time.Sleep(time.Second) // in which followers get their last events
}

func routes(h *host.Host, token string) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, serve func(*host.Thread, http.ResponseWriter, *http.Request) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 0 {
				http.Error(w, "give the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
			} else if err := serve(h.Thread(r.PathValue("id")), w, r); err != nil {
				http.Error(w, err.Error(), statusOf(err))
			}
		})
	}
	route("POST /threads/{id}/inputs", submit)
	route("GET /threads/{id}/events", follow)
	route("POST /threads/{id}/requests/{request}", func(t *host.Thread, w http.ResponseWriter, r *http.Request) error {
		var answer dialect.Answer
		if err := body(w, r).Decode(&answer); err != nil {
			return fmt.Errorf("%w: %w", bridge.ErrBadInput, err)
		}
		return t.Answer(r.Context(), r.PathValue("request"), answer)
	})
	route("POST /threads/{id}/interrupt", func(t *host.Thread, _ http.ResponseWriter, r *http.Request) error { return t.Interrupt(r.Context()) })
	route("DELETE /threads/{id}", func(t *host.Thread, _ http.ResponseWriter, r *http.Request) error { return t.Delete(r.Context()) })
	return mux
}

func body(w http.ResponseWriter, r *http.Request) *json.Decoder {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 32<<20))
	decoder.DisallowUnknownFields() // or a misspelt "allow" would deny
	return decoder
}

func submit(t *host.Thread, w http.ResponseWriter, r *http.Request) error {
	var in dialect.Input
	if err := body(w, r).Decode(&in); err != nil || in.Text == "" && len(in.Files) == 0 {
		return fmt.Errorf("%w: %w", bridge.ErrBadInput, cmp.Or(err, errors.New(`it has no "text"`)))
	}
	id, err := t.Submit(r.Context(), in)
	if err != nil && !errors.Is(err, host.ErrDuplicate) {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, err = fmt.Fprintf(w, "{\"id\":%s,\"duplicate\":%t}\n", must(json.Marshal(id)), err != nil)
	return err
}

func follow(t *host.Thread, w http.ResponseWriter, r *http.Request) error {
	after, err := strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), "0"), 10, 64)
	if err != nil {
		return fmt.Errorf("%w: Last-Event-ID: %w", bridge.ErrBadInput, err)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_ = http.NewResponseController(w).Flush() // if the client has left, the context ends too
	for e, err := range t.Follow(r.Context(), after) {
		if err != nil {
			_, _ = fmt.Fprintf(w, "event: end\ndata: %s\n\n", must(json.Marshal(err.Error())))
		} else {
			_, _ = fmt.Fprintf(w, "id: %d\ndata: %s\n\n", e.Seq, must(e.MarshalJSON()))
		}
		_ = http.NewResponseController(w).Flush()
	}
	return nil
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, bridge.ErrBadInput), errors.Is(err, bridge.ErrBadAnswer), errors.Is(err, store.ErrBadName):
		return http.StatusBadRequest
	case errors.Is(err, host.ErrNoThread), errors.Is(err, bridge.ErrNoRequest):
		return http.StatusNotFound
	case errors.As(err, new(*store.OwnedError)):
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
