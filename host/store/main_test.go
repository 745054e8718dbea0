package store_test

import (
	"testing"

	"github.com/claudeturns/claudeturns/fixtures"
)

func TestMain(m *testing.M) {
	fixtures.StandInMain()
	m.Run()
}
