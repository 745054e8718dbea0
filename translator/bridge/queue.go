package bridge

import "sync"

// queue hands values to another goroutine, in order. It has no bound, so that a push under the
// session's lock never waits.
type queue[T any] struct {
	mu      sync.Mutex
	changed sync.Cond
	values  []T
	closed  bool
}

func newQueue[T any]() *queue[T] {
	q := new(queue[T])
	q.changed.L = &q.mu
	return q
}

// push drops the value once the queue is closed.
func (q *queue[T]) push(value T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.values = append(q.values, value)
		q.changed.Signal()
	}
}

// close lets all end after the values that are in the queue.
func (q *queue[T]) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Broadcast()
}

// all yields each value once, and waits for more.
func (q *queue[T]) all(yield func(T) bool) {
	for {
		value, ok := q.pop()
		if !ok || !yield(value) {
			return
		}
	}
}

func (q *queue[T]) pop() (value T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.values) == 0 && !q.closed {
		q.changed.Wait()
	}
	if len(q.values) == 0 {
		return value, false
	}
	value, q.values[0] = q.values[0], value // the zero value lets go of its memory
	q.values = q.values[1:]
	return value, true
}
