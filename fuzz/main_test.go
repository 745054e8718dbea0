package fuzz

import (
	"flag"
	"os"
	"testing"
)

// TestMain makes the properties repeatable. The command line can still ask for
// another seed, or for more runs.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}
