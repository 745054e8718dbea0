package host_test

import (
	"os"
	"testing"

	"github.com/claudeturns/claudeturns/fixtures"
)

// roles has what else the test program can be, by its first argument.
var roles = map[string]func(args []string){}

func TestMain(m *testing.M) {
	fixtures.StandInMain()
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		roles[os.Args[1]](os.Args[2:])
		return
	}
	m.Run()
}
