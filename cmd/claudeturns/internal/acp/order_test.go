package acp

import (
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

func TestARequestThatTheSDKDropsDelaysOnlyItsOwnSessionAndOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := order{waiting: map[sdk.SessionId][]*place{}}
		o.arrived(sdk.AgentMethodSessionPrompt, "a")
		for _, step := range []struct {
			session sdk.SessionId
			want    time.Duration
		}{{"b", 0}, {"a", orderGrace}, {"a", 0}} {
			p, before := o.arrived(sdk.AgentMethodSessionPrompt, step.session), time.Now()
			p.awaitEarlier()
			p.leave()
			if waited := time.Since(before); waited != step.want {
				t.Errorf("a prompt of %s waited for %v, want %v", step.session, waited, step.want)
			}
		}
		if len(o.waiting) > 0 {
			t.Errorf("it still has %v", o.waiting)
		}
	})
}
