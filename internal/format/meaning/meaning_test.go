package meaning

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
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

func TestNumpyTypes(t *testing.T) {
	for _, c := range []struct {
		numpy  string
		stored *schema.Column
		want   Meaning
	}{
		{"timedelta64[ms]", &schema.Column{Kind: schema.Int64}, Meaning{Sort: Duration, Unit: schema.Milliseconds}},
		{"timedelta64[ns]", &schema.Column{Kind: schema.Time}, Meaning{Sort: Duration, Unit: schema.Microseconds}},
		{"period[M]", &schema.Column{Kind: schema.Int64}, Meaning{Sort: Foreign, Note: `pandas.period {"freq":"M"}`}},
		{"timedelta64[ms]", &schema.Column{Kind: schema.Varchar}, Meaning{}}, // metadata that outlived a cast
	} {
		if got := numpyMeaning(c.numpy, c.stored); got != c.want {
			t.Errorf("%s stored as %s: got %+v", c.numpy, c.stored.Kind, got)
		}
	}
}

func TestSparksTypesAreFoundAtAnyDepth(t *testing.T) {
	columns, err := ddl.ParseColumns("spans BIGINT[], terms MAP(VARCHAR, INT), stale VARCHAR")
	if err != nil {
		t.Fatal(err)
	}
	var spark any
	err = json.Unmarshal([]byte(`{"type": "struct", "fields": [
		{"name": "spans", "type": {"type": "array", "elementType": "interval day to second"}},
		{"name": "terms", "type": {"type": "map", "keyType": "string", "valueType": "interval year"}},
		{"name": "stale", "type": "interval day"}]}`), &spark)
	if err != nil {
		t.Fatal(err)
	}

	f := &File{Columns: map[*schema.Column]Meaning{}}
	f.matchSpark(spark, &schema.Column{Kind: schema.Struct, Children: columns})
	span, term := f.Columns[columns[0].Children[0]], f.Columns[columns[1].Children[1]]
	if len(f.Columns) != 2 || span.Unit != schema.Microseconds || term.Unit != schema.Months {
		t.Errorf("got %+v", f.Columns)
	}
}

func TestAForeignTypeIsToldByItsParameters(t *testing.T) {
	tensor := OfForeignType("tensor", `{"shape": [2, 3], "a": 1}`)
	column := &schema.Column{Comment: tensor.Comment() + "; the user's words"}
	if !OfForeignType("tensor", `{"a":1,"shape":[2,3]}`).IsRecordedOn(column) {
		t.Error("spacing or order made another type")
	}
	if OfForeignType("tensor", `{"a":1,"shape":[3,2]}`).IsRecordedOn(column) {
		t.Error("another shape passed for the same type")
	}

	long := strings.Repeat("x", 500)
	if OfForeignType("t", long+"a") == OfForeignType("t", long+"b") {
		t.Error("long parameters that differ at their end passed for the same")
	}
}
