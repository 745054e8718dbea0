package host_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/claudeturns/claudeturns/host"
)

// compareSizes times the same read on a small site and on one that is a hundred times as large, in turn.
func compareSizes(b *testing.B, what string, hosts [2]*host.Host, read func(*host.Host) error) {
	b.Run(what, func(b *testing.B) {
		var spent [2]time.Duration
		for b.Loop() {
			for i, h := range hosts {
				start := time.Now()
				if err := read(h); err != nil {
					b.Fatal(err)
				}
				spent[i] += time.Since(start)
			}
		}
		b.ReportMetric(spent[1].Seconds()*1000/float64(b.N), "large-ms")
		b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "large/small")
	})
}

func sizes(large int) [2]int {
	if testing.Short() {
		large /= 10
	}
	return [2]int{large / 100, large}
}

// BenchmarkList copies the rows of one real thread. The oldest 100 copies are of one group.
func BenchmarkList(b *testing.B) {
	var hosts [2]*host.Host
	for i, count := range sizes(100_000) {
		s := newSite(b)
		hosts[i] = s.host(host.Options{})
		s.finish(hosts[i].Thread("real"), "hello")
		s.exec(fmt.Sprintf(`WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < %d)
			INSERT INTO claudeturns_threads (name) SELECT CASE WHEN n <= 100 THEN 'few/' ELSE 'many/' END || CAST(n AS TEXT) FROM copies`, count))
		s.exec(`INSERT INTO claudeturns_cards (thread, name, name_group, active_at, changed_at, version, card)
			SELECT id, t.name, CASE WHEN t.name LIKE 'few/%' THEN 'few' ELSE 'many' END, id, id, 1, card
			FROM claudeturns_threads AS t, claudeturns_cards WHERE t.name <> 'real'`)
		if !s.database.IsSQLite() {
			s.exec(`ANALYZE claudeturns_threads, claudeturns_cards`) // as its autovacuum would have
		}
	}
	for what, q := range map[string]host.ListQuery{"first": {}, "deep": {After: "90-90"}, "group": {Group: "few"}} {
		compareSizes(b, what, hosts, func(h *host.Host) error {
			page, err := h.List(b.Context(), q)
			if err == nil && len(page.Cards) != 50 {
				err = fmt.Errorf("the page has %d cards", len(page.Cards))
			}
			return err
		})
	}
}

// BenchmarkView is of the last 20 turns of 100 events each. A shell from the first turn still runs.
func BenchmarkView(b *testing.B) {
	var hosts [2]*host.Host
	for i, events := range sizes(300_000) {
		s := newSite(b)
		hosts[i] = s.host(host.Options{})
		s.send(hosts[i].Thread("t"), "shell")
		for range events / 100 {
			s.send(hosts[i].Thread("t"), "stream 95")
		}
		s.finish(hosts[i].Thread("t"), "hello")
	}
	compareSizes(b, "latest", hosts, func(h *host.Host) error {
		_, err := h.Thread("t").View(b.Context(), 20)
		return err
	})
}
