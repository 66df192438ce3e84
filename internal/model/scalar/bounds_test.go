package scalar_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

func TestLongBoundsAreShortenedOutwards(t *testing.T) {
	a := func(count int) string { return strings.Repeat("a", count) }
	for _, test := range []struct{ name, kind, value, least, most string }{
		{"at the limit", "VARCHAR", a(64), a(64), a(64)},
		{"past it", "VARCHAR", a(65), a(64), a(63) + "b"},
		{"a character across it", "VARCHAR", a(63) + "é", a(63), a(62) + "b"},
		{"the last character of all", "VARCHAR", a(60) + "\U0010FFFFa", a(60) + "\U0010FFFF", a(59) + "b"},
		{"the last before the surrogates", "VARCHAR", a(61) + "\uD7FFa", a(61) + "\uD7FF", a(60) + "b"},
		{"the last byte of all", "BLOB", a(63) + "\xffa", a(63) + "\xff", a(62) + "b"},
		{"nothing after it", "BLOB", strings.Repeat("\xff", 65), strings.Repeat("\xff", 64), ""},
	} {
		value := scalar.Key(test.value)
		least, most := scalar.Bounds(typeOf(t, test.kind), value, value)
		if string(least) != test.least || string(most) != test.most || (most == nil) != (test.most == "") {
			t.Errorf("%s: got %q and %q", test.name, least, most)
		}
		if string(value) != test.value {
			t.Errorf("%s: the value has changed", test.name)
		}
	}
}

func TestTheBoundsOfFloats(t *testing.T) {
	c := typeOf(t, "DOUBLE")
	least, most := scalar.Bounds(c, valueOf(t, c, "0"), valueOf(t, c, "-0"))
	if scalar.Format(c, least) != "-0" || scalar.Format(c, most) != "0" {
		t.Errorf("zero lies from %s to %s", scalar.Format(c, least), scalar.Format(c, most))
	}

	least, most = scalar.Bounds(c, valueOf(t, c, "1"), valueOf(t, c, "nan"))
	if least != nil || most != nil {
		t.Errorf("NaN gives the bounds %x and %x", least, most)
	}
}

func TestRangeMayHold(t *testing.T) {
	const rows = 10
	c := typeOf(t, "DOUBLE")
	key := scalar.FloatKey
	twoToFive := &records.ColumnStats{Min: key(2), Max: key(5), HasNan: new(false)}
	maybeNaN := &records.ColumnStats{Min: key(2), Max: key(5)}

	for _, test := range []struct {
		name  string
		r     scalar.Range
		stats *records.ColumnStats
		want  bool
	}{
		{">= the greatest", scalar.Range{Low: key(5)}, twoToFive, true},
		{"> the greatest", scalar.Range{Low: key(5), LowOpen: true}, twoToFive, false},
		{"<= the least", scalar.Range{High: key(2)}, twoToFive, true},
		{"< the least", scalar.Range{High: key(2), HighOpen: true}, twoToFive, false},
		{"an empty range", scalar.Range{Low: key(3), High: key(3), HighOpen: true}, twoToFive, false},
		{"an empty range without stats", scalar.Range{Low: key(4), High: key(3)}, nil, false},
		{"no stats", scalar.Range{Low: key(9)}, nil, true},
		{"no bounds", scalar.Range{Low: key(9)}, &records.ColumnStats{HasNan: new(false)}, true},
		{"only NULL", scalar.Range{}, &records.ColumnStats{Nulls: new(int64(rows))}, false},
		{"NaN is above any number", scalar.Range{Low: key(9)}, maybeNaN, true},
		{"NaN is not below infinity", scalar.Range{Low: key(9), High: key(math.Inf(1))}, maybeNaN, false},
		{"no NaN and no bounds", scalar.Range{Low: key(math.NaN())}, &records.ColumnStats{HasNan: new(false)}, false},
	} {
		if got := test.r.MayHold(c, test.stats, rows); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}

func TestConditionMayHold(t *testing.T) {
	type conditions = []*scalar.Condition
	c := &schema.Column{Id: 1, Kind: schema.Int32}
	unknown := &schema.Column{Id: 2, Kind: schema.Int32}
	stats := &records.Stats{Columns: []*records.ColumnStats{{ColumnId: 1, Min: scalar.IntKey(2), Max: scalar.IntKey(5), Nulls: new(int64(0))}}}
	yes := &scalar.Condition{Column: c, Range: scalar.Range{Low: scalar.IntKey(5)}}
	no := &scalar.Condition{Column: c, Range: scalar.Range{Low: scalar.IntKey(6)}}

	for _, test := range []struct {
		name      string
		condition *scalar.Condition
		want      bool
	}{
		{"none", nil, true},
		{"never", &scalar.Condition{Never: true}, false},
		{"yes AND yes", &scalar.Condition{All: conditions{yes, yes}}, true},
		{"yes AND no", &scalar.Condition{All: conditions{yes, no}}, false},
		{"no OR yes", &scalar.Condition{Any: conditions{no, yes}}, true},
		{"no OR no", &scalar.Condition{Any: conditions{no, no}}, false},
		{"no OR what stats cannot judge", &scalar.Condition{Any: conditions{no, nil}}, true},
		{"IS NULL without NULLs", &scalar.Condition{Column: c, IsNull: true}, false},
		{"IS NULL without stats", &scalar.Condition{Column: unknown, IsNull: true}, true},
	} {
		if got := test.condition.MayHold(stats, 10); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}

func TestAConditionMovesToAnotherTableByPosition(t *testing.T) {
	from := []*schema.Column{{Id: 1, Kind: schema.Int32}, {Id: 2, Kind: schema.Int32}}
	to := []*schema.Column{{Id: 2, Kind: schema.Int32}, {Id: 7, Kind: schema.Int32}}
	condition := &scalar.Condition{All: []*scalar.Condition{{Any: []*scalar.Condition{{Column: from[1], IsNull: true}, nil}}}}

	moved := condition.For(from, to).All[0].Any
	if moved[0].Column != to[1] || !moved[0].IsNull || moved[1] != nil {
		t.Errorf("got %+v and %+v", moved[0], moved[1])
	}
}

func TestAFileIsNeverRuledOutForAValueThatItHas(t *testing.T) {
	c := &schema.Column{Kind: schema.Varchar}
	letters := rapid.SampledFrom([]rune{'a', 'é', '\uD7FF', '\uFFFD', '\U0010FFFF'})
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringOfN(letters, 10, 40, -1), 1, 4).Draw(t, "values")
		stats := &records.ColumnStats{}
		stats.Min, stats.Max = scalar.Bounds(c, scalar.Key(slices.Min(values)), scalar.Key(slices.Max(values)))
		for _, value := range values {
			equal := scalar.Range{Low: scalar.Key(value), High: scalar.Key(value)}
			if !equal.MayHold(c, stats, int64(len(values))) {
				t.Errorf("%q is outside %q to %q", value, stats.Min, stats.Max)
			}
		}
	})
}
