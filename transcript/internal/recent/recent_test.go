package recent

import "testing"

func TestAMapKeepsTheLatestAndNoMoreThanTwiceThat(t *testing.T) {
	m := Map[int]{Keep: 10}
	for i := range 100 {
		m.Put(Key(i), i)
		for earlier := range i + 1 {
			value, known := m.Get(Key(earlier))
			if age := i - earlier; age < 10 && !known || age >= 20 && known || known && value != earlier {
				t.Fatalf("after %d, %d is %d, %t", i, earlier, value, known)
			}
		}
	}
	for _, key := range []Key{85, 99} {
		m.Delete(key)
		if _, known := m.Get(key); known {
			t.Errorf("%d was not deleted", key)
		}
	}
}

func TestAKeyDependsOnWhereTheTextsAreCut(t *testing.T) {
	var seen Set
	for _, parts := range [][]string{{"ab"}, {"a", "b"}, {"b", "a"}, {"ab", ""}, {"", "ab"}} {
		if !seen.Add(KeyOf(parts...)) || seen.Add(KeyOf(parts...)) {
			t.Errorf("%q is not new exactly once", parts)
		}
	}
}
