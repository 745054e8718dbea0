package sqlstore

import (
	"database/sql"
	"strings"
)

// engine is all that differs between the two databases. Statements are written once, with $1 for
// an argument and a word in braces for anything that an engine spells in its own way.
type engine struct {
	spelling *strings.Replacer
	// hasOneWriter says that it runs one transaction at a time.
	hasOneWriter bool
	isolation    sql.IsolationLevel
	// beforeUse is run on each connection that is taken from the pool.
	beforeUse string
	// isFile says that the database is a local file, which has a mode and a journal to set.
	isFile bool
	// limitStalls is run first in a transaction, with a number of milliseconds.
	limitStalls string
	// lockSchema keeps two processes from making the first table at once.
	lockSchema string
	// selectPage is the statement of [Store.Page].
	selectPage string
}

func sqlite() engine {
	return engine{
		spelling: strings.NewReplacer(
			"{now}", "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
			"{new id}", "INTEGER PRIMARY KEY AUTOINCREMENT",
			"{bytes}", "BLOB",
			"{place of $2 in snapshot}", "instr(snapshot, $2)",
			"{place of $2 in lines}", "instr(lines, $2)",
			"{in byte order}", "",
			"{unless locked}", "",
			"{strings of $1}", "json_each(?1)",
			"{group of name}", "substr(name, 1, max(instr(name, '/') - 1, 0))",
			"{time of event}", "CAST((julianday(event ->> 'at') - 2440587.5) * 86400000 AS INTEGER)",
			"$", "?",
		),
		hasOneWriter: true,
		beforeUse:    "PRAGMA busy_timeout = 5000; PRAGMA secure_delete = ON", // so that no free page keeps what it held
		selectPage:   selectLines,                                             // it makes a row only when that is asked for
		isFile:       true,
	}
}

func postgreSQL() engine {
	return engine{
		spelling: strings.NewReplacer(
			"{now}", "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
			"{new id}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
			"{bytes}", "BYTEA",
			"{place of $2 in snapshot}", "position($2 IN snapshot)",
			"{place of $2 in lines}", "position($2 IN lines)",
			"{in byte order}", `COLLATE "C"`,
			"{unless locked}", "FOR UPDATE SKIP LOCKED",
			"{strings of $1}", "json_array_elements_text(CAST(CAST($1 AS TEXT) AS JSON))",
			"{group of name}", "left(name, greatest(strpos(name, '/') - 1, 0))",
			"{time of event}", `CAST(extract(epoch FROM CAST(substring(event FROM '^[^,]*,[^,]*,"at":"([^"]+)"') AS TIMESTAMPTZ)) * 1000 AS BIGINT)`,
		),
		isolation:   sql.LevelReadCommitted, // whatever the database's default: each transaction begins with a lock
		selectPage:  selectLinesThatFit,
		limitStalls: "SET LOCAL idle_in_transaction_session_timeout = %d",
		lockSchema:  "SELECT pg_advisory_xact_lock(hashtext('claudeturns_schema'))",
	}
}
