package footer

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/test/assert"
)

// arrow-go writes the files that these tests edit, and reads the results. It shares no code with this package.

// columnsOf numbers columns from 1, parents first.
func columnsOf(t testing.TB, text string) []*schema.Column {
	t.Helper()
	columns, err := ddl.ParseColumns(text)
	assert.NoError(t, err)
	return schema.NewDefinition(columns).Columns
}

func valueOf(t testing.TB, c *schema.Column, text string) scalar.Key {
	t.Helper()
	value, err := scalar.ParseValue(c, text)
	assert.NoError(t, err)
	return value
}

// sample is a file's bytes with its footer.
type sample struct {
	*Footer
	data []byte
}

func readBytes(data []byte) (*Footer, error) { return Read(bytes.NewReader(data), int64(len(data))) }

// open labels a file's columns as columnsOf would.
func open(t testing.TB, data []byte) sample {
	t.Helper()
	f, err := readBytes(data)
	assert.NoError(t, err)
	assert.NoError(t, f.Label(schema.NewDefinition(f.Columns).Columns))
	return sample{Footer: f, data: data}
}

// table returns a copy of the file's columns.
func (s sample) table() []*schema.Column { return schema.NewDefinition(s.Columns).Columns }

// keepAll is the edit that changes nothing.
func (s sample) keepAll() Edit { return Edit{From: s.Footer, Groups: s.Groups, Columns: s.table()} }

// withFooter returns the file's body with another footer.
func (s sample) withFooter(meta object) []byte {
	encoded := meta.encode()
	length := plain32(int32(len(encoded)))
	return []byte(string(s.data[:s.FileSize-s.Size]) + string(encoded) + length + magic)
}

// withChunks returns the footer's fields after a change to the metadata of every chunk.
func (s sample) withChunks(change func(group int, meta object) object) object {
	var groups [][]byte
	for g, group := range s.Groups {
		var chunks [][]byte
		for _, c := range group.chunks {
			chunks = append(chunks, parseObject(c.encoded).with(nested(chunkMeta, change(g, c.meta())...)).encode())
		}
		groups = append(groups, group.fields.with(list(groupChunks, wireStruct, chunks...)).encode())
	}
	return s.meta.with(list(fileGroups, wireStruct, groups...))
}

// withMetadata returns the file with just these keys and values.
func (s sample) withMetadata(t testing.TB, keysAndValues ...string) sample {
	t.Helper()
	var pairs [][]byte
	for i := 0; i < len(keysAndValues); i += 2 {
		pairs = append(pairs, object{text(pairKey, keysAndValues[i]), text(pairValue, keysAndValues[i+1])}.encode())
	}
	return open(t, s.withFooter(s.meta.with(list(fileKeyValues, wireStruct, pairs...))))
}

// join makes the file that segments of the sources describe.
func join(segments []Segment, sources ...sample) []byte {
	var data []byte
	for _, segment := range segments {
		data = append(data, segment.Bytes...)
		for _, source := range sources {
			if segment.From == source.Footer {
				data = append(data, source.data[segment.Offset:][:segment.Length]...)
			}
		}
	}
	return data
}

func apply(t testing.TB, edit Edit, sources ...sample) sample {
	t.Helper()
	segments, made, err := edit.Apply()
	assert.NoError(t, err)
	data := join(segments, sources...)
	assert.Equal(t, "the file's size", made.FileSize, int64(len(data)))
	return sample{Footer: made, data: data}
}

// constant returns a file of three rows with one column, which is NULL if value is empty.
func constant(t testing.TB, kind, value string) sample {
	t.Helper()
	columns := columnsOf(t, "c "+kind)
	values := map[int64]scalar.Key{}
	if value != "" {
		values[1] = valueOf(t, columns[0], value)
	}
	data, err := Constant(columns, values, 3)
	assert.NoError(t, err)
	return open(t, data)
}

func field(name string, kind arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: kind, Nullable: true}
}

// written returns a file with a row group for each JSON array of rows.
func written(t testing.TB, fields []arrow.Field, groups []string, options ...parquet.WriterProperty) sample {
	t.Helper()
	var out bytes.Buffer
	shape := arrow.NewSchema(fields, nil)
	writer, err := pqarrow.NewFileWriter(shape, &out, parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps())
	assert.NoError(t, err)
	for _, rows := range groups {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, shape, strings.NewReader(rows))
		assert.NoError(t, err)
		assert.NoError(t, writer.Write(batch))
	}
	assert.NoError(t, writer.Close())
	return open(t, out.Bytes())
}

// people has three row groups, with page indexes, a sort order, and for some columns dictionaries and bloom filters.
func people(t testing.TB) sample {
	t.Helper()
	fields := []arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int32},
		field("name", arrow.BinaryTypes.String),
		field("home", arrow.StructOf(field("city", arrow.BinaryTypes.String), field("zips", arrow.ListOf(arrow.PrimitiveTypes.Int32)))),
	}
	groups := []string{
		`[{"id": 1, "name": "Alice", "home": {"city": "Oslo", "zips": [7, 8]}}, {"id": 2}]`,
		`[{"id": 3, "name": "Carol", "home": {"city": "Quito", "zips": []}}]`,
		`[{"id": 4, "name": "Dmitri", "home": {}}]`,
	}
	return written(t, fields, groups,
		parquet.WithDictionaryCostFallbackFor("id", false), // or so few values would get no dictionary
		parquet.WithDictionaryCostFallbackFor("name", false),
		parquet.WithPageIndexEnabled(true),
		parquet.WithBloomFilterEnabledFor("name", true),
		parquet.WithMaxBloomFilterBytes(32),
		parquet.WithSortingColumns([]parquet.SortingColumn{{ColumnIdx: 0}}),
	)
}

func reader(t testing.TB, data []byte) *file.Reader {
	t.Helper()
	r, err := file.NewParquetReader(bytes.NewReader(data))
	assert.NoError(t, err)
	return r
}

func tableOf(t testing.TB, data []byte) arrow.Table {
	t.Helper()
	table, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	assert.NoError(t, err)
	return table
}

// contents spells a file's columns, one a line, each with its values.
func contents(t testing.TB, data []byte) string {
	t.Helper()
	table := tableOf(t, data)
	var lines []string
	for i := range int(table.NumCols()) {
		line := table.Column(i).Name() + ":"
		for _, values := range table.Column(i).Data().Chunks() {
			for row := range values.Len() {
				line += " " + values.ValueStr(row)
			}
		}
		lines = append(lines, line)
	}
	return strings.NewReplacer(array.NullValueStr, "null", `"`, "").Replace(strings.Join(lines, "\n"))
}

// spellStats gives each leaf's bounds and counts, with ? for what is unknown.
func spellStats(columns []*schema.Column, stats *records.Stats) string {
	var all []string
	for _, s := range stats.Columns {
		path := schema.ByID(columns, s.ColumnId)
		bounds, nulls := "?", "?"
		if s.Min != nil || s.Max != nil {
			bounds = scalar.Format(path.Column(), s.Min) + ".." + scalar.Format(path.Column(), s.Max)
		}
		if s.Nulls != nil {
			nulls = fmt.Sprint(*s.Nulls)
		}
		line := fmt.Sprintf("%s %s nulls=%s", path, bounds, nulls)
		if s.HasNan != nil {
			line += fmt.Sprint(" nan=", *s.HasNan)
		}
		all = append(all, line)
	}
	return strings.Join(all, "; ")
}

func (s sample) stats() string { return spellStats(s.Columns, s.Stats(s.Groups...)) }
