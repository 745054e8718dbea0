package host

import (
	"context"
	"testing"
)

// The moment between a survey and a stop is too short for a test to reach from outside.
func TestAnOwnerThatWasCalledSinceItWasSeenIdleGoesOn(t *testing.T) {
	h := &Host{background: context.Background(), owners: map[string]*owner{}}
	o := h.addOwner("t")
	seen := h.survey()[0]
	if _, _, err := h.findOrStart("t"); err != nil {
		t.Fatal(err)
	}
	if h.stopUnlessUsedSince(seen); o.isStopping() {
		t.Error("it is stopped under its caller")
	}
	o.endUse()
	if h.stopUnlessUsedSince(h.survey()[0]); !o.isStopping() {
		t.Error("it is never stopped")
	}
}
