package sqlstore

import (
	"context"
	"database/sql"
	"strings"
)

// engine is all that differs between the two databases. Statements are written once, with $1 for
// an argument and a word in braces for anything that an engine spells in its own way.
type engine struct {
	spelling *strings.Replacer
	writers  int
	// beforeUse is run on each connection that is taken from the pool.
	beforeUse string
	// isFile says that the database is a local file, which has a mode and a journal to set.
	isFile bool
	// limitStalls is run first in a transaction, with a number of milliseconds.
	limitStalls string
	// lockSchema keeps two processes from making the first table at once.
	lockSchema string
}

func sqlite() engine {
	return engine{
		spelling: strings.NewReplacer(
			"{now}", "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
			"{new id}", "INTEGER PRIMARY KEY AUTOINCREMENT",
			"{bytes}", "BLOB",
			"{in byte order}", "",
			"{strings of $1}", "json_each(?1)",
			"$", "?",
		),
		writers:   1,
		beforeUse: "PRAGMA busy_timeout = 5000",
		isFile:    true,
	}
}

func postgreSQL() engine {
	return engine{
		spelling: strings.NewReplacer(
			"{now}", "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
			"{new id}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
			"{bytes}", "BYTEA",
			"{in byte order}", `COLLATE "C"`,
			"{strings of $1}", "json_array_elements_text(CAST(CAST($1 AS TEXT) AS JSON))",
		),
		writers:     defaultConnections - 2, // the rest are for readers
		limitStalls: "SET LOCAL idle_in_transaction_session_timeout = %d",
		lockSchema:  "SELECT pg_advisory_xact_lock(hashtext('claudeturns_schema'))",
	}
}

// connection runs statements in an engine's spelling. Its methods take any because database/sql does.
type connection struct {
	on interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	engine engine
}

func (c connection) exec(ctx context.Context, statement string, args ...any) error {
	_, err := c.on.ExecContext(ctx, c.engine.spelling.Replace(statement), args...)
	return err
}

func (c connection) eachRow(ctx context.Context, scan func(*sql.Rows) error, statement string, args ...any) error {
	rows, err := c.on.QueryContext(ctx, c.engine.spelling.Replace(statement), args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err has what it could say
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// into scans a row. With no row, the destinations stay as they are.
func into(destinations ...any) func(*sql.Rows) error {
	return func(rows *sql.Rows) error { return rows.Scan(destinations...) }
}
