package footer

import (
	"bytes"
	"slices"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Stats sums up the given row groups, for each labelled leaf that is not in a list or a map.
// What any of them leaves in doubt is unset.
func (f *Footer) Stats(groups ...Group) *records.Stats {
	stats := &records.Stats{}
	for _, path := range f.paths {
		if c := path.Column(); c.Id != 0 && !path.Repeats() && f.forms[c].standard {
			stats.Columns = append(stats.Columns, f.columnStats(path, groups))
		}
	}
	return stats
}

// HasBounds reports whether any row group gives a least or a greatest value for a labelled leaf.
func (f *Footer) HasBounds(id int64) bool {
	leaf := f.forms[schema.ByID(f.Columns, id).Column()].leaf
	return slices.ContainsFunc(f.Groups, func(group Group) bool {
		stats := group.chunks[leaf].meta().object(metaStats)
		return stats.has(statsMin) || stats.has(statsMax) || stats.has(statsOldMin) || stats.has(statsOldMax)
	})
}

func (f *Footer) columnStats(path schema.Path, groups []Group) *records.ColumnStats {
	c := path.Column()
	shape := f.forms[c]
	neverNull := shape.required && len(path) == 1

	var nulls, nans int64
	nullsKnown, nansKnown := true, true
	values := valueRange{unknown: !schema.IsOrdered(c)}
	for _, group := range groups {
		stats := group.chunks[shape.leaf].meta().object(metaStats)
		groupNulls := stats.intOr(statsNulls, -1)
		if neverNull {
			groupNulls = 0
		}
		nulls += groupNulls
		if groupNulls < 0 || groupNulls > group.Rows {
			nullsKnown = false
		}
		if groupNulls == group.Rows { // it has no values to count or to bound
			continue
		}

		groupNaNs := stats.intOr(statsNaNs, -1)
		nans += groupNaNs
		if groupNaNs < 0 {
			nansKnown = false
		}
		values.include(f.bounds(c, stats))
	}

	out := &records.ColumnStats{ColumnId: c.Id}
	if !values.unknown {
		out.Min, out.Max = scalar.Bounds(c, values.least, values.most)
	}
	if nullsKnown {
		out.Nulls = &nulls
	}
	if nansKnown && schema.FamilyOf(c) == schema.Floats {
		out.HasNan = new(nans > 0)
	}
	return out
}

// valueRange gathers the bounds of several chunks. It is unknown once any of them lacks sound ones.
type valueRange struct {
	least, most scalar.Key
	unknown     bool
}

func (r *valueRange) include(low, high scalar.Key) {
	if low == nil || high == nil || bytes.Compare(low, high) > 0 {
		r.unknown = true
		return
	}
	if r.least == nil || bytes.Compare(low, r.least) < 0 {
		r.least = low
	}
	if r.most == nil || bytes.Compare(high, r.most) > 0 {
		r.most = high
	}
}

// bounds returns a chunk's newer pair of bounds, or else its older pair if that can be trusted.
func (f *Footer) bounds(c *schema.Column, stats object) (low, high scalar.Key) {
	shape := f.forms[c]
	least, most := stats.bytes(statsMin), stats.bytes(statsMax)
	if least == nil && most == nil && f.sortsAsSigned(c) {
		least, most = stats.bytes(statsOldMin), stats.bytes(statsOldMax)
	}
	return decodePlain(c, shape.physical, least), decodePlain(c, shape.physical, most)
}

// IsAllNull reports whether the stats show that one of the file's top-level columns has rows, and no value in any.
func (f *Footer) IsAllNull(c *schema.Column) bool {
	if schema.IsNested(c) || f.Rows == 0 {
		return false
	}
	for _, group := range f.Groups {
		stats := group.chunks[f.forms[c].leaf].meta().object(metaStats)
		if stats.intOr(statsNulls, -1) != group.Rows {
			return false
		}
	}
	return true
}
