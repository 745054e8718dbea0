package store_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/fixtures"
	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/host/store"
	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns"
)

// A host writes a thread. A report then reads it, and needs no host.
func Example() {
	fixtures.StandInMain() // lets this program act as the CLI

	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := writeAndReport(context.Background(), filepath.Join(folder, "threads.db")); err != nil {
		log.Print(err)
	}
	// Output: ticket-7 t1 completed
}

func writeAndReport(ctx context.Context, file string) error {
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	threads, err := store.OpenSQLite(ctx, db)
	if err != nil {
		return err
	}
	if err := runOneTurn(ctx, threads); err != nil {
		return err
	}
	return printLastTurns(ctx, threads)
}

func runOneTurn(ctx context.Context, threads *store.Store) error {
	cli := bridge.Options{Path: os.Args[0], Args: []string{"standin", "hello"}} // for the real CLI, leave out both
	h, err := host.Open(ctx, threads, host.Options{
		Configure: func(context.Context, string) (bridge.Options, error) { return cli, nil },
	})
	if err != nil {
		return err
	}
	thread := h.Thread("ticket-7")
	if _, err = thread.Send(ctx, "Fix the test."); err == nil {
		_, err = thread.Wait(ctx)
	}
	return errors.Join(err, h.Close())
}

// printLastTurns says how the last turn has ended, for each of the first 100 threads.
func printLastTurns(ctx context.Context, threads *store.Store) error {
	page, err := threads.List(ctx, "", 100)
	if err != nil {
		return err
	}
	lastEnd := turns.Query{Types: []turns.Type{turns.TypeTurnCompleted}, Descending: true, Limit: 1}
	for _, thread := range page {
		events, err := threads.Find(ctx, thread.Name, lastEnd)
		if err != nil {
			return err
		}
		for _, e := range events {
			if end, ok := e.Body.(*turns.TurnCompleted); ok {
				fmt.Println(thread.Name, e.Turn, end.Status)
			}
		}
	}
	return nil
}
