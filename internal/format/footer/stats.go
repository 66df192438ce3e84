package footer

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"github.com/rlfs/rlfs/internal/model/partitioning"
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
	c, shape := path.Column(), f.forms[path.Column()]
	var nulls, nans int64
	var least, most scalar.Key
	nullsKnown, nansKnown, bounded := true, true, schema.IsOrdered(c)
	for _, group := range groups {
		stats := group.chunks[shape.leaf].meta().object(metaStats)
		groupNulls := stats.intOr(statsNulls, -1)
		if shape.required && len(path) == 1 {
			groupNulls = 0
		}
		nulls, nullsKnown = nulls+groupNulls, nullsKnown && groupNulls >= 0 && groupNulls <= group.Rows
		if groupNulls == group.Rows {
			continue
		}
		groupNaNs := stats.intOr(statsNaNs, -1)
		nans, nansKnown = nans+groupNaNs, nansKnown && groupNaNs >= 0
		low, high := f.bounds(c, stats)
		if bounded = bounded && low != nil && high != nil && bytes.Compare(low, high) <= 0; !bounded {
			continue
		}
		if least == nil || bytes.Compare(low, least) < 0 {
			least = low
		}
		if most == nil || bytes.Compare(high, most) > 0 {
			most = high
		}
	}
	out := &records.ColumnStats{ColumnId: c.Id}
	if bounded {
		out.Min, out.Max = scalar.Bounds(c, least, most)
	}
	if nullsKnown {
		out.Nulls = &nulls
	}
	if nansKnown && schema.FamilyOf(c) == schema.Floats {
		out.HasNan = new(nans > 0)
	}
	return out
}

func (f *Footer) bounds(c *schema.Column, stats object) (low, high scalar.Key) {
	shape := f.forms[c]
	least, most := stats.bytes(statsMin), stats.bytes(statsMax)
	if least == nil && most == nil && f.sortsAsSigned(c) {
		least, most = stats.bytes(statsOldMin), stats.bytes(statsOldMax)
	}
	return decodePlain(c, shape.physical, least), decodePlain(c, shape.physical, most)
}

// decodePlain turns a bound into a key, or nil if it is absent, malformed or NaN.
func decodePlain(c *schema.Column, physical int64, plain []byte) scalar.Key {
	size, isNumber := map[int64]int{typeBoolean: 1, typeInt32: 4, typeInt64: 8, typeFloat: 4, typeDouble: 8}[physical]
	if plain == nil || isNumber && len(plain) != size || c.Kind == schema.Decimal && (len(plain) == 0 || len(plain) > 16) {
		return nil
	}
	var padded [8]byte
	copy(padded[:], plain)
	bits := binary.LittleEndian.Uint64(padded[:])
	switch {
	case physical == typeFloat || physical == typeDouble:
		value := math.Float64frombits(bits)
		if physical == typeFloat {
			value = float64(math.Float32frombits(uint32(bits)))
		}
		if math.IsNaN(value) {
			return nil
		}
		return scalar.FloatKey(value)
	case physical == typeBoolean || schema.IsUnsigned(c):
		return scalar.UintKey(bits)
	case physical == typeInt32:
		return scalar.IntKey(int64(int32(bits)))
	case physical == typeInt64:
		return scalar.IntKey(int64(bits))
	case c.Kind == schema.Decimal:
		n := new(big.Int).SetBytes(plain)
		if plain[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(plain))))
		}
		return scalar.BigKey(n)
	}
	return bytes.Clone(plain)
}

// encodePlain undoes decodePlain, for a type's usual form.
func encodePlain(c *schema.Column, value scalar.Key) []byte {
	switch physical, length := storage(c); {
	case physical == typeBoolean:
		return []byte{byte(value.Int())}
	case physical == typeInt32:
		return binary.LittleEndian.AppendUint32(nil, uint32(value.Int()))
	case physical == typeInt64:
		return binary.LittleEndian.AppendUint64(nil, uint64(value.Int()))
	case physical == typeFloat:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(value.Float())))
	case physical == typeDouble:
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(value.Float()))
	case c.Kind == schema.Decimal:
		return partitioning.TwosComplement(value.Big(), int(length))
	}
	return value
}

// IsAllNull reports whether the stats show that one of the file's top-level columns has rows, and no value in any.
func (f *Footer) IsAllNull(c *schema.Column) bool {
	if schema.IsNested(c) || f.Rows == 0 {
		return false
	}
	return !slices.ContainsFunc(f.Groups, func(group Group) bool {
		return group.chunks[f.forms[c].leaf].meta().object(metaStats).intOr(statsNulls, -1) != group.Rows
	})
}
