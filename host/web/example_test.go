package web_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/host/web"
	"github.com/claudeturns/claudeturns/translator/bridge"
)

func TestMain(m *testing.M) {
	fixtures.StandInMain()
	m.Run()
}

func Example() {
	fixtures.StandInMain() // lets this program act as the CLI

	root, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(root) }()
	db, _ := sql.Open("sqlite", filepath.Join(root, "threads.db"))
	defer func() { _ = db.Close() }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Print(err)
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		defer stop()
		call := func(method, path, body string) string {
			r, _ := http.NewRequestWithContext(ctx, method, "http://"+listener.Addr().String()+path, strings.NewReader(body))
			r.Header.Set("Authorization", "Bearer red-token")
			response, err := http.DefaultClient.Do(r)
			if err != nil {
				return err.Error()
			}
			defer func() { _ = response.Body.Close() }()
			answer, _ := io.ReadAll(response.Body)
			return string(answer)
		}
		call("POST", "/chat", `{"id":"one","messages":[{"id":"m","role":"user","parts":[{"type":"text","text":"Hello."}]}]}`)
		fmt.Println(strings.Contains(call("GET", "/threads", ""), `"title":"Hello.","state":"idle"`))
		fmt.Print(call("PUT", "/threads/one", `{"budget_usd":100}`))
	}()
	self, _ := os.Executable()
	cli := bridge.Options{Path: self, Args: []string{"standin", "hello"}, Env: []string{"HOME=" + root}} // for the real CLI, leave out Path and Args
	if err := serveTeams(ctx, listener, db, filepath.Join(root, "work"), cli, map[string]string{"Bearer red-token": "red"}); err != nil {
		log.Print(err)
	}
	// Output:
	// true
	// {"code":"forbidden","message":"you may not set the budget or the data"}
}

// serveTeams gives each team its own threads, and each thread its own folder and five dollars.
// root is absolute, and cli.Env has all that the CLI needs, such as PATH, HOME and ANTHROPIC_API_KEY.
func serveTeams(ctx context.Context, listener net.Listener, db *sql.DB, root string, cli bridge.Options, teams map[string]string) error {
	threads, err := store.OpenSQLite(ctx, db)
	if err != nil {
		return err
	}
	cli.Args, cli.RefuseOther = append(cli.Args, "--max-budget-usd", "5"), true
	h, err := host.Open(ctx, threads, host.Options{
		Name: web.NameOf(listener),
		Configure: func(_ context.Context, thread string) (bridge.Options, error) {
			team, id, _ := strings.Cut(thread, "/") // neither can lead out of a folder
			own := cli
			own.Dir = filepath.Join(root, team, "threads", id)
			own.Env = append(slices.Clip(cli.Env), "CLAUDE_CONFIG_DIR="+filepath.Join(root, team, "claude")) // its settings and memory
			return own, os.MkdirAll(own.Dir, 0o700)
		},
	})
	if err != nil {
		return err
	}
	handler, err := web.New(h, web.Options{Authorize: func(r *http.Request) (web.Access, error) {
		team, found := teams[r.Header.Get("Authorization")] // or look a session's cookie up
		if !found {
			return web.Access{}, errors.New("sign in first")
		}
		return web.Access{Group: team, Modes: []string{"default", "acceptEdits", "plan"}}, nil
	}})
	if err != nil {
		return errors.Join(err, h.Close())
	}
	return web.Serve(ctx, listener, handler, h, 20*time.Second) // end ctx at SIGTERM, with signal.NotifyContext
}
