package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
	"github.com/claudeturns/claudeturns/turns/retry"
	"github.com/claudeturns/claudeturns/turns/retry/schedule"
)

// Options configures a host. The zero value runs "claude" from the PATH, in this process's folder.
type Options struct {
	// Configure says how to run a thread's CLI. It is called each time that this host takes the
	// thread up, which can be for a retry or after a crash, with no caller at hand. It may take
	// its time; the context ends when it returns, or when the thread is to stop.
	//
	// The thread's [Settings] overrule it, and [SettingsFrom] gives them. The host refuses a Retry, Scheduler,
	// Slots, Store, Mirror, Suspended, MayWrite, Translator, Saved or Inputs.
	// Resume counts only for a thread with no events; see [Thread.Resume]. A Record that is an [io.Closer]
	// is closed when the host lets the thread go.
	Configure func(ctx context.Context, thread string) (bridge.Options, error)
	// Serves reports whether this host may run a thread: whether it has the thread's working folder.
	// Nil means every thread. It limits only changes, and not reading.
	Serves func(thread string) bool
	// ConfigDir is for a Transport of your own. It says where this host sees the ".claude" folder of a thread's
	// CLI, in which it restores the conversation and deletes it. Nil means where the CLI's environment has
	// that folder, or for such a transport nowhere.
	ConfigDir func(thread string) string
	// Name is how other hosts know this one, such as its address. No two that run at once may
	// share it. A host that restarts under the same name takes its threads back at once, and otherwise
	// when their leases lapse. Empty means a fresh one.
	Name string

	// MaxCLIs caps the CLIs that run at once. A further input is stored and waits, and the CLI that has
	// been idle longest makes room for it. Zero means 16.
	MaxCLIs int
	// IdleAfter is how long a CLI is kept once its thread has settled and no task runs. Zero means 5 minutes.
	IdleAfter time.Duration
	// Lease is how long a thread stays this host's with no word from it, and so how long a running
	// thread outlasts a failure of the store. Zero means 15 seconds, and the least is 100 ms.
	Lease time.Duration

	// Retry is the policy of every thread. With Attempts of 1, only [Thread.RetryNow] retries.
	Retry retry.Options
	// Schedule paces this host's retries.
	Schedule schedule.Options
	// Account names the hosts that share a storm of 429s. It matters only if a store serves several.
	Account string

	// Log is told of each take-over, stop, retry and drop, and of upkeep that fails. It never gets a prompt. Nil means [slog.Default].
	Log *slog.Logger
}

const shortestLease = 100 * time.Millisecond

func (o Options) withDefaults() (Options, error) {
	o.MaxCLIs, o.IdleAfter, o.Lease = cmp.Or(o.MaxCLIs, 16), cmp.Or(o.IdleAfter, 5*time.Minute), cmp.Or(o.Lease, 15*time.Second)
	if o.MaxCLIs < 0 || o.IdleAfter < 0 || o.Lease < shortestLease {
		return o, fmt.Errorf("MaxCLIs and IdleAfter cannot be negative, nor Lease under %v", shortestLease)
	}
	if o.Name == "" {
		machine, _ := os.Hostname() // the name is unique without it
		o.Name = fmt.Sprintf("%s/%d/%s", machine, os.Getpid(), rand.Text()[:8])
	}
	o.Log = cmp.Or(o.Log, slog.Default())
	return o, nil
}

func (o *Options) serves(thread string) bool { return o.Serves == nil || o.Serves(thread) }

func (o *Options) configure(ctx context.Context, thread string, settings Settings) (opts bridge.Options, err error) {
	if o.Configure != nil {
		opts, err = o.Configure(context.WithValue(ctx, settingsKey{}, settings), thread)
	}
	setsState := opts.Retry != nil || opts.Translator != nil || opts.Saved != nil || opts.Inputs != nil
	setsStoring := opts.Store != nil || opts.MayWrite != nil || opts.Mirror
	if err == nil && (setsState || setsStoring || opts.Scheduler != nil || opts.Slots != nil || opts.Suspended) {
		err = errors.New("its Retry, Scheduler, Slots, Store, Mirror, Suspended, MayWrite, Translator, Saved and Inputs are the host's to set")
	}
	if err != nil {
		return opts, fmt.Errorf("configure thread %q: %w", thread, err)
	}
	opts.Log = cmp.Or(opts.Log, o.Log.With("thread", thread))
	return opts, nil
}
