//go:build unix

package sqlstore

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/claudeturns/claudeturns/host/internal/scratch"
)

// writeToSQLite leaves the store open, so that its -wal and -shm files stay.
func writeToSQLite(t *testing.T, source string) {
	t.Helper()
	acquire(t, database{t, scratch.Database{Driver: "sqlite", Source: source}}.open(), "t", "owner")
}

func expectMode(t *testing.T, file string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(file)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s is %v, want %v", filepath.Base(file), info.Mode(), want)
	}
}

func TestANewSQLiteDatabaseIsPrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	for name, parameters := range map[string]string{"plain": "", "put in WAL mode by its driver": "?_pragma=journal_mode(WAL)"} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "threads.db")
			writeToSQLite(t, "file:"+file+parameters)
			for _, suffix := range []string{"", "-wal", "-shm"} {
				expectMode(t, file+suffix, 0o600)
			}
		})
	}
}

func TestASQLiteDatabaseInUseKeepsItsMode(t *testing.T) {
	file := filepath.Join(t.TempDir(), "threads.db")
	writeToSQLite(t, file)
	must(t, os.Chmod(file, 0o660))
	writeToSQLite(t, file)
	expectMode(t, file, 0o660)
}
