package lakes

import "testing"

func TestVersionsWithGaps(t *testing.T) {
	versions := Versions{{ID: 2}, {ID: 5}, {ID: 6}}
	for _, c := range []struct {
		life Life
		seen bool
	}{
		{Life{0, 2}, false},
		{Life{0, 3}, true},
		{Life{3, 5}, false},
		{Life{3, 6}, true},
		{Life{6, Open}, true},
		{Life{7, Open}, false},
		{Life{0, 3}.Within(Life{5, Open}), false},
	} {
		if got := versions.See(c.life); got != c.seen {
			t.Errorf("See(%v) = %v", c.life, got)
		}
	}

	for id, want := range map[int64]int{0: 0, 2: 0, 3: 1, 6: 2, 7: 3, Open: 3} {
		if got := versions.Position(id); got != want {
			t.Errorf("Position(%d) = %d, want %d", id, got, want)
		}
	}
}
