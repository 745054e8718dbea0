package sqlstore

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host/internal/scratch"
	"github.com/claudeturns/claudeturns/turns"
)

// This file is about how a PostgreSQL server may be set up.

func TestHostsStartTogetherAtAnyIsolation(t *testing.T) {
	d := newDatabase(t)
	if !d.IsSQLite() {
		d.Source += "&default_transaction_isolation=serializable"
	}
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			s, err := d.tryOpen()
			if err == nil {
				_, err = s.Acquire(t.Context(), "t", "a", time.Minute)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestBehindAPoolerItWorksOrSaysWhatToSet(t *testing.T) {
	d := database{t, scratch.Database{Driver: "pgx", Source: os.Getenv("TEST_PGBOUNCER")}}
	if d.Source == "" {
		t.Skip("give TEST_PGBOUNCER, the URL of one in transaction mode that keeps no prepared statements")
	}
	const setting = "default_query_exec_mode=cache_describe"
	if _, err := d.tryOpen(); !errors.Is(err, errPooler) || !strings.Contains(err.Error(), setting) {
		t.Errorf("with the driver's defaults it gives %v", err)
	}
	d.Source += "&" + setting
	for _, s := range []*Store{d.open(), d.open()} {
		l := acquire(t, s, "t", "a")
		must(t, l.Append(t.Context(), batchOfAll(1, "words")))
		must(t, s.Renew(t.Context(), "a", time.Minute, []*Lease{l}))
		_, errPage := s.Page(t.Context(), l.ID, 0)
		_, errDue := s.Due(t.Context(), Waiting, time.Now(), DueThread{}, 1)
		events, errFind := s.Find(t.Context(), "t", turns.Query{Types: []turns.Type{turns.TypeInputAccepted}})
		if must(t, errors.Join(errPage, errDue, errFind, l.Delete(t.Context()), s.Purge(t.Context(), l.ID))); len(events) != 1 {
			t.Errorf("it has %d events", len(events))
		}
	}
}
