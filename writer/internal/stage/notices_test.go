package stage

import (
	"slices"
	"testing"
)

func TestManyNoticesOfOneKindHideNoOther(t *testing.T) {
	var board noticeboard
	for range 2 {
		for file := range 100 {
			board.Notice("file %d has a title", file)
		}
	}
	board.Notice("rows were lost")

	want := []string{
		"file 0 has a title", "file 1 has a title", "file 2 has a title", "file 3 has a title", "file 4 has a title",
		"and 95 more like that", "rows were lost",
	}
	if got := board.Notices(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
