package meaning

import (
	"math"
	"testing"
)

func TestARangeCoversExactlyItsRows(t *testing.T) {
	for _, c := range []struct {
		index Range
		rows  int64
		want  bool
	}{
		{Range{Start: 0, Stop: 3, Step: 1}, 3, true},
		{Range{Start: 0, Stop: 3, Step: 1}, 2, false},
		{Range{Start: 10, Stop: 15, Step: 2}, 3, true},
		{Range{Start: 5, Stop: 0, Step: -2}, 3, true},
		{Range{Start: 5, Stop: 0, Step: 1}, 0, true},
		{Range{Start: 0, Stop: 3, Step: 0}, 3, false},
		{Range{Start: math.MinInt64, Stop: math.MaxInt64, Step: math.MaxInt64}, 3, true},
	} {
		if got := c.index.Covers(c.rows); got != c.want {
			t.Errorf("%+v covers %d rows: got %v", c.index, c.rows, got)
		}
	}
}

func TestAFramesIndex(t *testing.T) {
	frame := OfFrame(`{"index_columns": ["city", {"kind": "range", "name": 7, "start": 1, "stop": 9, "step": 2}]}`)
	if want := (Range{Name: "7", Start: 1, Stop: 9, Step: 2}); *frame.Range != want {
		t.Errorf("got the range %+v", frame.Range)
	}
	for name, want := range map[string]bool{"city": true, "__index_level_3__": true, "price": false} {
		if frame.IsIndex(name) != want {
			t.Errorf("%s is an index: got %v", name, !want)
		}
	}
}

func TestADamagedFrameHasNoIndex(t *testing.T) {
	frame := OfFrame(`{"index_columns": ["city"`)
	if frame.Range != nil || frame.IsIndex("city") {
		t.Errorf("got %+v", frame)
	}
}

func TestTheDefaultIndex(t *testing.T) {
	for index, want := range map[string]bool{
		`"name": null, "start": 0, "step": 1`: true,
		`"name": "id", "start": 0, "step": 1`: false,
		`"name": null, "start": 5, "step": 1`: false,
		`"name": null, "start": 0, "step": 2`: false,
	} {
		frame := OfFrame(`{"index_columns": [{"kind": "range", "stop": 9, ` + index + `}]}`)
		if got := frame.Range.IsDefault(); got != want {
			t.Errorf("%s: got %v", index, got)
		}
	}
}
