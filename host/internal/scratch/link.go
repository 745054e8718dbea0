package scratch

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Fault is what is wrong with a [Link].
type Fault int

// The faults. None of them holds a lock in the database, so a test's other links go on.
const (
	// Healthy is no fault.
	Healthy Fault = iota
	// Down fails every statement.
	Down
	// WritesHang holds each write until the fault changes or its context ends. Reads go on.
	WritesHang
	// CommitsFail rolls each transaction back at its commit. Reads go on.
	CommitsFail
	// RepliesAreLost commits each transaction, and reports that it failed.
	RepliesAreLost
	// ConversationsFail fails each read of a conversation.
	ConversationsFail
)

// ErrFault is the error of a [Link] that has a fault.
var ErrFault = errors.New("the link to the database has a fault")

// Link is one program's way to a database, which a test can break. It is a [driver.Connector].
//
// Through it the database's clock is Go's, and so is fake in a bubble of testing/synctest. Neither
// engine would follow that by itself: SQLite asks the kernel. A statement takes no fake time, since
// that stands still while a goroutine waits for I/O. For the same reason, a statement that waits
// for a lock stops the clock, so a test of locks needs the real one.
type Link struct {
	driver driver.Driver
	source string

	mu    sync.Mutex
	fault Fault
	// changed is closed when the fault changes.
	changed chan struct{}

	// failOvers counts the calls of FailOver, and statements all that it has been given.
	failOvers, statements atomic.Int64
}

// Link returns a new one, for [sql.OpenDB].
func (d Database) Link() (*Link, error) {
	db, err := sql.Open(d.Driver, d.Source)
	if err != nil {
		return nil, err
	}
	l := &Link{driver: db.Driver(), source: d.Source, changed: make(chan struct{})}
	if d.IsSQLite() {
		l.source += "?_pragma=synchronous(off)" // only a power cut could tell
	}
	return l, db.Close()
}

// Set replaces its fault.
func (l *Link) Set(fault Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.changed)
	l.fault, l.changed = fault, make(chan struct{})
}

// FailOver makes each connection that is open silent for good. New ones work.
func (l *Link) FailOver() { l.failOvers.Add(1) }

// Statements counts those so far.
func (l *Link) Statements() int64 { return l.statements.Load() }

func (l *Link) state() (fault Fault, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fault, l.changed
}

// Driver returns the engine's own.
func (l *Link) Driver() driver.Driver { return l.driver }

// Connect opens a connection.
func (l *Link) Connect(context.Context) (driver.Conn, error) {
	inner, err := l.driver.Open(l.source)
	if err != nil {
		return nil, err
	}
	return linkedConn{inner.(engineConn), l, l.failOvers.Load()}, nil
}

var writes = regexp.MustCompile(`^\s*(INSERT|UPDATE|DELETE)\b`)

// admit applies the fault to a statement, and returns it with Go's time in place of the engine's.
func (l *Link) admit(ctx context.Context, statement string) (string, error) {
	fault, changed := l.state()
	for ; fault == WritesHang && writes.MatchString(statement); fault, changed = l.state() {
		select {
		case <-changed:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	if fault == Down || fault == ConversationsFail && strings.Contains(statement, "part FROM claudeturns_conversations") {
		return "", ErrFault
	}
	now := float64(time.Now().UnixMilli()) / 1000
	// Half a millisecond more keeps the rounding of a Julian day from giving the millisecond before.
	statement = strings.ReplaceAll(statement, "julianday('now')", fmt.Sprintf("(%.4f / 86400 + 2440587.5)", now+0.0005))
	return strings.ReplaceAll(statement, "clock_timestamp()", fmt.Sprintf("to_timestamp(%.3f)", now)), nil
}

// engineConn is what the connections of both drivers can do.
type engineConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
}

type linkedConn struct {
	engineConn
	link *Link
	// failOvers is the link's count as of its opening.
	failOvers int64
}

func (c linkedConn) admit(ctx context.Context, statement string) (string, error) {
	if c.link.statements.Add(1); c.failOvers != c.link.failOvers.Load() {
		<-ctx.Done()
		return "", errors.Join(ctx.Err(), driver.ErrBadConn)
	}
	return c.link.admit(ctx, statement)
}

func (c linkedConn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.admit(ctx, statement)
	if err != nil {
		return nil, err
	}
	return c.engineConn.ExecContext(ctx, statement, args)
}

func (c linkedConn) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.admit(ctx, statement)
	if err != nil {
		return nil, err
	}
	return c.engineConn.QueryContext(ctx, statement, args)
}

func (c linkedConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	tx, err := c.engineConn.BeginTx(ctx, opts)
	if err != nil {
		return nil, err
	}
	return linkedTx{tx, c.link}, nil
}

type linkedTx struct {
	driver.Tx
	link *Link
}

func (tx linkedTx) Commit() error {
	switch fault, _ := tx.link.state(); fault {
	case Down, CommitsFail:
		return errors.Join(ErrFault, tx.Rollback())
	case RepliesAreLost:
		return errors.Join(ErrFault, tx.Tx.Commit())
	default:
		return tx.Tx.Commit()
	}
}
