package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/description/descriptiontest"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// looseStats are those of a footer. The bounds sort as their texts do.
func looseStats(least, most string) description.Stats {
	return description.Stats{
		Least: &description.Bound{Text: least, Order: []byte(least)},
		Most:  &description.Bound{Text: most, Order: []byte(most)},
	}
}

// footerStats are loose too, and sort as the catalog's keys do.
func footerStats(t *testing.T, columnType, least, most string) description.Stats {
	c := descriptiontest.Table(t, "t", "c "+columnType, "").Columns[0]
	bound := func(text string) *description.Bound {
		key := assert.Must(scalar.ParseValue(c, text))
		return description.NewBound(c, scalar.Format(c, key), key)
	}

	stats := description.Stats{Least: bound(least), Most: bound(most)}
	if schema.FamilyOf(c) == schema.Floats {
		stats.HasNaN = new(false)
	}
	return stats
}

func exactStats(least, most string) description.Stats {
	stats := looseStats(least, most)
	stats.Exact = true
	stats.Values = new(int64(2))
	stats.Nulls = new(int64(0))
	return stats
}

func statsWithNaN(stats description.Stats, hasNaN bool) description.Stats {
	stats.HasNaN = &hasNaN
	return stats
}

func TestRenderedStats(t *testing.T) {
	last := strings.Repeat("\U0010FFFF", 20)
	onlyNulls := description.Stats{Exact: true, Values: new(int64(0)), Nulls: new(int64(2))}
	ordered := func(text string, order byte) description.Stats {
		stats := exactStats(text, text)
		stats.Least.Order = []byte{order}
		stats.Most.Order = []byte{order}
		return stats
	}

	cases := []struct {
		name, columnType string
		files            []description.Stats
		// wantFiles is min, max and contains_nan for each file. wantTable starts with contains_null, and is empty for no row.
		wantFiles, wantTable string
	}{
		{
			name: "bounds are summed up by their order, not their text", columnType: "INT",
			files:     []description.Stats{ordered("10", 10), onlyNulls, ordered("9", 9)},
			wantFiles: "10,10,NULL\nNULL,NULL,NULL\n9,9,NULL", wantTable: "true,9,10,NULL",
		},
		{
			name: "a table has no bounds unless all are exact", columnType: "INT",
			files:     []description.Stats{exactStats("1", "2"), looseStats("0", "9")},
			wantFiles: "1,2,NULL\n0,9,NULL",
		},
		{
			name: "one bound alone is left out", columnType: "VARCHAR",
			files:     []description.Stats{{Least: looseStats("a", "a").Least}},
			wantFiles: "NULL,NULL,NULL",
		},
		{
			name: "a file with a NaN has no bounds, but its table has", columnType: "DOUBLE",
			files:     []description.Stats{statsWithNaN(exactStats("1.0", "2.0"), true), statsWithNaN(exactStats("3.0", "4.0"), false)},
			wantFiles: "NULL,NULL,true\n3.0,4.0,false", wantTable: "false,1.0,4.0,true",
		},
		{
			name: "nor has a file that may hold one", columnType: "DOUBLE",
			files:     []description.Stats{{Least: footerStats(t, "DOUBLE", "1", "2").Least, Most: footerStats(t, "DOUBLE", "1", "2").Most}},
			wantFiles: "NULL,NULL,NULL",
		},
		{
			name: "nor has a file of intervals", columnType: "INTERVAL",
			files:     []description.Stats{exactStats("1 day", "2 days")},
			wantFiles: "NULL,NULL,NULL", wantTable: "false,1 day,2 days,NULL",
		},
		{
			name: "nor has a footer's count of nanoseconds", columnType: "TIME_NS",
			files:     []description.Stats{footerStats(t, "TIME_NS", "01:02:03.123456789", "02:00:00")},
			wantFiles: "NULL,NULL,NULL",
		},
		{
			name: "a table has no row for a geometry", columnType: "GEOMETRY",
			files:     []description.Stats{onlyNulls},
			wantFiles: "NULL,NULL,NULL",
		},
		{
			name: "a footer's doubles are widened, but not past infinity", columnType: "DOUBLE",
			files:     []description.Stats{footerStats(t, "DOUBLE", "1", "inf")},
			wantFiles: "0.9999999999999996,inf,false",
		},
		{
			name: "a footer's floats are widened by their own steps", columnType: "FLOAT",
			files:     []description.Stats{footerStats(t, "FLOAT", "-inf", "1")},
			wantFiles: "-inf,1.0000005,false",
		},
		{
			name: "a time that DuckDB might not read from text is no bound", columnType: "TIMESTAMP_NS",
			files: []description.Stats{
				footerStats(t, "TIMESTAMP_NS", "1677-09-21 12:00:00", "2026-01-01"),
				footerStats(t, "TIMESTAMP_NS", "1700-01-01", "infinity"),
			},
			wantFiles: "NULL,NULL,NULL\n1700-01-01 00:00:00,infinity,NULL",
		},
		{
			name: "nor is such a date", columnType: "DATE",
			files:     []description.Stats{footerStats(t, "DATE", "2026-01-01", "10000-01-01"), footerStats(t, "DATE", "0001-01-01", "9999-12-31")},
			wantFiles: "NULL,NULL,NULL\n0001-01-01,9999-12-31,NULL",
		},
		{
			name: "booleans are digits", columnType: "BOOLEAN",
			files:     []description.Stats{exactStats("false", "true")},
			wantFiles: "0,1,NULL", wantTable: "false,0,1,NULL",
		},
		{
			name: "short text is kept", columnType: "VARCHAR",
			files:     []description.Stats{exactStats("", "b")},
			wantFiles: ",b,NULL", wantTable: "false,,b,NULL",
		},
		{
			name: "a NUL is cut off", columnType: "VARCHAR",
			files:     []description.Stats{looseStats("\x00a", "b\x00c")},
			wantFiles: ",b\x01,NULL",
		},
		{
			name: "long text is cut and raised", columnType: "JSON",
			files:     []description.Stats{looseStats(strings.Repeat("1", 70), strings.Repeat("2", 70))},
			wantFiles: strings.Repeat("1", 64) + "," + strings.Repeat("2", 63) + "3,NULL",
		},
		{
			name: "text that cannot be raised stays whole", columnType: "VARCHAR",
			files:     []description.Stats{looseStats("a", last)},
			wantFiles: "a," + last + ",NULL",
		},
		{
			name: "half a character is no bound", columnType: "VARCHAR",
			files:     []description.Stats{looseStats("a", "b\xc3")},
			wantFiles: "NULL,NULL,NULL",
		},
		{
			name: "a blob keeps its NULs", columnType: "BLOB",
			files:     []description.Stats{looseStats("\x00", strings.Repeat("\xff", 70))},
			wantFiles: "00," + strings.Repeat("FF", 70) + ",NULL",
		},
	}

	// Each case is a table of one catalog, and the first has the id 1.
	var tables []*description.Table
	for i, c := range cases {
		table := descriptiontest.Table(t, fmt.Sprint("t", i), "c "+c.columnType, "")
		for _, stats := range c.files {
			table.Files = append(table.Files, description.File{Name: "f", Rows: 2, Stats: []description.Stats{stats}})
		}
		tables = append(tables, table)
	}
	catalog := renderAndOpen(t, descriptiontest.Snapshot(tables...), render.Options{})

	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			catalog.t = t
			where := fmt.Sprint(" WHERE table_id = ", i+1)
			catalog.expect("SELECT min_value, max_value, contains_nan FROM c.ducklake_file_column_stats"+where, c.wantFiles)
			catalog.expect("SELECT contains_null, min_value, max_value, contains_nan FROM c.ducklake_table_column_stats"+where+" AND column_id = 1", c.wantTable)
			catalog.expect("SELECT count(*) FROM c.ducklake_table_column_stats"+where, "1") // which DuckDB 1.5.2 needs
		})
	}
}
