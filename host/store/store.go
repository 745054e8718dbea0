// Package store keeps conversations, or threads, in SQLite or PostgreSQL: their events, their
// latest state, which host runs each, and when its retry is due.
//
// A program opens a store and gives it to package host, which does all the writing. Any process may
// read it, with [Store.Find], [Store.List] and [Store.Lookup].
//
// The package links no driver. It is tested with modernc.org/sqlite and github.com/jackc/pgx/v5/stdlib.
// All its tables have names that begin with "claudeturns_".
package store

import (
	"context"
	"database/sql"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/turns"
)

// The errors that the functions of a store, and of a host on it, wrap.
var (
	// ErrNewerSchema means that a later release has set the database up.
	ErrNewerSchema = sqlstore.ErrNewerSchema
	// ErrBadName means that the name of a thread or an owner, or an input's id, is empty, longer
	// than 255 bytes, not UTF-8, or has a NUL.
	ErrBadName = sqlstore.ErrBadName
	// ErrLeaseLost means that a host's lease on the thread has lapsed or ended. The write changed nothing.
	ErrLeaseLost = sqlstore.ErrLeaseLost
)

// OwnedError means that another host is running a thread. Its fields are two names: Thread, and
// Owner, which is that host's.
type OwnedError = sqlstore.OwnedError

// ThreadInfo is what the store knows of a thread, besides its events:
//
//	Name    string
//	ID      int64     // tells it from an earlier thread of the same name, which was deleted
//	Seq     int64     // the number of its last event
//	Owner   string    // the host that is running it, or empty
//	RetryAt time.Time // when its pending retry is due, or zero
type ThreadInfo = sqlstore.ThreadInfo

// Store is a database of threads. It is safe for concurrent use, by any number of processes.
type Store sqlstore.Store

// OpenSQLite returns the store in a SQLite file, and creates or migrates its tables. It puts the
// file in WAL mode, which needs a local disk. A database that has no table yet gets mode 0600, as
// do its -wal and -shm files. Any other keeps its mode.
//
// If db has no limit on its connections, it gets one of 10. Close db after the store's last use.
func OpenSQLite(ctx context.Context, db *sql.DB) (*Store, error) {
	s, err := sqlstore.OpenSQLite(ctx, db)
	return (*Store)(s), err
}

// OpenPostgreSQL is [OpenSQLite] for a PostgreSQL database.
func OpenPostgreSQL(ctx context.Context, db *sql.DB) (*Store, error) {
	s, err := sqlstore.OpenPostgreSQL(ctx, db)
	return (*Store)(s), err
}

// Find returns one page of a thread's events, as [turns.Log.Find] does. Its cost follows the size of
// the page and the number of types, and only the logarithm of the thread's length. A thread that
// does not exist has no events.
func (s *Store) Find(ctx context.Context, thread string, q turns.Query) ([]turns.Event, error) {
	return (*sqlstore.Store)(s).Find(ctx, thread, q)
}

// List returns a page of threads, in the byte order of their names, beginning after the given one.
// A limit of zero is no limit.
func (s *Store) List(ctx context.Context, after string, limit int) ([]ThreadInfo, error) {
	return (*sqlstore.Store)(s).List(ctx, after, limit)
}

// Lookup returns those of the named threads that exist, in no order.
func (s *Store) Lookup(ctx context.Context, names ...string) ([]ThreadInfo, error) {
	return (*sqlstore.Store)(s).Lookup(ctx, names...)
}
