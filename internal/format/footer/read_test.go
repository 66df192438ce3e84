package footer

import (
	"bytes"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func (s sample) withChunkField(changed wireField) []byte {
	return s.withFooter(s.withChunks(func(_ int, meta object) object { return meta.with(changed) }))
}

func (s sample) withGroupField(changed wireField) []byte {
	return s.withFooter(s.meta.with(list(fileGroups, wireStruct, s.Groups[0].fields.with(changed).encode())))
}

func TestBadFilesAreRefusedWithAReason(t *testing.T) {
	f := constant(t, "INT", "1")
	chunk := f.Groups[0].chunks[0].encoded
	elsewhere := parseObject(chunk).with(text(chunkPath, "other.parquet")).encode()
	deep := nested(1)
	for range maxWireDepth {
		deep = nested(1, deep)
	}
	endless := wireField{id: fileSchema, wire: wireList, value: []byte("\xfc\xff\xff\xff\xff\x0f")}

	for _, test := range []struct {
		data []byte
		want string
	}{
		{nil, "it is empty"},
		{[]byte("a"), "not a Parquet file"},
		{[]byte("id,name\n1,Alice\n"), "not a Parquet file"},
		{f.data[:len(f.data)-1], "it is truncated"},
		{[]byte("PARE and so on PARE"), "it is encrypted"},
		{f.withFooter(f.meta.with(nested(fileEncryption))), "it is encrypted"},
		{[]byte("PAR1\xff\x00\x00\x00PAR1"), "it claims 255 bytes"},
		{[]byte("PAR1\x00\x00\x00\x00PAR1"), "cannot be decoded"},
		{f.withFooter(object{deep}), "cannot be decoded"},
		{f.withFooter(object{endless}), "cannot be decoded"},
		{f.withFooter(f.meta.without(fileSchema)), "its schema ends early"},
		{f.withGroupField(i64(groupRows, -1)), "row group 0 has -1 rows"},
		{f.withGroupField(list(groupChunks, wireStruct)), "has 0 columns, and the schema 1"},
		{f.withGroupField(list(groupChunks, wireStruct, chunk, chunk)), "more columns than the schema"},
		{f.withGroupField(list(groupChunks, wireStruct, elsewhere)), "values are in other files"},
		{f.withChunkField(i64(metaCompressed, f.Groups[0].Bytes()+1)), "lies outside the file"},
		{f.withChunkField(i32(metaType, typeInt64)), "has another type"},
		{f.withChunkField(i64(metaValues, 2)), "has 2 values in a row group of 3 rows"},
		{f.withChunkField(i64(metaValues, 4)), "has 4 values in a row group of 3 rows"},
	} {
		_, err := readBytes(test.data)
		assert.Fails(t, err, test.want)
		assert.Equal(t, test.want+": its kind", fault.KindOf(err), fault.Invalid)
	}
}

func TestAFooterThatSomeReaderStumblesOverIsMendedByAnEdit(t *testing.T) {
	f := constant(t, "INT", "")
	for name, data := range map[string][]byte{
		"a wrong count of rows":   f.withFooter(f.meta.with(i64(fileRows, 9))),
		"a dictionary at 0":       f.withChunkField(i64(metaDictionaryPage, 0)),
		"a midpoint past the end": f.withGroupField(i64(groupCompressed, 1<<20)),
	} {
		original := open(t, data)
		assert.Equal(t, name+": it fits", original.Fits(f.table()), false)
		edited := apply(t, original.keepAll(), original)
		assert.Equal(t, name+": edited, it is the sound file", bytes.Equal(edited.data, f.data), true)
	}
}

func TestARareCodecNeedsConverting(t *testing.T) {
	f := constant(t, "INT", "1")
	for codec, reusable := range map[int64]bool{codecZstd: true, codecLZO: false, codecHadoopLZ4: false} {
		changed := open(t, f.withChunkField(i32(metaCodec, codec)))
		assert.Equal(t, "reusable", changed.Reusable(changed.Columns[0], f.Columns[0]), reusable)
	}
}

// withSchema returns a file that has no rows, and one column of these elements.
func withSchema(elements ...object) []byte {
	encoded := [][]byte{rootElement(1)}
	for _, element := range elements {
		encoded = append(encoded, element.encode())
	}
	empty := sample{Footer: &Footer{FileSize: int64(len(magic))}, data: []byte(magic)}
	return empty.withFooter(object{list(fileSchema, wireStruct, encoded...), i64(fileRows, 0)})
}

func leafOf(name string, repetition, physical int64, more ...wireField) object {
	return object{i32(elementType, physical), i32(elementRepetition, repetition), text(elementName, name)}.with(more...)
}

func groupOf(name string, repetition, children int64, more ...wireField) object {
	return object{i32(elementRepetition, repetition), text(elementName, name), i32(elementChildren, children)}.with(more...)
}

func convertedAs(converted int64) wireField { return i32(elementConverted, converted) }

func logicalAs(member int16, details ...wireField) wireField {
	return nested(elementLogical, nested(member, details...))
}

func TestWhatOtherWritersSchemasNeed(t *testing.T) {
	const nothing, newFooter, converting = "nothing", "a new footer", "converting"
	leaf := func(physical int64, more ...wireField) []object {
		return []object{leafOf("c", optional, physical, more...)}
	}
	instant := func(unit int16) wireField {
		return logicalAs(logicalTimestamp, boolean(timeIsUTC, true), nested(timeUnit, nested(unit)))
	}
	decimal := []wireField{convertedAs(convertedDecimal), i32(elementScale, 2), i32(elementPrecision, 4)}
	aList := groupOf("c", optional, 1, convertedAs(convertedList))
	aMap := groupOf("c", optional, 1, convertedAs(convertedMap))
	entries := groupOf("list", repeated, 1)
	key, value := leafOf("key", required, typeInt32), leafOf("value", optional, typeInt32)

	for _, test := range []struct {
		elements    []object
		kind, needs string
	}{
		{leaf(typeBytes), "BLOB", nothing},
		{leaf(typeBytes, convertedAs(convertedUTF8)), "VARCHAR", nothing},
		{leaf(typeBytes, convertedAs(convertedEnum)), "VARCHAR", newFooter},
		{leaf(typeBytes, logicalAs(99)), "BLOB", newFooter},
		{leaf(typeFixed, i32(elementLength, 4)), "BLOB", converting},
		{leaf(typeInt64, convertedAs(convertedInt64)), "BIGINT", nothing},
		{leaf(typeInt32, logicalAs(logicalInteger, i8(integerBits, 8), boolean(integerSigned, false))), "UTINYINT", nothing},
		{leaf(typeInt32, logicalAs(logicalNull)), `"NULL"`, converting},
		{leaf(typeFixed, i32(elementLength, 2), logicalAs(logicalFloat16)), "FLOAT", converting},
		{leaf(typeInt64, decimal...), "DECIMAL(4,2)", nothing},
		{leaf(typeBytes, decimal...), "DECIMAL(4,2)", converting},
		{leaf(typeInt96), "TIMESTAMP", converting},
		{leaf(typeInt64, convertedAs(convertedTimestampMicros)), "TIMESTAMP", newFooter},
		{leaf(typeInt32, convertedAs(convertedTimeMillis)), "TIME", converting},
		{leaf(typeInt64, instant(unitMicros)), "TIMESTAMP WITH TIME ZONE", nothing},
		{leaf(typeInt64, instant(unitMillis)), "TIMESTAMP WITH TIME ZONE", converting},
		{leaf(typeInt64, instant(unitNanos)), "TIMESTAMPTZ_NS", converting},
		{leaf(typeBytes, logicalAs(logicalGeography)), "GEOMETRY", newFooter},
		{[]object{aList, entries, leafOf("element", optional, typeInt32)}, "INTEGER[]", nothing},
		{[]object{aList, entries, leafOf("item", optional, typeInt32)}, "INTEGER[]", newFooter},
		{[]object{aList, entries, leafOf("element", required, typeInt32)}, "INTEGER[]", converting},
		{[]object{aList, leafOf("array", repeated, typeInt32)}, "INTEGER[]", converting},
		{[]object{aList, groupOf("c_tuple", repeated, 1), value}, `STRUCT("value" INTEGER)[]`, converting},
		{[]object{leafOf("c", repeated, typeInt32)}, "INTEGER[]", converting},
		{[]object{aMap, groupOf("key_value", repeated, 2), key, value}, "MAP(INTEGER, INTEGER)", nothing},
		{[]object{aMap, groupOf("map", repeated, 2), key, value}, "MAP(INTEGER, INTEGER)", newFooter},
	} {
		f := open(t, withSchema(test.elements...))
		needs := converting
		if f.Fits(f.table()) {
			needs = nothing
		} else if f.Reusable(f.Columns[0], f.table()[0]) {
			needs = newFooter
		}
		assert.Equal(t, "type", schema.TypeSQL(f.Columns[0]), test.kind)
		assert.Equal(t, test.kind+" needs", needs, test.needs)
	}
}

func TestSchemasThatAreRefused(t *testing.T) {
	number := leafOf("n", required, typeInt32)
	tooDeep := slices.Repeat([]object{groupOf("c", optional, 1)}, maxElementDepth+1)
	const mostLeaves = schema.MaxColumns + 2
	tooWide := slices.Repeat([]object{number}, mostLeaves+1)

	for want, elements := range map[string][]object{
		"elements outside its tree":   {number, number},
		"ends early":                  {groupOf("c", optional, 2), number},
		"a struct without fields":     {groupOf("c", optional, 0)},
		"column c: it is a VARIANT":   {groupOf("c", optional, 1, logicalAs(logicalVariant)), number},
		"a map without values":        {groupOf("c", optional, 1, convertedAs(convertedMap)), groupOf("key_value", repeated, 1), number},
		"it is DECIMAL(39,0)":         {leafOf("c", optional, typeBytes, convertedAs(convertedDecimal), i32(elementPrecision, 39))},
		"nested deeper than":          append(tooDeep, number),
		"more columns than the limit": append([]object{groupOf("c", optional, mostLeaves+1)}, tooWide...),
	} {
		_, err := readBytes(withSchema(elements...))
		assert.Fails(t, err, want)
	}
}
