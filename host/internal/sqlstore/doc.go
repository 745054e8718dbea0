// Package sqlstore keeps threads in SQLite or PostgreSQL: their events, their latest snapshot, who
// owns each, when its retry is due, and each account's storm. Package store is its public part.
//
// Only the holder of a thread's [Lease] writes to it, and each write checks the lease in its own
// transaction, on the database's clock. Anyone reads.
package sqlstore
