package sqlstore

import "testing"

func TestFillingInChangesNoCardThatHasChangedMeanwhile(t *testing.T) {
	s, ctx := newDatabase(t).open(), t.Context()
	for name, c := range map[string]struct {
		data    []byte
		deleted bool
		want    string
	}{"empty": {nil, false, "filled mark"}, "written": {[]byte("newer"), false, "newer "}, "deleted": {nil, true, " "}} {
		l := acquire(t, s, name, "a")
		must(t, l.Append(ctx, Batch{Card: &Card{ActiveAt: 1, Data: c.data}}))
		if c.deleted {
			must(t, l.Delete(ctx))
		}
		must(t, s.FillIn(ctx, l.ID, []byte("filled"), []Mark{{1, []byte("mark")}}))
		rows, err := s.CardsOf(ctx, []int64{l.ID})
		must(t, err)
		mark, err := s.MarkBefore(ctx, l.ID, 2)
		if must(t, err); string(rows[0].Data)+" "+string(mark) != c.want {
			t.Errorf("%s: got %q and %q", name, rows[0].Data, mark)
		}
	}
}
