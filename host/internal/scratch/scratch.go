// Package scratch makes empty databases for the tests of host and sqlstore. Those link the drivers.
package scratch

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Database is how to reach one.
type Database struct{ Driver, Source string }

// IsSQLite reports that it is a file.
func (d Database) IsSQLite() bool { return d.Driver == "sqlite" }

// New returns a SQLite file in a folder. If TEST_POSTGRES holds a URL with a query, it returns a new
// schema of that database instead. The function drops it.
func New(folder string) (Database, func() error, error) {
	server := os.Getenv("TEST_POSTGRES")
	if server == "" {
		return Database{"sqlite", filepath.Join(folder, "threads.db")}, func() error { return nil }, nil
	}
	run := func(statement string) error {
		db, err := sql.Open("pgx", server)
		if err != nil {
			return err
		}
		_, err = db.Exec(statement)
		return errors.Join(err, db.Close())
	}
	schema := "test_" + strings.ToLower(rand.Text())
	drop := func() error { return run("DROP SCHEMA " + schema + " CASCADE") }
	return Database{"pgx", server + "&search_path=" + schema}, drop, run("CREATE SCHEMA " + schema)
}
