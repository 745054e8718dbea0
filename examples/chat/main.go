// Chat serves a page on the AI SDK's useChat, and the threads behind it, to one person. docs/chat.md says how to run it.
package main

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/host/web"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

// turnGrace is how long running turns get at a shutdown.
const turnGrace = 2 * time.Second

// settings is the command line.
type settings struct {
	isDemo                  bool
	database, address, page string
	cli                     bridge.Options
}

func main() {
	s := settings{cli: bridge.Options{RefuseOther: true}}
	flag.BoolVar(&s.isDemo, "demo", false, "play a recording in place of Claude, and keep nothing")
	flag.StringVar(&s.database, "db", "", "a SQLite file, outside the folder that the model works in")
	flag.StringVar(&s.cli.Dir, "dir", "", "the folder that the model works in")
	flag.StringVar(&s.cli.Path, "claude", "claude", "the CLI, which gets the arguments after --")
	flag.StringVar(&s.address, "listen", "127.0.0.1:8765", "the address to listen on")
	flag.StringVar(&s.page, "page", "dist", "the folder that npm run build has made")
	flag.Parse()
	s.cli.Args = flag.Args()
	if err := run(s); err != nil {
		log.Fatal(err)
	}
}

func run(s settings) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if _, err := os.Stat(filepath.Join(s.page, "index.html")); err != nil {
		return fmt.Errorf("the page is not built, so run npm install and npm run build: %w", err)
	}
	if s.isDemo {
		scratch, err := os.MkdirTemp("", "claudeturns-chat-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }() // it is only a temporary folder
		s.database, s.cli = filepath.Join(scratch, "threads.db"), bridge.Options{Transport: bridge.TransportFunc(startStandIn)}
		fmt.Println("The demo plays one recording, whatever you type and answer. Send two messages.")
	} else if s.database == "" || s.cli.Dir == "" {
		return errors.New("give --demo, or --db and --dir")
	}

	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", s.database)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // all has been committed
	threads, err := store.OpenSQLite(ctx, db)
	if err != nil {
		return err
	}
	h, err := host.Open(ctx, threads, host.Options{
		Name:      web.NameOf(listener),
		Configure: func(context.Context, string) (bridge.Options, error) { return s.cli, nil },
	})
	if err != nil {
		return err
	}
	token, err := tokenIn(s.database + ".token")
	if err != nil {
		return err
	}
	handler, err := routes(h, s.page, token)
	if err != nil {
		return err
	}
	fmt.Printf("open http://%s/login?token=%s\n", listener.Addr(), token)
	return web.Serve(ctx, listener, handler, h, turnGrace)
}

// tokenIn makes one at the first start, so that a page stays signed in across a restart.
func tokenIn(file string) (string, error) {
	token, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(token) == 0 {
		token = []byte(rand.Text())
		err = os.WriteFile(file, token, 0o600)
	}
	return string(token), err
}

// routes keeps the token in a cookie, which an EventSource and useChat send by themselves. An app has its own login there.
func routes(h *host.Host, page, token string) (http.Handler, error) {
	const cookieName = "claudeturns-chat"
	api, err := web.New(h, web.Options{Authorize: func(r *http.Request) (web.Access, error) {
		cookie, err := r.Cookie(cookieName)
		if err != nil || subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(token)) == 0 {
			return web.Access{}, errors.New("open the link that the server has printed")
		}
		return web.Access{All: true, Trusted: true}, nil
	}})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for _, path := range []string{"/threads", "/threads/", "/chat", "/chat/"} {
		mux.Handle(path, api)
	}
	mux.HandleFunc("GET /login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: cookieName, Value: r.URL.Query().Get("token"), HttpOnly: true, SameSite: http.SameSiteStrictMode})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'")
		http.FileServer(http.Dir(page)).ServeHTTP(w, r)
	})
	return mux, nil
}
