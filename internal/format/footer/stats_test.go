package footer

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rlfs/rlfs/test/assert"
)

func TestStatsFollowTheEdit(t *testing.T) {
	original := people(t)
	assert.Equal(t, "all", original.stats(), "id 1..4 nulls=0; name Alice..Dmitri nulls=1; home.city Oslo..Quito nulls=2")

	edit := original.keepAll()
	edit.Groups = edit.Groups[1:]
	edit.Unbounded = map[int64]bool{1: true}
	edited := apply(t, edit, original)
	assert.Equal(t, "edited", edited.stats(), "id ? nulls=0; name Carol..Dmitri nulls=0; home.city Quito..Quito nulls=1")
	assert.Equal(t, "a reader sees the bounds of id", edited.HasBounds(1), false)
}

func TestWhatAnyRowGroupLeavesInDoubtIsUnknown(t *testing.T) {
	plain := func(f float64) string { return string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(f))) }
	least := func(f float64) wireField { return text(statsMin, plain(f)) }
	most := func(f float64) wireField { return text(statsMax, plain(f)) }
	first := object{i64(statsNulls, 1), most(2), least(1), i64(statsNaNs, 0)}
	sound := object{i64(statsNulls, 0), most(4), least(3), i64(statsNaNs, 0)}

	f := written(t, []arrow.Field{field("c", arrow.PrimitiveTypes.Float64)}, []string{`[{}, {}, {}]`, `[{}, {}]`})
	for _, test := range []struct {
		name   string
		second object
		want   string
	}{
		{"sound", sound, "c 1..4 nulls=1 nan=false"},
		{"no stats", nil, "c ? nulls=?"},
		{"only NULL", object{i64(statsNulls, 2)}, "c 1..2 nulls=3 nan=false"},
		{"more NULLs than rows", sound.with(i64(statsNulls, 3)), "c 1..4 nulls=? nan=false"},
		{"a NaN", sound.with(i64(statsNaNs, 1)), "c 1..4 nulls=1 nan=true"},
		{"no count of NaNs", sound.without(statsNaNs), "c 1..4 nulls=1"},
		{"NaN as a bound", sound.with(most(math.NaN())), "c ? nulls=1 nan=false"},
		{"one bound", sound.without(statsMin), "c ? nulls=1 nan=false"},
		{"crossed bounds", sound.with(least(5)), "c ? nulls=1 nan=false"},
		{"a bound of the wrong length", sound.with(text(statsMax, "four")), "c ? nulls=1 nan=false"},
		{"zero", sound.with(least(0)), "c -0..4 nulls=1 nan=false"},
	} {
		groups := []object{first, test.second}
		meta := f.withChunks(func(g int, meta object) object { return meta.with(nested(metaStats, groups[g]...)) })
		assert.Equal(t, test.name, open(t, f.withFooter(meta)).stats(), test.want)
	}
}

func TestBoundsAreInTheOrderOfTheirType(t *testing.T) {
	for _, test := range []struct {
		kind   arrow.DataType
		groups []string
		want   string
	}{
		{arrow.PrimitiveTypes.Int32, []string{`[{"c": 1}]`, `[{"c": -1}]`}, "c -1..1 nulls=0"},
		{arrow.PrimitiveTypes.Uint32, []string{`[{"c": 4000000000}]`, `[{"c": 1}]`}, "c 1..4000000000 nulls=0"},
		{&arrow.Decimal128Type{Precision: 5, Scale: 2}, []string{`[{"c": "1.28"}]`, `[{"c": "-1.29"}]`}, "c -1.29..1.28 nulls=0"},
		{arrow.BinaryTypes.String, []string{`[{"c": "é"}]`, `[{"c": "z"}]`}, "c z..é nulls=0"},
	} {
		assert.Equal(t, test.kind.Name(), written(t, []arrow.Field{field("c", test.kind)}, test.groups).stats(), test.want)
	}
}

func TestIsAllNull(t *testing.T) {
	fields := []arrow.Field{field("never", arrow.PrimitiveTypes.Int64), field("late", arrow.PrimitiveTypes.Int64)}
	f := written(t, fields, []string{`[{}]`, `[{"late": 1}]`})
	assert.Equal(t, "never", f.IsAllNull(f.Columns[0]), true)
	assert.Equal(t, "late", f.IsAllNull(f.Columns[1]), false)

	empty := written(t, fields, nil)
	assert.Equal(t, "without rows", empty.IsAllNull(empty.Columns[0]), false)
}

func TestLayoutLocatesEveryChunk(t *testing.T) {
	f := people(t)
	layout := f.Layout()
	assert.Equal(t, "leaves", layout.Leaves, 4)

	var end, dictionaries int64
	gapsAndLengths := layout.Chunks
	for _, group := range reader(t, f.data).MetaData().RowGroups {
		for _, chunk := range group.Columns {
			start := chunk.MetaData.DataPageOffset
			if chunk.MetaData.IsSetDictionaryPageOffset() {
				start = chunk.MetaData.GetDictionaryPageOffset()
				dictionaries++
			}
			assert.Equal(t, "gap", gapsAndLengths[0], start-end)
			assert.Equal(t, "length", gapsAndLengths[1], chunk.MetaData.TotalCompressedSize)
			end = start + chunk.MetaData.TotalCompressedSize
			gapsAndLengths = gapsAndLengths[2:]
		}
	}
	assert.Equal(t, "chunks that begin with a dictionary", dictionaries, 6)
	assert.Equal(t, "left over", len(gapsAndLengths), 0)
}
