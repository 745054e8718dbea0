package sqlstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
)

// makePrivateIfEmpty gives the files of a SQLite database with no table yet to their owner alone.
// SQLite gives those that it makes later the mode of the main one.
func (s *Store) makePrivateIfEmpty(ctx context.Context) error {
	var file string
	err := s.query(ctx, into(&file), `
		SELECT file FROM pragma_database_list WHERE name = 'main' AND NOT EXISTS (SELECT 1 FROM sqlite_master)`)
	if err != nil || file == "" {
		return err
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		err := os.Chmod(file+suffix, 0o600)
		// Another user's file has the mode that its owner chose, and some file systems have no modes.
		notOursToSet := errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported)
		if err != nil && !notOursToSet && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
