package footer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// The columns of people, as contents spells them.
const (
	allIDs   = "id: 1 2 3 4"
	allNames = "name: Alice null Carol Dmitri"
	allHomes = "home: {city:Oslo,zips:[7,8]} null {city:Quito,zips:[]} {city:null,zips:null}"
)

var edits = []struct {
	name   string
	change func(e *Edit)
	want   []string
	// inPlace says that the body stays whole, and gone has text that must be nowhere in the result.
	inPlace bool
	gone    []string
}{
	{
		name:    "nothing",
		change:  func(*Edit) {},
		want:    []string{allIDs, allNames, allHomes},
		inPlace: true,
	},
	{
		name:    "rename a column",
		change:  func(e *Edit) { e.Columns[1].Name = "who" },
		want:    []string{allIDs, "who: Alice null Carol Dmitri", allHomes},
		inPlace: true,
	},
	{
		name:    "swap two names",
		change:  func(e *Edit) { e.Columns[0].Name, e.Columns[1].Name = "name", "id" },
		want:    []string{"name: 1 2 3 4", "id: Alice null Carol Dmitri", allHomes},
		inPlace: true,
	},
	{
		name:    "rename a field",
		change:  func(e *Edit) { e.Columns[2].Children[0].Name = "town" },
		want:    []string{allIDs, allNames, "home: {town:Oslo,zips:[7,8]} null {town:Quito,zips:[]} {town:null,zips:null}"},
		inPlace: true,
		gone:    []string{"city"},
	},
	{
		name:   "drop a column",
		change: func(e *Edit) { e.Columns = slices.Delete(e.Columns, 1, 2) },
		want:   []string{allIDs, allHomes},
		gone:   []string{"Alice", "Carol", "Dmitri"},
	},
	{
		name:   "drop a field",
		change: func(e *Edit) { e.Columns[2].Children = e.Columns[2].Children[1:] },
		want:   []string{allIDs, allNames, "home: {zips:[7,8]} null {zips:[]} {zips:null}"},
		gone:   []string{"Oslo", "Quito"},
	},
	{
		name:   "reorder",
		change: func(e *Edit) { slices.Reverse(e.Columns) },
		want:   []string{allHomes, allNames, allIDs},
	},
	{
		name:   "drop a column and add one of its name",
		change: func(e *Edit) { e.Columns[1].Id = 9 },
		want:   []string{allIDs, "name: null null null null", allHomes},
		gone:   []string{"Alice"},
	},
	{
		name: "add a constant",
		change: func(e *Edit) {
			e.Columns = slices.Insert(e.Columns, 1, &schema.Column{Id: 9, Name: "new", Kind: schema.Varchar})
			e.Constants = map[int64]scalar.Key{9: scalar.Key("x")}
		},
		want: []string{allIDs, "new: x x x x", allNames, allHomes},
	},
	{
		name:   "drop the middle row group",
		change: func(e *Edit) { e.Groups = []Group{e.Groups[0], e.Groups[2]} },
		want:   []string{"id: 1 2 4", "name: Alice null Dmitri", "home: {city:Oslo,zips:[7,8]} null {city:null,zips:null}"},
		gone:   []string{"Carol", "Quito"},
	},
	{
		name:   "drop every row group",
		change: func(e *Edit) { e.Groups = nil },
		want:   []string{"id:", "name:", "home:"},
		gone:   []string{"Alice", "Carol", "Dmitri"},
	},
	{
		name:   "leave out a column's bounds",
		change: func(e *Edit) { e.Unbounded = map[int64]bool{2: true} },
		want:   []string{allIDs, allNames, allHomes},
	},
}

func TestEdits(t *testing.T) {
	for _, test := range edits {
		t.Run(test.name, func(t *testing.T) {
			original := people(t)
			edit := original.keepAll()
			test.change(&edit)
			edited := apply(t, edit, original)

			assert.Equal(t, "contents", contents(t, edited.data), strings.Join(test.want, "\n"))
			assert.Equal(t, "it can be served as it is", edited.Fits(edit.Columns), true)
			for _, text := range test.gone {
				if !bytes.Contains(original.data, []byte(text)) || bytes.Contains(edited.data, []byte(text)) {
					t.Errorf("%s should be in the original alone", text)
				}
			}

			if test.inPlace {
				checkIndexesKept(t, original, edited)
			} else {
				checkPacked(t, edited.data)
			}
		})
	}
}

func checkIndexesKept(t *testing.T, original, edited sample) {
	t.Helper()
	body := original.data[:original.FileSize-original.Size]
	assert.Equal(t, "the body is whole", bytes.HasPrefix(edited.data, body), true)

	r := reader(t, edited.data)
	assert.Equal(t, "sorting columns", len(r.MetaData().RowGroup(1).SortingColumns()), 1)

	filters, err := r.GetBloomFilterReader().RowGroup(1)
	assert.NoError(t, err)
	filter, err := filters.GetColumnBloomFilter(1)
	assert.NoError(t, err)
	names := metadata.TypedBloomFilter[parquet.ByteArray]{BloomFilter: filter}
	assert.Equal(t, "the bloom filter has Carol", names.Check(parquet.ByteArray("Carol")), true)

	indexes, err := r.GetPageIndexReader().RowGroup(1)
	assert.NoError(t, err)
	pages, err := indexes.GetOffsetIndex(1)
	assert.NoError(t, err)
	chunk, err := r.MetaData().RowGroup(1).ColumnChunk(1)
	assert.NoError(t, err)
	assert.Equal(t, "the indexed page's offset", pages.GetPageLocations()[0].Offset, chunk.DataPageOffset())
}

// checkPacked sees that the body has only the chunks, in the schema's order, and that nothing points to where they were.
func checkPacked(t *testing.T, data []byte) {
	t.Helper()
	meta := reader(t, data).MetaData()
	end := int64(len(magic))
	for g, group := range meta.RowGroups {
		start := end
		for i, chunk := range group.Columns {
			where := fmt.Sprintf("row group %d, chunk %d", g, i)
			offset := chunk.MetaData.DataPageOffset
			if chunk.MetaData.IsSetDictionaryPageOffset() {
				offset = chunk.MetaData.GetDictionaryPageOffset()
			}
			assert.Equal(t, where+": its offset", offset, end)
			assert.Equal(t, where+": its path", strings.Join(chunk.MetaData.PathInSchema, "."), meta.Schema.Column(i).Path())
			assert.Equal(t, where+": a page index", chunk.IsSetOffsetIndexOffset() || chunk.IsSetColumnIndexOffset(), false)
			assert.Equal(t, where+": a bloom filter", chunk.MetaData.IsSetBloomFilterOffset(), false)
			end += chunk.MetaData.TotalCompressedSize
		}
		assert.Equal(t, "a row group's offset", group.GetFileOffset(), start)
		assert.Equal(t, "a row group's size", group.GetTotalCompressedSize(), end-start)
		assert.Equal(t, "sorting columns", len(group.SortingColumns), 0)
	}
	assert.Equal(t, "the end of the body", end, int64(len(data)-meta.Size()-trailerSize))
}

func TestNeighbouringChunksAreOneSegment(t *testing.T) {
	original := written(t, []arrow.Field{field("n", arrow.PrimitiveTypes.Int64)}, []string{`[{"n": 1}]`, `[{"n": 2}]`, `[{"n": 3}]`})
	for _, test := range []struct {
		groups   []Group
		segments int // with the footer
	}{
		{original.Groups, 2},
		{original.Groups[:2], 2},
		{original.Groups[1:], 3},
		{nil, 1},
	} {
		segments, _, err := Edit{From: original.Footer, Groups: test.groups, Columns: original.table()}.Apply()
		assert.NoError(t, err)
		assert.Equal(t, "segments", len(segments), test.segments)
	}
}

func TestAConvertedColumnReplacesTheOriginal(t *testing.T) {
	original := people(t)
	edit := original.keepAll()
	edit.Columns = edit.Columns[:2]
	edit.Columns[0].Kind = schema.Int64
	_, _, err := edit.Apply()
	assert.Fails(t, err, "column id is stored as INTEGER, which cannot serve as BIGINT")

	sources := []sample{original}
	for _, rows := range []string{`[{"c": 10}, {"c": 20}]`, `[{"c": 30}]`, `[{"c": 40}]`} {
		converted := written(t, []arrow.Field{field("c", arrow.PrimitiveTypes.Int64)}, []string{rows})
		sources = append(sources, converted)
		edit.Converted = append(edit.Converted, converted.Footer)
	}
	edited := apply(t, edit, sources...)

	assert.Equal(t, "contents", contents(t, edited.data), "id: 10 20 30 40\n"+allNames)
	assert.Equal(t, "stats", edited.stats(), "id 10..40 nulls=0; name Alice..Dmitri nulls=1")
	checkPacked(t, edited.data)
}

func TestWhichChunksServeAnotherType(t *testing.T) {
	for _, test := range []struct {
		from, to string
		want     bool
	}{
		{"TINYINT", "INT", true},
		{"USMALLINT", "INT", true},
		{"INT", "TINYINT", false},
		{"INT", "BIGINT", false},
		{"FLOAT", "DOUBLE", false},
		{"SMALLINT", "DECIMAL(9,0)", false},
		{"DECIMAL(4,2)", "DECIMAL(9,2)", true},
		{"DECIMAL(4,2)", "DECIMAL(10,2)", false},
		{"DECIMAL(4,2)", "DECIMAL(9,3)", false},
		{"TIMESTAMP_MS", "TIMESTAMP", false},
		{"JSON", "VARCHAR", true},
		{"TINYINT[]", "INT[]", true},
		{"INT[]", "STRUCT(element INT)", false},
		{"MAP(INT, TINYINT)", "MAP(INT, INT)", true},
		{"STRUCT(a INT)", "STRUCT(a INT, b INT)", false},
	} {
		f := constant(t, test.from, "")
		assert.Equal(t, test.from+" as "+test.to, f.Reusable(f.Columns[0], columnsOf(t, "c "+test.to)[0]), test.want)
	}
}

func TestFieldIDs(t *testing.T) {
	original := people(t)
	for withIDs, want := range map[bool]string{false: "[-1 -1 -1 -1]", true: "[1 2 4 6]"} {
		edit := original.keepAll()
		edit.FieldIDs = withIDs
		edited := apply(t, edit, original)

		var got []int32
		leaves := reader(t, edited.data).MetaData().Schema
		for i := range leaves.NumColumns() {
			got = append(got, leaves.Column(i).SchemaNode().FieldID())
		}
		assert.Equal(t, "the leaves' ids", fmt.Sprint(got), want)
		_, hasID := edited.FieldID(edited.Columns[2])
		assert.Equal(t, "the struct has one", hasID, withIDs)
	}
}

func TestAnEditKeepsWhatItDoesNotKnow(t *testing.T) {
	const future = 99
	original := people(t)
	meta := original.withChunks(func(_ int, meta object) object { return meta.with(text(future, "kept")) })
	original = open(t, original.withFooter(meta.with(text(fileCreatedBy, "a writer with known faults"))))

	edit := original.keepAll()
	edit.Groups = edit.Groups[1:]
	edited := apply(t, edit, original)
	assert.Equal(t, "an unknown field", string(edited.Groups[0].chunks[0].meta().bytes(future)), "kept")
	assert.Equal(t, "the writer", reader(t, edited.data).MetaData().GetCreatedBy(), "a writer with known faults")
}
