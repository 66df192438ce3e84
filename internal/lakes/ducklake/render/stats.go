package render

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// withLakeBounds returns stats whose bounds are as DuckLake spells them. They have both bounds or neither.
func withLakeBounds(c *schema.Column, stats description.Stats) description.Stats {
	if !stats.Exact {
		stats.Least, stats.Most = safeBounds(c, stats.Least, stats.Most)
	}
	stats.Least, stats.Most = lakeBounds(c, stats.Least, stats.Most)
	return stats
}

func lakeBounds(c *schema.Column, least, most *description.Bound) (low, high *description.Bound) {
	if least == nil || most == nil {
		return nil, nil
	}

	switch c.Kind {
	case schema.Boolean:
		return booleanAsDigit(least), booleanAsDigit(most)
	case schema.Blob:
		shortLeast, shortMost := shortBounds(c, least.Order, most.Order)
		return blobAsHex(shortLeast), blobAsHex(shortMost)
	case schema.Varchar, schema.JSON:
		return textBounds(c, least.Order, most.Order)
	default:
		return least, most
	}
}

func booleanAsDigit(bound *description.Bound) *description.Bound {
	if bound.Text == "true" {
		return &description.Bound{Text: "1", Order: bound.Order}
	}
	return &description.Bound{Text: "0", Order: bound.Order}
}

func blobAsHex(value []byte) *description.Bound {
	return &description.Bound{Text: strings.ToUpper(hex.EncodeToString(value)), Order: value}
}

func textBounds(c *schema.Column, least, most []byte) (low, high *description.Bound) {
	// DuckLake forgets a bound that holds a NUL.
	least, _, _ = bytes.Cut(least, []byte{0})
	if before, _, found := bytes.Cut(most, []byte{0}); found {
		most = append(bytes.Clone(before), 1)
	}

	least, most = shortBounds(c, least, most)
	if !utf8.Valid(least) || !utf8.Valid(most) { // a footer's bound may end in the middle of a character
		return nil, nil
	}
	return &description.Bound{Text: string(least), Order: least}, &description.Bound{Text: string(most), Order: most}
}

// shortBounds cuts long bounds, and raises the upper one to make up for that.
func shortBounds(c *schema.Column, least, most []byte) (low, high []byte) {
	low, high = scalar.Bounds(c, least, most)
	if high == nil { // nothing shorter comes after it
		return low, most
	}
	return low, high
}

func boundText(bound *description.Bound) *string {
	if bound == nil {
		return nil
	}
	return &bound.Text
}

func (t *tableRenderer) addFileStats(file int64, c *schema.Column, stats description.Stats) {
	least, most := boundText(stats.Least), boundText(stats.Most)

	// DuckLake would skip the file's NaNs by its bounds, and would compare intervals as text.
	knownWithoutNaN := stats.HasNaN != nil && !*stats.HasNaN
	mayHoldNaN := schema.FamilyOf(c) == schema.Floats && !knownWithoutNaN
	if mayHoldNaN || c.Kind == schema.Interval {
		least, most = nil, nil
	}
	t.out.add("file_column_stats", file, t.id, c.Id, stats.Size, stats.Values, stats.Nulls, least, most, stats.HasNaN)
}

// leafSummary sums up one leaf column over a table's files.
//
// DuckLake has no way to say that a table's bound is unknown: it takes NULL for "no values yet", and replaces that at the
// next insert. It also answers min() and max() from the bounds. So only exact stats are summed up.
type leafSummary struct {
	hasNull, hasNaN bool
	least, most     *description.Bound
	// inexact is set once a file's stats were not exact. The other fields then mean nothing.
	inexact bool
}

func (s *leafSummary) add(stats description.Stats) {
	if !stats.Exact {
		s.inexact = true
		return
	}

	if *stats.Nulls > 0 {
		s.hasNull = true
	}
	if stats.HasNaN != nil && *stats.HasNaN {
		s.hasNaN = true
	}
	if stats.Least == nil {
		return
	}

	if s.least == nil || bytes.Compare(stats.Least.Order, s.least.Order) < 0 {
		s.least = stats.Least
	}
	if s.most == nil || bytes.Compare(stats.Most.Order, s.most.Order) > 0 {
		s.most = stats.Most
	}
}

// noColumn is an id that no column has.
const noColumn = 0

// addTableStats leaves out a column that it cannot bound. DuckLake never adds the row, and plans without it.
// For a geometry, a row without a bounding box would mean an empty box.
func (t *tableRenderer) addTableStats() {
	isAnyBounded := false
	for i, leaf := range t.leaves {
		if t.summaries[i].inexact || leaf.Column().Kind == schema.Geometry {
			continue
		}
		t.addColumnTotals(leaf.Column(), t.summaries[i])
		isAnyBounded = true
	}

	// Before DuckDB 1.5.4, DuckLake fails on a table that has totals and no such row. It passes over this one,
	// as it does over that of a dropped column.
	if !isAnyBounded {
		t.out.add("table_column_stats", t.id, noColumn)
	}
}

func (t *tableRenderer) addColumnTotals(c *schema.Column, summary leafSummary) {
	var hasNaN *bool
	if schema.FamilyOf(c) == schema.Floats {
		hasNaN = &summary.hasNaN
	}
	t.out.add("table_column_stats", t.id, c.Id, summary.hasNull, hasNaN, boundText(summary.least), boundText(summary.most))
}
