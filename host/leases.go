package host

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
)

// renewalsPerLease decides how much of a lease is left when an outage begins. One statement renews all, so it can be often.
const renewalsPerLease = 15

// writers has those whose leases are running.
type writers struct {
	mu  sync.Mutex
	set map[*writer]bool
}

func (all *writers) add(w *writer) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.set == nil {
		all.set = map[*writer]bool{}
	}
	all.set[w] = true
}

func (all *writers) remove(w *writer) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.set, w)
}

func (all *writers) list() []*writer {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Keys(all.set))
}

// renewLeases gives up early on a connection that is silent, since a new one may work.
func (h *Host) renewLeases(ctx context.Context) error {
	var leases []*sqlstore.Lease
	for _, w := range h.writers.list() {
		if w.holdsLease() {
			leases = append(leases, w.lease)
		}
	}
	if len(leases) == 0 {
		return nil
	}
	return h.store.ForOwners(max(h.opts.Lease/10, time.Second/2)).Renew(ctx, h.opts.Name, h.opts.Lease, leases)
}
