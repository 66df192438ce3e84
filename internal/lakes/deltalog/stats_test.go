package deltalog

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestBoundsAreExactOrWiderOrAbsent(t *testing.T) {
	const nines = "9999999999999999999999999999.9999999999"
	cases := []struct{ kind, least, most, wantLeast, wantMost string }{
		{"BOOLEAN", "false", "true", "false", "true"},
		{"UBIGINT", "0", "18446744073709551615", "0", "18446744073709551615"},
		{"DECIMAL(38,10)", "-0.0000000001", nines, "-0.0000000001", nines},
		{"FLOAT", "-0.0", "0.1", "-0.0", "0.10000000149011612"},
		{"DOUBLE", "5e-324", "1e308", "5e-324", "1e+308"},
		{"DATE", "0001-01-01", "9999-12-31", `"0001-01-01"`, `"9999-12-31"`},
		{"TIMESTAMP", "1969-12-31 23:59:59.999999", "2026-01-01 00:00:00.000001", `"1969-12-31T23:59:59.999"`, `"2026-01-01T00:00:00.001"`},
		{"TIMESTAMP_MS", "2026-01-01 00:00:00.5", "2026-01-01 00:00:00.5", `"2026-01-01T00:00:00.500"`, `"2026-01-01T00:00:00.500"`},
		{"TIMESTAMPTZ", "2026-01-01 01:00:00+01", "2026-01-01 23:59:59.9991+00", `"2026-01-01T00:00:00.000Z"`, `"2026-01-02T00:00:00.000Z"`},
		{"VARCHAR", "", "é\"\n", `""`, `"é\"\n"`},

		{kind: "INT", least: "1", most: "?"},
		{kind: "DOUBLE", least: "-inf", most: "1"},
		{kind: "DATE", least: "2026-01-01", most: "infinity"},
		{kind: "TIMESTAMP", least: "-infinity", most: "2026-01-01"},
		{kind: "TIMESTAMP", least: "2026-01-01", most: "9999-12-31 23:59:59.999999"},
		{kind: "VARCHAR", least: "a", most: "b\xc3"},
	}
	for _, c := range cases {
		table := tableOf("x " + c.kind)
		file := description.File{Rows: 2, Stats: []description.Stats{between(table.Columns[0], c.least, c.most)}}

		want := `"nullCount":{"x":0}`
		if c.wantLeast != "" {
			want = fmt.Sprintf(`"minValues":{"x":%s},"maxValues":{"x":%s},%s`, c.wantLeast, c.wantMost, want)
		}
		assert.Equal(t, c.kind+" up to "+c.most, statsOf(table, file), want)
	}
}

func TestWhatIsUnknownIsLeftOut(t *testing.T) {
	const noBounds = `"nullCount":{"x":0,"s":{"y":0}}`
	cases := []struct {
		what   string
		change func(x, y *description.Stats)
		want   string
	}{
		{"a NaN", func(x, _ *description.Stats) { x.HasNaN = new(true) }, noBounds},
		{"perhaps a NaN", func(x, _ *description.Stats) { x.HasNaN = nil }, noBounds},
		{"uncounted NULLs", func(x, _ *description.Stats) { x.Nulls = nil }, `"nullCount":{"s":{"y":0}}`},
		{"only NULLs", func(x, _ *description.Stats) { *x = description.Stats{Nulls: new(int64(2))} },
			`"minValues":{"s":{"y":1}},"maxValues":{"s":{"y":1}},"nullCount":{"x":2,"s":{"y":0}}`},
		{"a field without stats", func(_, y *description.Stats) { *y = description.Stats{} },
			`"minValues":{"x":0.0,"s":{}},"maxValues":{"x":0.0,"s":{}},"nullCount":{"x":0,"s":{}}`},
	}
	table := tableOf("x DOUBLE, s STRUCT(y INT)")
	for _, c := range cases {
		file := numbered(table, 0)
		c.change(&file.Stats[0], &file.Stats[1])
		assert.Equal(t, c.what, statsOf(table, file), c.want)
	}
}

func TestStatsAreNestedAsTheColumnsAre(t *testing.T) {
	table := tableOf(`m MAP(INT, INT), s STRUCT(l INT[], t STRUCT(a INT), "b""" INT), bytes BLOB, z INT`)
	const values = `{"s":{"t":{"a":3},"b\"":4},"z":6}`
	assert.Equal(t, "the stats", statsOf(table, numbered(table, 0)),
		`"minValues":`+values+`,"maxValues":`+values+`,"nullCount":{"s":{"t":{"a":0},"b\"":0},"z":0}`)
}

func TestWhichColumnsHaveStats(t *testing.T) {
	loseLast := func(file *description.File) { file.Stats[len(file.Stats)-1].Most = nil }
	loseAll := func(file *description.File) { file.Stats = nil }
	cases := []struct {
		columns string
		// spoiled is how many of 200 files spoil changes.
		spoiled int
		spoil   func(*description.File)
		want    string
	}{
		{columns: "\"a,`b\" INT, s STRUCT(\"c.d\" INT)", want: "`a,``b`,`s`.`c.d`"},
		{columns: `"a.b" INT, A STRUCT(b INT, c INT)`, want: "`A`.`c`"},
		{columns: "l INT[], b BLOB", want: "0"},
		{"a INT, b INT", 2, loseLast, "`a`,`b`"},
		{"a INT, b INT", 3, loseLast, "`a`"},
		{"a INT, b INT", 150, loseAll, "`a`,`b`"},
	}
	for _, c := range cases {
		table := tableOf(c.columns)
		var files []description.File
		for number := range 200 {
			files = append(files, numbered(table, number))
		}
		for i := range c.spoiled {
			c.spoil(&files[i])
		}

		_, named := chooseIndex(schema.Leaves(table.Columns...), files).property()
		assert.Equal(t, fmt.Sprint(c.columns, ", ", c.spoiled, " spoiled"), named, c.want)
	}
}
