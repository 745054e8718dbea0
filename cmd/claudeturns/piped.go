package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/claudeturns/claudeturns/dialect"
)

// This file reads what is piped to a run beside its prompt, as in: git diff | claudeturns run "Review this."

const (
	// pipePatience is how long the prompt waits for a first byte, since a caller may have left the pipe open for nothing.
	pipePatience = 3 * time.Second
	// maxPipedBytes is the most that the API takes in one request.
	maxPipedBytes = 32 << 20
	// latePrompt goes with what came after the prompt had been sent.
	latePrompt = "This was meant to come with my last message."
)

// piped is the standard input, as it is being read.
type piped struct {
	// begun is closed at the first byte or at the end, and ended at the end, with files and err set.
	begun, ended chan struct{}
	// files has one, or none if the input is blank.
	files []dialect.File
	err   error
}

func readPiped(stdin io.Reader) *piped {
	p := &piped{begun: make(chan struct{}), ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		in := bufio.NewReader(stdin)
		_, err := in.Peek(1)
		close(p.begun)
		if err == nil {
			p.files, err = attachmentOf(in)
		}
		// Under nohup the standard input is open only for writing, which means that there is none.
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, syscall.EBADF) {
			p.err = fmt.Errorf("the standard input: %w", err)
		}
	}()
	return p
}

// attachmentOf makes a file of it, in which the CLI looks for no command and no "@path".
func attachmentOf(in io.Reader) ([]dialect.File, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxPipedBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxPipedBytes {
		return nil, fmt.Errorf("it has over %d MiB, which no model takes: name a file in the prompt instead", maxPipedBytes>>20)
	}
	file := dialect.File{MediaType: http.DetectContentType(data), Data: data, Title: "standard input"}
	if file.IsBinary() {
		return []dialect.File{file}, nil
	}
	file.MediaType = "text/plain"
	if file.Data, err = io.ReadAll(asText(bytes.NewReader(data))); err != nil || strings.TrimSpace(string(file.Data)) == "" {
		return nil, err
	}
	return []dialect.File{file}, nil
}

// asText reads UTF-8, or UTF-16 with its byte order mark.
func asText(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// awaitPiped reports false for a pipe that stays silent. One that has begun is read to its end, unless the time is up.
func (a *app) awaitPiped(p *piped, limit timeout) (hasEnded bool, err error) {
	ctx, cancel := limit.context()
	defer cancel()
	for patience := time.After(pipePatience); ; {
		select {
		case <-p.ended:
			return true, nil
		case <-ctx.Done():
			return false, limit.err()
		case <-patience:
		}
		if !isClosed(p.begun) {
			a.note(fmt.Sprintf("Nothing was piped in %v, so the prompt goes alone. What comes before the run ends will follow it. "+
				"To skip this wait, add < /dev/null.\n", pipePatience))
			return false, nil
		}
		a.note("Waiting for the standard input to end.\n")
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
