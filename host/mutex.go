package host

import "context"

// mutex is one whose wait can be given up, and lets a fake clock move on.
type mutex chan struct{}

func newMutex() mutex { return make(mutex, 1) }

func (m mutex) lock() (unlock func()) {
	m <- struct{}{}
	return m.unlock
}

// lockUnlessDone returns the context's error if that ends first.
func (m mutex) lockUnlessDone(ctx context.Context) (unlock func(), err error) {
	select {
	case m <- struct{}{}:
		return m.unlock, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (m mutex) unlock() { <-m }
