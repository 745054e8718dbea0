package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"
)

// This file shares the connections out, and gives up on one that is silent.

const defaultConnections = 10

var (
	errSilent = errors.New("the database did not answer in time")
	// errEnough ends the reading of rows, and is no failure.
	errEnough = errors.New("no more rows are wanted")
)

// lane has a token for each connection that one kind of work is using.
type lane chan struct{}

// pool keeps each kind of work to its own share of the connections, so that none waits for another.
type pool struct {
	db     *sql.DB
	engine engine
	// owners is for the reads that running a thread takes, and readers for all others.
	leases, writes, owners, readers lane
}

func newPool(db *sql.DB, e engine) *pool {
	if db.Stats().MaxOpenConnections == 0 {
		db.SetMaxOpenConns(defaultConnections)
		db.SetMaxIdleConns(defaultConnections)
	}
	all := db.Stats().MaxOpenConnections
	readers := max(all*3/10, 1)
	p := &pool{db: db, engine: e, leases: make(lane, 1), owners: make(lane, max(all-readers-1, 1)), readers: make(lane, readers)}
	if p.writes = p.owners; e.hasOneWriter {
		p.writes = p.leases
	}
	return p
}

// closingIdle has each *sql.DB whose idle connections are being closed, by whichever store.
var closingIdle sync.Map

// closeIdle follows a silence. After a fail-over each old connection would cost as long again, while a new one works.
//
// Only one may run at a time. If a second raised the limit meanwhile, database/sql could close a connection
// that has just been returned, keep it in the pool, and panic at its next use.
func (p *pool) closeIdle() {
	if _, isUnderWay := closingIdle.LoadOrStore(p.db, true); isUnderWay {
		return
	}
	defer closingIdle.Delete(p.db)
	p.db.SetMaxIdleConns(0)
	p.db.SetMaxIdleConns(cmp.Or(p.db.Stats().MaxOpenConnections, defaultConnections))
}

// forLargeRows allows for a row of many megabytes.
func (s *Store) forLargeRows() *Store {
	return &Store{pool: s.pool, reads: s.reads, patience: 4 * s.patience}
}

// query runs one statement that reads.
func (s *Store) query(ctx context.Context, scan func(*sql.Rows) error, statement string, args ...any) error {
	return s.withConn(ctx, s.reads, func(ctx context.Context, _ *sql.Conn, c connection) error {
		return c.eachRow(ctx, scan, statement, args...)
	})
}

// write runs a transaction, whose first statement must write: SQLite does not let a reader wait to
// become a writer. If this process stalls in it for longer than longestStall, PostgreSQL ends it, so
// that its locks hold up no other host.
func (s *Store) write(ctx context.Context, longestStall time.Duration, change func(context.Context, connection) error) error {
	return s.transact(ctx, s.pool.writes, longestStall, change)
}

func (s *Store) transact(ctx context.Context, in lane, longestStall time.Duration, change func(context.Context, connection) error) error {
	return s.withConn(ctx, in, func(ctx context.Context, conn *sql.Conn, c connection) error {
		tx, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: c.engine.isolation})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // after a commit it does nothing
		c.on = tx
		if c.engine.limitStalls != "" {
			if err := c.exec(ctx, fmt.Sprintf(c.engine.limitStalls, max(longestStall.Milliseconds(), 1))); err != nil {
				return err
			}
		}
		if err := change(ctx, c); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// withConn waits for its turn in a lane. From then on the database has to answer within the store's patience.
func (s *Store) withConn(ctx context.Context, in lane, use func(context.Context, *sql.Conn, connection) error) error {
	select {
	case in <- struct{}{}:
		defer func() { <-in }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c := connection{engine: s.pool.engine, patience: s.patience}
	c.silence = time.AfterFunc(s.patience, func() {
		cancel(errSilent)
		s.pool.closeIdle()
	})
	defer c.silence.Stop()

	conn, err := s.pool.db.Conn(ctx)
	if err == nil {
		defer func() { _ = conn.Close() }() // that only gives it back to the pool
		if c.on = conn; c.engine.beforeUse != "" {
			err = c.exec(ctx, c.engine.beforeUse)
		}
	}
	if err == nil {
		err = use(ctx, conn, c)
	}
	if err != nil && errors.Is(context.Cause(ctx), errSilent) {
		return errSilent
	}
	return explainPooler(err)
}

// connection runs statements in an engine's spelling. Its methods take any because database/sql does.
type connection struct {
	on interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	engine engine
	// silence ends the context of its use. Each statement and each row put that off by patience.
	silence  *time.Timer
	patience time.Duration
}

// timePerByte lets a large statement travel at a megabyte a second.
const timePerByte = time.Microsecond

func (c connection) expectAnswer(args ...any) {
	size := 0
	for _, arg := range args {
		switch value := arg.(type) {
		case string:
			size += len(value)
		case []byte:
			size += len(value)
		}
	}
	c.silence.Reset(c.patience + time.Duration(size)*timePerByte)
}

func (c connection) exec(ctx context.Context, statement string, args ...any) error {
	_, err := c.change(ctx, statement, args...)
	return err
}

// change returns how many rows it has changed.
func (c connection) change(ctx context.Context, statement string, args ...any) (int64, error) {
	c.expectAnswer(args...)
	result, err := c.on.ExecContext(ctx, c.engine.spelling.Replace(statement), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (c connection) eachRow(ctx context.Context, scan func(*sql.Rows) error, statement string, args ...any) error {
	c.expectAnswer(args...)
	rows, err := c.on.QueryContext(ctx, c.engine.spelling.Replace(statement), args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err has what it could say
	for rows.Next() {
		switch err := scan(rows); {
		case errors.Is(err, errEnough):
			return nil
		case err != nil:
			return err
		}
		c.expectAnswer()
	}
	return rows.Err()
}

// into scans a row. With no row, the destinations stay as they are.
func into(destinations ...any) func(*sql.Rows) error {
	return func(rows *sql.Rows) error { return rows.Scan(destinations...) }
}

// onto appends the only column of each row to a list.
func onto[T string | []byte | int64](list *[]T) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		*list = append(*list, *new(T))
		return rows.Scan(&(*list)[len(*list)-1])
	}
}
