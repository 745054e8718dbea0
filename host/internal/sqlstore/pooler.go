package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// This file is about a pooler in transaction mode, such as PgBouncer. It gives one server connection to
// several clients in turn, so a driver must not count on the statements that it has prepared.

// checkForPooler runs one statement on two connections, so that such a driver fails now and not in some turn.
func (s *Store) checkForPooler(ctx context.Context) error {
	if s.pool.db.Stats().MaxOpenConnections < 2 {
		return nil
	}
	const statement = `SELECT CAST($1 AS BIGINT)`
	s = s.ForOwners(migrationPatience)
	return s.withConn(ctx, s.pool.leases, func(ctx context.Context, _ *sql.Conn, c connection) error {
		if err := c.eachRow(ctx, into(new(int64)), statement, int64(1)); err != nil {
			return err
		}
		return s.query(ctx, into(new(int64)), statement, int64(1))
	})
}

var errPooler = errors.New("a pooler such as PgBouncer seems to be in transaction mode: " +
	"add default_query_exec_mode=cache_describe to pgx's URL, or set max_prepared_statements in PgBouncer 1.21 or later")

func explainPooler(err error) error {
	const preparedAlready, neverPrepared = "42P05", "26000"
	var refusal interface{ SQLState() string }
	if errors.As(err, &refusal) && !errors.Is(err, errPooler) && (refusal.SQLState() == preparedAlready || refusal.SQLState() == neverPrepared) {
		return fmt.Errorf("%w: %w", errPooler, err)
	}
	return err
}
