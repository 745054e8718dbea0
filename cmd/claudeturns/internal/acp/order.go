package acp

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// orderGrace is how long the SDK gets to start a request's handler. It starts none for a request that is withdrawn early.
const orderGrace = time.Second

// orderedMethods take effect in each session in the order of their arrival, though their handlers can start in any.
var orderedMethods = []string{sdk.AgentMethodSessionPrompt, sdk.AgentMethodSessionLoad, sdk.AgentMethodSessionResume, sdk.AgentMethodSessionClose}

// order has, for each session, the requests that have been read and have yet to take effect.
type order struct {
	mu      sync.Mutex
	waiting map[sdk.SessionId][]*place
}

// place is that of one request in the order.
type place struct {
	earlier       []*place
	started, left chan struct{}
	// leave lets the later requests go on.
	leave func()
	// cancelled says that a session/cancel was read while the request had its place.
	cancelled atomic.Bool
}

// arrived is called as each call is read. One that need not wait gets a place outside the order.
func (o *order) arrived(method string, id sdk.SessionId) *place {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := &place{started: make(chan struct{}), left: make(chan struct{})}
	p.leave = sync.OnceFunc(func() { o.remove(id, p) })
	switch {
	case method == sdk.AgentMethodSessionCancel:
		for _, earlier := range o.waiting[id] {
			earlier.cancelled.Store(true)
		}
	case slices.Contains(orderedMethods, method):
		p.earlier = slices.Clone(o.waiting[id])
		o.waiting[id] = append(o.waiting[id], p)
	}
	return p
}

func (o *order) remove(id sdk.SessionId, p *place) {
	o.mu.Lock()
	defer o.mu.Unlock()
	close(p.left)
	o.waiting[id] = slices.DeleteFunc(o.waiting[id], func(other *place) bool { return other == p })
	if len(o.waiting[id]) == 0 {
		delete(o.waiting, id)
	}
}

// awaitEarlier is the first thing that a request's handler does.
func (p *place) awaitEarlier() {
	close(p.started)
	for _, earlier := range p.earlier {
		select {
		case <-earlier.started:
			<-earlier.left
		case <-earlier.left:
		case <-time.After(orderGrace):
			earlier.leave()
		}
	}
	p.earlier = nil // or each place would keep all those before it in memory
}
