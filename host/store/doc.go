// Package store keeps threads in SQLite or PostgreSQL: their events, their latest snapshot, who
// owns each, when its retry is due, and each account's storm.
//
// Most programs open a store, give it to package host, and use it only to read: [Store.Find] and
// [Store.List]. The rest is what a host is built from.
//
// Only the holder of a thread's [Lease] writes to it, and each write checks the lease in its own
// transaction, on the database's clock. Anyone reads.
//
// The package links no driver. It is tested with modernc.org/sqlite and github.com/jackc/pgx/v5/stdlib.
// All its tables have names that begin with "claudeturns_".
package store
