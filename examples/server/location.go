package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// This file says where the database is when --db does not. That is never the working folder, where
// the model could read other threads with grep, or delete them all with git clean.

const databaseName = "threads.db"

// prepareDefaultFile returns the name of the working folder's database, and makes a folder for it.
func prepareDefaultFile() (string, error) {
	work, err := os.Getwd()
	if err != nil {
		return "", err
	}
	work, err = filepath.EvalSymlinks(work)
	if err != nil {
		return "", err
	}
	state, err := stateFolder()
	if err != nil {
		return "", noPlace(err)
	}
	digest := sha256.Sum256([]byte(work))
	folder := filepath.Join(state, "claudeturns", fmt.Sprintf("%x", digest[:16]))
	file := filepath.Join(folder, databaseName)

	inside, err := liesInside(file, work)
	if err != nil {
		return "", noPlace(err)
	}
	if inside {
		return "", fmt.Errorf("the database would be %s, inside the folder that the model works in: "+
			"run the server in another folder, or name a database with --db (a %s that is here already will do)", file, databaseName)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", noPlace(err)
	}
	if err := refuseFileInWorkingFolder(file); err != nil {
		return "", err
	}
	return file, nil
}

func noPlace(cause error) error {
	return fmt.Errorf("there is no place for the database (%w): name one with --db", cause)
}

// stateFolder follows the XDG Base Directory Specification, which ignores a relative path.
func stateFolder() (string, error) {
	if folder := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(folder) {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(home, ".local", "state"))
}

// liesInside follows the links in an absolute path, which need not exist yet. The folder has none.
func liesInside(path, folder string) (bool, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		return liesInside(parent, folder)
	}
	if err != nil {
		return false, err
	}
	relative, err := filepath.Rel(folder, resolved) // it fails for paths on two drives
	return err == nil && filepath.IsLocal(relative), nil
}

// refuseFileInWorkingFolder keeps the threads of an earlier release from seeming lost.
func refuseFileInWorkingFolder(defaultFile string) error {
	if !exists(databaseName) {
		return nil
	}
	if exists(defaultFile) {
		return fmt.Errorf("there is a %s in the folder that the model works in, and another at %s: "+
			"move the first away with its -wal and -shm files, or name the one to use with --db", databaseName, defaultFile)
	}
	return fmt.Errorf("%s is in the folder that the model works in: move it with its -wal and -shm files to %s, or name it with --db",
		databaseName, filepath.Dir(defaultFile))
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
