package export

import (
	"bytes"
	"encoding/hex"
	"strings"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// columnStats describe the values of one leaf column, in a file or in a table.
//
// DuckLake has no way to say that a bound is unknown: it takes a table's NULL bounds for "no values
// yet", and replaces them at the next insert. It also answers min() and max() from them, and may
// rebuild them from the files' bounds. So the bounds are measured, and all but those of long text are exact.
type columnStats struct {
	values, nulls int64
	// least and most bound the values that are not NaN, and are nil if there are none.
	least, most *bound
	hasNaN      bool
	// unknown is set if the values could not be read.
	unknown bool
}

// bound is a value as DuckLake's stats spell it, with a key whose bytes sort as the values do.
type bound struct {
	text string
	key  []byte
}

func (s *columnStats) add(other columnStats) {
	s.values += other.values
	s.nulls += other.nulls
	s.hasNaN = s.hasNaN || other.hasNaN
	s.unknown = s.unknown || other.unknown
	if other.least == nil {
		return
	}

	if s.least == nil || bytes.Compare(other.least.key, s.least.key) < 0 {
		s.least = other.least
	}
	if s.most == nil || bytes.Compare(other.most.key, s.most.key) > 0 {
		s.most = other.most
	}
}

func (b *bound) orNull() *string {
	if b == nil {
		return nil
	}
	return &b.text
}

// containsNaN is nil for a type that has no NaN.
func (s columnStats) containsNaN(c *schema.Column) *bool {
	if schema.FamilyOf(c) != schema.Floats {
		return nil
	}
	return &s.hasNaN
}

// byteBounds returns short bounds for text or a blob, given its least and its greatest value.
func byteBounds(c *schema.Column, least, most []byte) (low, high *bound) {
	if c.Kind != schema.Blob { // DuckLake forgets a bound that holds a NUL
		least, _, _ = bytes.Cut(least, []byte{0})
		if before, _, found := bytes.Cut(most, []byte{0}); found {
			most = append(bytes.Clone(before), 1)
		}
	}

	shortLeast, shortMost := scalar.Bounds(c, least, most)
	if shortMost == nil { // nothing shorter comes after it
		shortMost = most
	}

	spell := func(value []byte) *bound {
		if c.Kind == schema.Blob {
			return &bound{strings.ToUpper(hex.EncodeToString(value)), value}
		}
		return &bound{string(value), value}
	}
	return spell(shortLeast), spell(shortMost)
}

func (t *tableExport) writeFileStats(file int64, c *schema.Column, size int64, stats columnStats) {
	if stats.unknown {
		t.out.Add("file_column_stats", file, t.id, c.Id, size)
		return
	}

	// DuckLake would skip the file's NaNs by its bounds, and would compare intervals as text.
	if stats.hasNaN || c.Kind == schema.Interval {
		stats.least, stats.most = nil, nil
	}
	t.out.Add("file_column_stats", file, t.id, c.Id, size, stats.values, stats.nulls, stats.least.orNull(), stats.most.orNull(), stats.containsNaN(c))
}

// writeTableStats leaves out a column that it cannot bound. DuckLake never adds the row, and plans without it.
// For a geometry, a row without a bounding box would mean an empty box.
func (t *tableExport) writeTableStats(c *schema.Column, stats columnStats) {
	if stats.unknown || c.Kind == schema.Geometry {
		return
	}
	t.out.Add("table_column_stats", t.id, c.Id, stats.nulls > 0, stats.containsNaN(c), stats.least.orNull(), stats.most.orNull())
}
