package host

// StopWatchdog leaves a thread's owner as it is on waking from a freeze, when that timer has yet to run.
func (h *Host) StopWatchdog(thread string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.owners[thread].writer.watchdog.Stop()
}

// AwaitNoFormerCLI is for a host process whose test has seen the CLIs of the one before it end.
func AwaitNoFormerCLI() { longestEndOfCLI = 0 }
