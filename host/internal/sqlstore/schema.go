package sqlstore

import (
	"context"
	"fmt"
	"time"
)

const migrationPatience = time.Minute

// migrations holds the statements that lead to each version of the schema, from 1. A released one
// never changes: add another, and a sample of it under testdata.
//
// Times are milliseconds since 1970. A lease's is on the database's clock, and a retry's on the hosts'.
var migrations = [][]string{{
	`CREATE TABLE claudeturns_threads (
		id {new id},
		name TEXT {in byte order} NOT NULL UNIQUE,
		seq BIGINT NOT NULL DEFAULT 0,
		owner TEXT NOT NULL DEFAULT '',
		lease TEXT NOT NULL DEFAULT '',
		lease_ends BIGINT NOT NULL DEFAULT 0,
		retry_at BIGINT NOT NULL DEFAULT 0)`,
	`CREATE INDEX claudeturns_threads_owned ON claudeturns_threads (owner) WHERE owner <> ''`,
	`CREATE INDEX claudeturns_threads_retrying ON claudeturns_threads (retry_at) WHERE retry_at > 0`,
	`CREATE TABLE claudeturns_events (
		thread BIGINT NOT NULL,
		seq BIGINT NOT NULL,
		type TEXT NOT NULL,
		event TEXT NOT NULL,
		PRIMARY KEY (thread, seq))`,
	// A search by type asks for the order of "seq + 0", which the primary key does not have. Or else
	// a planner may walk that key and skip the other types, which is slow for a rare one.
	`CREATE INDEX claudeturns_events_by_type ON claudeturns_events (thread, type, (seq + 0))`,
	`CREATE TABLE claudeturns_inputs (thread BIGINT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (thread, id))`,
	`CREATE TABLE claudeturns_snapshots (thread BIGINT PRIMARY KEY, snapshot {bytes} NOT NULL)`,
	`CREATE TABLE claudeturns_storms (account TEXT PRIMARY KEY, storm TEXT NOT NULL)`,
}, {
	`ALTER TABLE claudeturns_threads ADD COLUMN former_owner TEXT NOT NULL DEFAULT ''`,
	`ALTER TABLE claudeturns_threads ADD COLUMN waiting_since BIGINT NOT NULL DEFAULT 0`,
	`ALTER TABLE claudeturns_threads ADD COLUMN waiting_inputs BIGINT NOT NULL DEFAULT 0`,
	`CREATE INDEX claudeturns_threads_waiting ON claudeturns_threads (waiting_since) WHERE waiting_since > 0`,
	`ALTER TABLE claudeturns_inputs ADD COLUMN input {bytes}`,
	`CREATE TABLE claudeturns_settings (thread BIGINT PRIMARY KEY, settings {bytes} NOT NULL)`,
	`CREATE TABLE claudeturns_conversations (
		thread BIGINT NOT NULL,
		part BIGINT NOT NULL,
		project TEXT NOT NULL,
		session TEXT NOT NULL,
		file TEXT NOT NULL,
		lines {bytes} NOT NULL,
		PRIMARY KEY (thread, part))`,
	`CREATE INDEX claudeturns_conversations_by_session ON claudeturns_conversations (session, thread)`,
	`CREATE TABLE claudeturns_forks (thread BIGINT NOT NULL, session TEXT NOT NULL, source BIGINT NOT NULL, PRIMARY KEY (thread, session))`,
	`CREATE INDEX claudeturns_forks_by_session ON claudeturns_forks (session)`,
	`CREATE TABLE claudeturns_fork_copies (
		thread BIGINT NOT NULL,
		part BIGINT NOT NULL,
		project TEXT NOT NULL,
		session TEXT NOT NULL,
		file TEXT NOT NULL,
		lines {bytes} NOT NULL,
		PRIMARY KEY (thread, part))`,
	`CREATE TABLE claudeturns_deleted (thread BIGINT PRIMARY KEY, deleted_at BIGINT NOT NULL)`,
	`CREATE TABLE claudeturns_marks (thread BIGINT NOT NULL, seq BIGINT NOT NULL, mark {bytes} NOT NULL, PRIMARY KEY (thread, seq))`,
	`CREATE TABLE claudeturns_cards (
		thread BIGINT PRIMARY KEY,
		name TEXT NOT NULL,
		name_group TEXT NOT NULL,
		active_at BIGINT NOT NULL,
		changed_at BIGINT NOT NULL,
		version BIGINT NOT NULL,
		card {bytes})`,
	`INSERT INTO claudeturns_cards (thread, name, name_group, active_at, changed_at, version)
		SELECT id, name, {group of name}, coalesce((
			SELECT {time of event} FROM claudeturns_events
			WHERE thread = id AND type IN ('input.accepted', 'turn.completed') ORDER BY seq DESC LIMIT 1), 1), 0, 0
		FROM claudeturns_threads`,
	`CREATE INDEX claudeturns_cards_by_activity ON claudeturns_cards (active_at, thread)`,
	`CREATE INDEX claudeturns_cards_by_group ON claudeturns_cards (name_group, active_at, thread)`,
	`CREATE INDEX claudeturns_cards_by_change ON claudeturns_cards (changed_at)`,
}}

// migrate makes all its changes in one transaction, so a database is wholly of one version.
func (s *Store) migrate(ctx context.Context, steps [][]string) error {
	s = s.ForOwners(migrationPatience)
	if err := s.write(ctx, migrationPatience, makeVersionTable); err != nil {
		return err
	}
	return s.write(ctx, migrationPatience, func(ctx context.Context, c connection) error { return applyMissing(ctx, c, steps) })
}

func makeVersionTable(ctx context.Context, c connection) error {
	if c.engine.lockSchema != "" {
		if err := c.exec(ctx, c.engine.lockSchema); err != nil {
			return err
		}
	}
	return c.exec(ctx, `CREATE TABLE IF NOT EXISTS claudeturns_schema (id INTEGER PRIMARY KEY, version INTEGER NOT NULL)`)
}

func applyMissing(ctx context.Context, c connection, steps [][]string) error {
	var version int
	// It reads the version by a write, which makes any other migration wait.
	err := c.eachRow(ctx, into(&version), `
		INSERT INTO claudeturns_schema (id, version) VALUES (1, 0)
		ON CONFLICT (id) DO UPDATE SET id = 1 RETURNING version`)
	if err != nil {
		return err
	}
	if version > len(steps) {
		return fmt.Errorf("%w: its schema has version %d, and this release reads up to %d", ErrNewerSchema, version, len(steps))
	}
	for ; version < len(steps); version++ {
		for _, statement := range steps[version] {
			if err := c.exec(ctx, statement); err != nil {
				return fmt.Errorf("migrate to version %d: %w", version+1, err)
			}
		}
		if err := c.exec(ctx, `UPDATE claudeturns_schema SET version = $1`, version+1); err != nil {
			return err
		}
	}
	return nil
}
