package main

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/claudeturns/claudeturns/host/store"
)

// errBadURL stands in for the driver's errors about a malformed URL, which can quote its password.
var errBadURL = errors.New("the PostgreSQL URL of --db cannot be used, and is not shown since it may hold a password: " +
	"check its form, its parameters, the files that it names and the PG variables, and give the password in PGPASSWORD")

// database is an open store, and the passwords that opened it.
type database struct {
	threads   *store.Store
	passwords []string
}

// openDatabase opens what --db names, or else the working folder's default.
func openDatabase(ctx context.Context, source string) (database, error) {
	if strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://") {
		return openPostgreSQL(ctx, source)
	}
	if source != "" {
		return openSQLite(ctx, source)
	}
	file, err := prepareDefaultFile()
	if err != nil {
		return database{}, err
	}
	log.Println("the threads are kept in", file)
	uri := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(file)} // the driver would cut a plain name at a "?"
	return openSQLite(ctx, uri.String())
}

func openSQLite(ctx context.Context, source string) (database, error) {
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return database{}, err
	}
	threads, err := store.OpenSQLite(ctx, db)
	return database{threads: threads}, err
}

func openPostgreSQL(ctx context.Context, source string) (database, error) {
	config, err := pgx.ParseConfig(source)
	if err != nil {
		return database{}, errBadURL
	}
	if !strings.Contains(source, "default_query_exec_mode") {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // which also works behind a pooler such as PgBouncer
	}
	threads, err := store.OpenPostgreSQL(ctx, stdlib.OpenDB(*config))
	if err != nil && strings.Contains(config.Host+config.Database, "@") {
		// An unescaped "@" or "/" in the password has put a part of it into a name, which err quotes.
		return database{}, errBadURL
	}
	passwords := []string{config.Password}
	if parsed, err := url.Parse(source); err == nil {
		passwords = append(passwords, parsed.Query().Get("sslpassword")) // config does not keep it
	}
	return database{threads: threads, passwords: passwords}, err
}
