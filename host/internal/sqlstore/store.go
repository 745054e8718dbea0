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
	maxNameBytes = 255
	// readerPatience is that of a store whose user has named none.
	readerPatience = 5 * time.Second
)

// Store is a database of threads. It is safe for concurrent use, by any number of processes.
type Store struct {
	pool *pool
	// reads is the lane of this store's reads.
	reads lane
	// patience is how long the database may be silent before a statement fails.
	patience time.Duration
}

// ForOwners returns the same store with another patience, for the work of running threads. Its reads do not
// wait behind those of the store that was opened.
func (s *Store) ForOwners(patience time.Duration) *Store {
	return &Store{pool: s.pool, reads: s.pool.owners, patience: patience}
}

// ForReaders is [Store.ForOwners] for those who only look.
func (s *Store) ForReaders(patience time.Duration) *Store {
	return &Store{pool: s.pool, reads: s.pool.readers, patience: patience}
}

// OpenSQLite returns the store in a SQLite file, and creates or migrates its tables.
func OpenSQLite(ctx context.Context, db *sql.DB) (*Store, error) { return open(ctx, db, sqlite()) }

// OpenPostgreSQL is [OpenSQLite] for a PostgreSQL database.
func OpenPostgreSQL(ctx context.Context, db *sql.DB) (*Store, error) {
	return open(ctx, db, postgreSQL())
}

func open(ctx context.Context, db *sql.DB, e engine) (*Store, error) {
	p := newPool(db, e)
	s := &Store{pool: p, reads: p.readers, patience: readerPatience}
	if err := s.setUp(ctx); err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	return s, nil
}

func (s *Store) setUp(ctx context.Context) error {
	if !s.pool.engine.isFile {
		if err := s.checkForPooler(ctx); err != nil {
			return err
		}
		return s.migrate(ctx, migrations)
	}
	if err := s.makePrivateIfEmpty(ctx); err != nil {
		return err
	}
	if err := s.wipeFreePagesOfVersion1(ctx); err != nil {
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
		if err = s.query(ctx, into(&mode), "PRAGMA journal_mode = WAL"); err == nil || ctx.Err() != nil {
			break
		}
		time.Sleep(pause)
	}
	if err == nil && mode != "wal" { // each connection would have a database of its own
		return errors.New("it needs the name of a file on a local disk: an empty name or :memory: will not do")
	}
	return err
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
