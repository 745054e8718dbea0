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

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

func Example() {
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
