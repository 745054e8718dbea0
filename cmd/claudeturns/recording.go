package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/claudeturns/claudeturns/translator/record"
)

// This file opens the file of run --record.

// openRecording goes on after a recording that is in the file, and refuses a file that holds anything else.
func openRecording(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := prepareRecording(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// prepareRecording also narrows the mode of a file that was there before. It leaves a pipe or a device alone.
func prepareRecording(file *os.File) error {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	if isLockedElsewhere(file) {
		return fmt.Errorf("another run is recording to %s: name another file", file.Name())
	}
	if info.Size() > 0 {
		endsInMidRow, err := inspectRecording(file.Name(), info.Size())
		if err == nil && endsInMidRow { // its run was killed
			_, err = file.WriteString("\n")
		}
		if err != nil {
			return err
		}
	}
	return file.Chmod(0o600)
}

func inspectRecording(name string, size int64) (endsInMidRow bool, err error) {
	const longestStart = 4096 // a run's first row is a start, which is short
	earlier, err := os.Open(name)
	if err != nil {
		return false, err
	}
	defer func() { _ = earlier.Close() }() // it was only read

	firstRow, _ := bufio.NewReader(io.LimitReader(earlier, longestStart)).ReadBytes('\n') // what is cut short does not decode
	if _, err := new(record.Decoder).Decode(firstRow); err != nil {
		return false, fmt.Errorf("%s holds something that a recording cannot follow (%w): remove it, or name another file", name, err)
	}
	var last [1]byte
	_, err = earlier.ReadAt(last[:], size-1)
	return last[0] != '\n', err
}
