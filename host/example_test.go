package host_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/view"
)

// One prompt in a thread that is kept in SQLite, against the stand-in CLI.
func Example() {
	fixtures.StandInMain() // lets this program act as the CLI

	folder, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(folder) }()
	cli := bridge.Options{Path: os.Args[0], Args: []string{"standin", "hello"}} // for the real CLI, leave out both
	if err := converse(context.Background(), filepath.Join(folder, "threads.db"), cli); err != nil {
		log.Print(err)
	}
	// Output: t1 completed
}

func converse(ctx context.Context, file string, cli bridge.Options) error {
	db, err := sql.Open("sqlite", file) // or "pgx", with store.OpenPostgreSQL
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	threads, err := store.OpenSQLite(ctx, db)
	if err != nil {
		return err
	}
	h, err := host.Open(ctx, threads, host.Options{
		Configure: func(context.Context, string) (bridge.Options, error) { return cli, nil },
	})
	if err != nil {
		return err
	}
	defer func() { _ = h.Close() }() // unfinished work stays in the store

	thread := h.Thread("ticket-7")
	id, err := thread.Send(ctx, "Fix the test.")
	if err != nil {
		return err
	}
	for e, err := range thread.Follow(ctx, 0) { // the history, and then each new event
		if err != nil {
			return err
		}
		if end, ok := e.Body.(*turns.TurnCompleted); ok && slices.Contains(end.Inputs, id) {
			fmt.Println(e.Turn, end.Status)
			break
		}
	}
	return nil
}

func prepare(ctx context.Context, thread *host.Thread, folder string) error {
	return thread.UpdateSettings(ctx, func(s *host.Settings) {
		s.Dir, s.Model, s.Title = folder, "sonnet", "Fix the test"
		s.Budget = 5 * turns.Dollar
		s.Data = []byte(`{"team":"payments"}`)
	})
}

// A later host shows the thread that an earlier one has run.
func ExampleThread_View() {
	fixtures.StandInMain() // lets this program act as the CLI

	folder, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(folder) }()
	ctx, file := context.Background(), filepath.Join(folder, "threads.db")
	if err := converse(ctx, file, bridge.Options{Path: os.Args[0], Args: []string{"standin", "hello"}}); err != nil {
		log.Print(err)
	}
	db, _ := sql.Open("sqlite", file)
	defer func() { _ = db.Close() }()
	threads, _ := store.OpenSQLite(ctx, db)
	h, _ := host.Open(ctx, threads, host.Options{})
	defer func() { _ = h.Close() }()

	ctx, stop := context.WithCancel(ctx)
	_ = show(ctx, h.Thread("ticket-7"), func(thread *view.Thread) {
		fmt.Println(thread.Title, thread.Totals.Completed)
		stop()
	})
	// Output:
	// t1 completed
	// Fix the test. 1
}

func show(ctx context.Context, thread *host.Thread, draw func(*view.Thread)) error {
	shown, err := thread.View(ctx, 20) // the last 20 turns
	if err != nil {
		return err
	}
	draw(shown.Thread)
	for next, err := range thread.FollowFrom(ctx, shown.Cursor) {
		if err != nil {
			return err
		}
		shown.Thread.Apply(next.Event)
		draw(shown.Thread)
	}
	return nil
}
