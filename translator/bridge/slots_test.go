package bridge_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/claudeturns/claudeturns/translator/bridge"
)

// behindAnother runs a test with a session whose prompt waits for the slot of another.
func behindAnother(t *testing.T, test func(t *testing.T, slots *bridge.Slots, first, second stage)) {
	synctest.Test(t, func(t *testing.T) {
		opts := bridge.Options{Slots: bridge.NewSlots(1)}
		first, second := openStage(t, opts), openStage(t, opts)
		first.begin()
		second.send("Waits.")
		time.Sleep(time.Hour)
		if a, b := first.Progress().CLI, second.Progress().CLI; a != bridge.HasCLI || b != bridge.WaitsForSlot || len(second.clis.Started()) > 0 {
			t.Fatalf("the states are %v and %v", a, b)
		}
		test(t, opts.Slots, first, second)
	})
}

func TestAnExitPassesItsSlotOn(t *testing.T) {
	behindAnother(t, func(t *testing.T, _ *bridge.Slots, first, second stage) {
		first.clis.Latest().Crash()
		second.cli().Expect("Waits.")
		if a, b := first.Progress().CLI, second.Progress().CLI; a != bridge.NoCLI || b != bridge.HasCLI {
			t.Errorf("the states are %v and %v", a, b)
		}
	})
}

func TestAnInterruptDropsOnlyWhatWaitsForASlot(t *testing.T) {
	behindAnother(t, func(_ *testing.T, _ *bridge.Slots, first, second stage) {
		second.must(second.Interrupt())
		second.send("Later.")
		first.must(first.Close())
		p := second.cli()
		p.Expect("Later.")
		second.must(second.Interrupt())
		p.Expect("interrupt")
	})
}

func TestClosedSlotsStartNothing(t *testing.T) {
	behindAnother(t, func(t *testing.T, slots *bridge.Slots, first, second stage) {
		slots.Close()
		first.must(first.Close())
		third := openStage(t, bridge.Options{Slots: slots})
		third.send("Too late.")
		time.Sleep(time.Hour)
		start := time.Now()
		second.must(second.Close())
		if started := len(second.clis.Started()) + len(third.clis.Started()); started > 0 || time.Since(start) > 0 {
			t.Errorf("%d CLIs started, and closing took %v", started, time.Since(start))
		}
		if account := second.Account(second.Progress().LatestInput); account.Stage != bridge.Dropped {
			t.Errorf("the input is %+v", account)
		}
	})
}
