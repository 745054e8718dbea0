package sqlstore

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// batchOfAll has the words in each of its parts.
func batchOfAll(seq int64, words string) Batch {
	id := fmt.Sprint("u", seq)
	return Batch{
		Card: &Card{ActiveAt: 1, Data: []byte(words)}, Marks: []Mark{{1, []byte(words)}},
		Events: []turns.Event{{Seq: seq, Body: &turns.InputAccepted{Input: id, Text: words}}}, Inputs: []dialect.Input{{ID: id, Text: words}},
		Mirror: []dialect.Mirror{{Session: "s", Rows: []byte(words)}}, Snapshot: []byte(words), Settings: []byte(words),
	}
}

func TestDeletingLeavesNoRow(t *testing.T) {
	s := newDatabase(t).open()
	must(t, acquire(t, s, "kept", "a").Append(t.Context(), batchOfAll(1, "kept")))
	old := acquire(t, s, "t", "a")
	for seq := range int64(50) {
		must(t, old.Append(t.Context(), batchOfAll(seq+1, "gone")))
	}
	must(t, old.Delete(t.Context()))
	if parts, holder, err := s.Conversation(t.Context(), old.ID, "s"); count(t, s) != 0 || holder == old.ID || len(parts) != 1 {
		t.Errorf("before the purge it has %d events, and its conversation %d parts (%v)", count(t, s), len(parts), err)
	}
	left, err := s.Unpurged(t.Context(), 0)
	must(t, err)
	must(t, s.Purge(t.Context(), left...))
	for table, want := range map[string]int{"threads": 1, "events": 1, "inputs": 1, "snapshots": 1, "settings": 1, "conversations": 1, "marks": 1, "deleted": 0} {
		var rows int
		if err := s.pool.db.QueryRow(`SELECT count(*) FROM claudeturns_` + table).Scan(&rows); rows != want {
			t.Errorf("%s has %d rows (%v)", table, rows, err)
		}
	}
	if acquire(t, s, "t", "a").ID == old.ID {
		t.Error("the id is used again")
	}
}

// The threads' rows are mixed, so that pages split and rows move between them.
func TestDeletingLeavesNoWordInSQLitesFiles(t *testing.T) {
	d := newDatabase(t)
	if !d.IsSQLite() {
		t.Skip("PostgreSQL's files are its own")
	}
	s, random := d.open(), rand.New(rand.NewPCG(1, 2))
	var leases []*Lease
	for i := range 5 {
		leases = append(leases, acquire(t, s, fmt.Sprint(i), "a"))
	}
	for range 1000 {
		l := leases[random.IntN(len(leases))]
		words := strings.Repeat("SECRET-"+l.name+" ", 1+random.IntN(1<<random.IntN(11)))
		must(t, l.Append(t.Context(), batchOfAll(l.seq+1, words)))
	}
	copiesOf := func(l *Lease) (copies int) {
		files, err := filepath.Glob(d.Source + "*")
		must(t, err)
		for _, file := range files {
			data, err := os.ReadFile(file)
			must(t, err)
			copies += bytes.Count(data, []byte("SECRET-"+l.name))
		}
		return copies
	}
	for _, i := range []int{2, 0, 3, 1, 4} {
		before := copiesOf(leases[i])
		must(t, leases[i].Delete(t.Context()))
		must(t, s.Purge(t.Context(), leases[i].ID))
		if after := copiesOf(leases[i]); before == 0 || after > 0 {
			t.Errorf("thread %d had %d copies of its word, and has %d", i, before, after)
		}
	}
}
