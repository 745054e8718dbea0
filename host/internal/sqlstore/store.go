package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// The errors that a store's functions wrap.
var (
	// ErrNewerSchema means that a later release has set the database up.
	ErrNewerSchema = errors.New("the database is from a newer release")
	// ErrBadName means that the name of a thread or an owner, or an input's id, is empty, longer
	// than 255 bytes, not UTF-8, or has a NUL.
	ErrBadName = errors.New("a name or an id must be 1 to 255 bytes of UTF-8, with no NUL")
	// ErrLeaseLost means that the lease has lapsed or ended. The write changed nothing.
	ErrLeaseLost = errors.New("the lease on the thread is lost")
)

const (
	defaultConnections = 10
	maxNameBytes       = 255
)

// Store is a database of threads. It is safe for concurrent use, by any number of processes.
type Store struct {
	db     *sql.DB
	engine engine
	// writers has room for as many transactions as the engine can run at once.
	writers chan struct{}
}

// OpenSQLite returns the store in a SQLite file, and creates or migrates its tables.
func OpenSQLite(ctx context.Context, db *sql.DB) (*Store, error) { return open(ctx, db, sqlite()) }

// OpenPostgreSQL is [OpenSQLite] for a PostgreSQL database.
func OpenPostgreSQL(ctx context.Context, db *sql.DB) (*Store, error) {
	return open(ctx, db, postgreSQL())
}

func open(ctx context.Context, db *sql.DB, e engine) (*Store, error) {
	if db.Stats().MaxOpenConnections == 0 {
		db.SetMaxOpenConns(defaultConnections)
		db.SetMaxIdleConns(defaultConnections)
	}
	s := &Store{db: db, engine: e, writers: make(chan struct{}, e.writers)}
	if err := s.setUp(ctx); err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	return s, nil
}

func (s *Store) setUp(ctx context.Context) error {
	if !s.engine.isFile {
		return s.migrate(ctx, migrations)
	}
	if err := s.makePrivateIfEmpty(ctx); err != nil {
		return err
	}
	if err := s.migrate(ctx, migrations); err != nil {
		return err
	}
	return s.changeToWAL(ctx)
}

// changeToWAL tries again and again, since SQLite does not wait for another process's lock to do it.
func (s *Store) changeToWAL(ctx context.Context) (err error) {
	const attempts, pause = 100, 20 * time.Millisecond
	var mode string
	for range attempts {
		err = s.read(ctx, func(c connection) error { return c.eachRow(ctx, into(&mode), "PRAGMA journal_mode = WAL") })
		if err == nil || ctx.Err() != nil {
			break
		}
		time.Sleep(pause)
	}
	if err == nil && mode != "wal" { // each connection would have a database of its own
		return errors.New("it needs the name of a file on a local disk: an empty name or :memory: will not do")
	}
	return err
}

// read runs statements outside a transaction.
func (s *Store) read(ctx context.Context, use func(connection) error) error {
	return s.withConn(ctx, func(conn *sql.Conn) error { return use(connection{conn, s.engine}) })
}

// write runs a transaction, whose first statement must write: SQLite does not let a reader wait to
// become a writer. If this process stalls in it for longer than patience, PostgreSQL ends it, so
// that its locks hold up no other host.
func (s *Store) write(ctx context.Context, patience time.Duration, change func(connection) error) error {
	select {
	case s.writers <- struct{}{}:
		defer func() { <-s.writers }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.withConn(ctx, func(conn *sql.Conn) error {
		tx, err := conn.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // after a commit it does nothing
		c := connection{tx, s.engine}
		if s.engine.limitStalls != "" {
			if err := c.exec(ctx, fmt.Sprintf(s.engine.limitStalls, max(patience.Milliseconds(), 1))); err != nil {
				return err
			}
		}
		if err := change(c); err != nil {
			return err
		}
		return tx.Commit()
	})
}

func (s *Store) withConn(ctx context.Context, use func(*sql.Conn) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // that only gives it back to the pool
	if s.engine.beforeUse != "" {
		if _, err := conn.ExecContext(ctx, s.engine.beforeUse); err != nil {
			return err
		}
	}
	return use(conn)
}

// checkName refuses what one of the engines could not keep or index.
func checkName(name string) error {
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return fmt.Errorf("%w: %.80q", ErrBadName, name)
	}
	return nil
}

func failedTo(action, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %.80q: %w", action, name, err)
}
