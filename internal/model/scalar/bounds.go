package scalar

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Range is the values from Low to High. A nil end is unbounded; an open one is not itself included.
type Range struct {
	Low, High         Key
	LowOpen, HighOpen bool
}

func (r Range) overlaps(least, most Key) bool {
	below := func(a, b Key, strictly bool) bool {
		order := bytes.Compare(a, b)
		return a != nil && b != nil && (order < 0 || order == 0 && strictly)
	}
	return !below(most, r.Low, r.LowOpen) && !below(r.High, least, r.HighOpen) && !below(r.High, r.Low, r.LowOpen || r.HighOpen)
}

// StatsOf finds one column's stats, or nil.
func StatsOf(stats *records.Stats, id int64) *records.ColumnStats {
	if at := slices.IndexFunc(stats.GetColumns(), func(s *records.ColumnStats) bool { return s.ColumnId == id }); at >= 0 {
		return stats.Columns[at]
	}
	return nil
}

// MayHoldNaN reports whether a column's stats leave room for a NaN, which lies outside their bounds.
func MayHoldNaN(c *schema.Column, stats *records.ColumnStats) bool {
	return schema.FamilyOf(c) == schema.Floats && (stats == nil || stats.HasNan == nil || *stats.HasNan)
}

// MayHold reports whether rows with these stats can have a value in the range. In doubt, they can.
func (r Range) MayHold(c *schema.Column, stats *records.ColumnStats, rows int64) bool {
	if stats == nil {
		return r.overlaps(nil, nil)
	}
	if stats.Nulls != nil && *stats.Nulls >= rows {
		return false
	}
	if schema.FamilyOf(c) != schema.Floats {
		return r.overlaps(stats.Min, stats.Max)
	}
	nan, most := FloatKey(math.NaN()), stats.Max
	if most == nil {
		most = FloatKey(math.Inf(1))
	}
	return r.overlaps(stats.Min, most) || MayHoldNaN(c, stats) && r.overlaps(nan, nan)
}

// maxBound is how many bytes of a text or a blob a bound keeps.
const maxBound = 64

// Bounds turns the least and the greatest value into bounds for the catalog: short, and taking in
// both zeros. Either may come back nil.
func Bounds(c *schema.Column, least, most Key) (Key, Key) {
	if schema.FamilyOf(c) == schema.Floats {
		if least == nil || most == nil || math.IsNaN(least.Float()) || math.IsNaN(most.Float()) {
			return nil, nil
		}
		return FloatBound(least.Float(), false), FloatBound(most.Float(), true)
	}
	isText := c.Kind == schema.Varchar || c.Kind == schema.JSON
	if len(least) > maxBound {
		least = shorten(least, isText)
	}
	if len(most) > maxBound {
		most = raise(shorten(most, isText), isText)
	}
	return least, most
}

func shorten(key Key, isText bool) Key {
	end := maxBound
	for isText && end > 0 && !utf8.RuneStart(key[end]) {
		end--
	}
	return bytes.Clone(key[:end])
}

// raise returns a key after all those that start with prefix, or nil if there is none.
func raise(prefix Key, isText bool) Key {
	for len(prefix) > 0 {
		last, size := rune(prefix[len(prefix)-1]), 1
		if isText {
			last, size = utf8.DecodeLastRune(prefix)
		}
		prefix = prefix[:len(prefix)-size]
		if !isText && last < 0xff {
			return append(prefix, byte(last+1))
		} else if isText && last != utf8.RuneError && utf8.ValidRune(last+1) {
			return utf8.AppendRune(prefix, last+1)
		}
	}
	return nil
}

// Condition is the part of a predicate that stats can judge. A nil one may always hold.
type Condition struct {
	// All must each hold, and of Any, if it is not empty, one.
	All, Any []*Condition
	// If Column is set, its value must be NULL if IsNull, and otherwise in the range.
	Column *schema.Column
	IsNull bool
	Range  Range
	// Never is set for a predicate that no row meets.
	Never bool
}

// MayHold reports whether rows with these stats can meet the condition.
func (c *Condition) MayHold(stats *records.Stats, rows int64) bool {
	if c == nil {
		return true
	}
	holds := func(part *Condition) bool { return part.MayHold(stats, rows) }
	if c.Never || len(c.Any) > 0 && !slices.ContainsFunc(c.Any, holds) || slices.ContainsFunc(c.All, func(part *Condition) bool { return !holds(part) }) {
		return false
	}
	if c.Column == nil {
		return true
	}
	column := StatsOf(stats, c.Column.Id)
	if c.IsNull {
		return column == nil || column.Nulls == nil || *column.Nulls > 0
	}
	return c.Range.MayHold(c.Column, column, rows)
}

// For returns the condition on the columns of another table of the same shape, whose ids differ.
func (c *Condition) For(from, to []*schema.Column) *Condition {
	if c == nil {
		return nil
	}
	moved := &Condition{IsNull: c.IsNull, Range: c.Range, Never: c.Never}
	for _, part := range c.All {
		moved.All = append(moved.All, part.For(from, to))
	}
	for _, part := range c.Any {
		moved.Any = append(moved.Any, part.For(from, to))
	}
	if c.Column != nil {
		at := slices.IndexFunc(schema.Leaves(from...), func(leaf schema.Path) bool { return leaf.Column().Id == c.Column.Id })
		moved.Column = schema.Leaves(to...)[at].Column()
	}
	return moved
}
