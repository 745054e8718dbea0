package host

import "context"

// StopWatchdog leaves a thread's owner as it is on waking from a freeze, when that timer has yet to run.
func (h *Host) StopWatchdog(thread string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.owners[thread].writer.watchdog.Stop()
}

// AwaitNoFormerCLI is for a host process whose test has seen the CLIs of the one before it end.
func AwaitNoFormerCLI() { longestEndOfCLI = 0 }

// WhileReading does something in the middle of a read of the thread's history.
func (t *Thread) WhileReading(ctx context.Context, do func()) error {
	return t.withHistory(ctx, func(history, Card) error {
		do()
		return nil
	})
}
