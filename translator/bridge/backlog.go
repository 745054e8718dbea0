package bridge

import "sync"

const (
	// maxBacklogBytes is how much may wait for the reader of events and for the recorder
	// together, before the CLI's output is left unread. One line can go beyond it.
	maxBacklogBytes = 16 << 20
	// maxIdleBacklog is how many events may wait while nothing else needs the CLI's output.
	maxIdleBacklog = 256
	// entryBytes is what an event or a record costs beyond its text.
	entryBytes = 256
)

// backlog counts what has been read from the CLI and not delivered, and says when to read on.
type backlog struct {
	mu      sync.Mutex
	changed sync.Cond

	bytes, events int
	// needs counts the reasons to read past maxIdleBacklog, such as a call that awaits its reply.
	needs int
	// unbounded says that the process is gone. Little is left of its output, and none of it may wait.
	unbounded bool
}

func newBacklog() *backlog {
	b := new(backlog)
	b.changed.L = &b.mu
	return b
}

func (b *backlog) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	b.changed.Broadcast()
}

// add takes negative numbers for what has been delivered.
func (b *backlog) add(bytes, events int) {
	b.update(func() { b.bytes, b.events = b.bytes+bytes, b.events+events })
}

// readAhead keeps the output being read, up to the limit in bytes, until done is called.
func (b *backlog) readAhead() (done func()) {
	b.update(func() { b.needs++ })
	return func() { b.update(func() { b.needs-- }) }
}

func (b *backlog) setUnbounded(unbounded bool) { b.update(func() { b.unbounded = unbounded }) }

func (b *backlog) hasRoom() bool {
	return b.unbounded || b.bytes < maxBacklogBytes && (b.events < maxIdleBacklog || b.needs > 0)
}

func (b *backlog) isFull() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.hasRoom()
}

func (b *backlog) awaitRoom() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.hasRoom() {
		b.changed.Wait()
	}
}
