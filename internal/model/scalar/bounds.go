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

// overlaps reports whether the range has a value from least to most, either of which may be nil for no bound.
func (r Range) overlaps(least, most Key) bool {
	allBelow := isBelow(most, r.Low, r.LowOpen)
	allAbove := isBelow(r.High, least, r.HighOpen)
	isEmpty := isBelow(r.High, r.Low, r.LowOpen || r.HighOpen)
	return !allBelow && !allAbove && !isEmpty
}

// isBelow reports whether both keys are set, and a is less than b, or with orEqual no greater.
func isBelow(a, b Key, orEqual bool) bool {
	if a == nil || b == nil {
		return false
	}
	if orEqual {
		return bytes.Compare(a, b) <= 0
	}
	return bytes.Compare(a, b) < 0
}

// StatsOf finds one column's stats, or nil.
func StatsOf(stats *records.Stats, id int64) *records.ColumnStats {
	for _, column := range stats.GetColumns() {
		if column.ColumnId == id {
			return column
		}
	}
	return nil
}

// MayHoldNaN reports whether a column's stats leave room for a NaN, which lies outside their bounds.
func MayHoldNaN(c *schema.Column, stats *records.ColumnStats) bool {
	if schema.FamilyOf(c) != schema.Floats {
		return false
	}
	return stats == nil || stats.HasNan == nil || *stats.HasNan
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

	// NaN sorts after infinity, and the bounds do not cover it.
	most := stats.Max
	if most == nil {
		most = FloatKey(math.Inf(1))
	}
	if r.overlaps(stats.Min, most) {
		return true
	}
	nan := FloatKey(math.NaN())
	return MayHoldNaN(c, stats) && r.overlaps(nan, nan)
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
	if len(most) <= maxBound {
		return least, most
	}
	if isText {
		return least, raiseText(shorten(most, isText))
	}
	return least, raiseBytes(shorten(most, isText))
}

// shorten copies the start of a long key. It cuts text between characters.
func shorten(key Key, isText bool) Key {
	end := maxBound
	for isText && end > 0 && !utf8.RuneStart(key[end]) {
		end--
	}
	return bytes.Clone(key[:end])
}

// raiseBytes returns a key after all those that start with prefix, or nil if there is none. It overwrites prefix.
func raiseBytes(prefix Key) Key {
	for i, b := range slices.Backward(prefix) {
		if b < 0xff {
			return append(prefix[:i], b+1)
		}
	}
	return nil
}

// raiseText is raiseBytes for a key that must stay UTF-8.
func raiseText(prefix Key) Key {
	for len(prefix) > 0 {
		last, size := utf8.DecodeLastRune(prefix)
		prefix = prefix[:len(prefix)-size]
		if last != utf8.RuneError && utf8.ValidRune(last+1) {
			return utf8.AppendRune(prefix, last+1)
		}
	}
	return nil
}
