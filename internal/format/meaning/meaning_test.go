package meaning

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// The types in which the tests' column is stored.
var (
	int8Type     = arrow.PrimitiveTypes.Int8
	int32Type    = arrow.PrimitiveTypes.Int32
	int64Type    = arrow.PrimitiveTypes.Int64
	textType     = arrow.BinaryTypes.String
	clockType    = arrow.FixedWidthTypes.Time64us
	wallTimeType = &arrow.TimestampType{Unit: arrow.Microsecond}
	sixteenBytes = &arrow.FixedSizeBinaryType{ByteWidth: 16}
)

func fieldOf(name string, kind arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: kind, Nullable: true}
}

// footerOf is that of a file with one column, named a, and no metadata but the given.
func footerOf(t *testing.T, stored arrow.DataType, metadata map[string]string) *footer.Footer {
	t.Helper()
	var file bytes.Buffer
	writer, err := pqarrow.NewFileWriter(arrow.NewSchema([]arrow.Field{fieldOf("a", stored)}, nil), &file, nil, pqarrow.DefaultWriterProps())
	assert.NoError(t, err)
	for key, value := range metadata {
		assert.NoError(t, writer.AppendKeyValueMetadata(key, value))
	}
	assert.NoError(t, writer.Close())

	parsed, err := footer.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
	assert.NoError(t, err)
	return parsed
}

var sortNames = map[Sort]string{
	Duration: "duration", Moment: "moment", Clock: "clock", Flag: "flag", UUID: "uuid", Document: "document",
	Foreign: "foreign", Unknowable: "unknowable",
}

func describe(m Meaning) string {
	words := []string{sortNames[m.Sort], string(m.Unit), m.Note}
	if m.Type != nil {
		words = append(words, "as", schema.TypeSQL(m.Type))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// findings is all that Read says of a footer's columns.
func findings(parsed *footer.Footer) string {
	f := Read(parsed)
	var found []string
	for path := range schema.All(parsed.Columns) {
		c := path.Column()
		if m, ok := f.Columns[c]; ok {
			found = append(found, fmt.Sprint(path, ": ", describe(m)))
		}
		if f.InUTC[c] {
			found = append(found, fmt.Sprint(path, " is in UTC"))
		}
		if f.Ordered[c] {
			found = append(found, fmt.Sprint(path, " is ordered"))
		}
	}

	for name := range f.MovedDurations {
		found = append(found, name+" has moved")
	}
	for _, key := range f.Unread {
		found = append(found, key+" is unread")
	}
	return strings.Join(found, "; ")
}

// readCase is how a column is stored, what the metadata says, and the findings.
type readCase struct {
	stored   arrow.DataType
	metadata map[string]string
	want     string
}

func checkReads(t *testing.T, cases []readCase) {
	t.Helper()
	for i, c := range cases {
		if got := findings(footerOf(t, c.stored, c.metadata)); got != c.want {
			t.Errorf("case %d, stored as %s:\n got %s\nwant %s", i, c.stored, got, c.want)
		}
	}
}

func arrowSchema(t *testing.T, field arrow.Field) string {
	t.Helper()
	var message bytes.Buffer
	assert.NoError(t, ipc.NewWriter(&message, ipc.WithSchema(arrow.NewSchema([]arrow.Field{field}, nil))).Close())
	return base64.StdEncoding.EncodeToString(message.Bytes())
}

func TestWhatArrowSays(t *testing.T) {
	says := func(kind arrow.DataType) map[string]string {
		return map[string]string{footer.ArrowKey: arrowSchema(t, fieldOf("a", kind))}
	}
	extension := func(name string) map[string]string {
		field := fieldOf("a", textType)
		field.Metadata = arrow.MetadataFrom(map[string]string{ipc.ExtensionTypeKeyName: name})
		return map[string]string{footer.ArrowKey: arrowSchema(t, field)}
	}
	span := arrow.FixedWidthTypes.Duration_ms

	checkReads(t, []readCase{
		{stored: int64Type},
		{stored: int64Type, metadata: says(int64Type)},
		{stored: int64Type, metadata: says(span), want: "a: duration milliseconds"},
		{stored: textType, metadata: says(span)}, // metadata that outlived a cast
		{stored: int64Type, metadata: says(&arrow.TimestampType{Unit: arrow.Second}), want: "a: moment seconds as TIMESTAMP"},
		{stored: int64Type, metadata: says(arrow.FixedWidthTypes.Timestamp_s), want: "a: moment seconds as TIMESTAMP WITH TIME ZONE"},
		{stored: wallTimeType, metadata: says(arrow.FixedWidthTypes.Timestamp_us), want: "a is in UTC"},
		{stored: int64Type, metadata: says(arrow.FixedWidthTypes.Date64), want: "a: moment milliseconds as DATE"},
		{stored: int32Type, metadata: says(arrow.FixedWidthTypes.Time32s), want: "a: clock seconds as TIME"},
		{stored: textType, metadata: says(&arrow.DictionaryType{IndexType: int8Type, ValueType: textType, Ordered: true}), want: "a is ordered"},

		{stored: arrow.ListOf(int64Type), metadata: says(arrow.ListOf(span)), want: "a.element: duration milliseconds"},
		{stored: arrow.MapOf(textType, int64Type), metadata: says(arrow.MapOf(textType, span)), want: "a.value: duration milliseconds"},
		{
			stored:   arrow.StructOf(fieldOf("x", int64Type), fieldOf("y", int64Type)),
			metadata: says(arrow.StructOf(fieldOf("y", span), fieldOf("z", span))),
			want:     "a.y: duration milliseconds",
		},

		{stored: textType, metadata: extension(ArrowJSON), want: "a: document as JSON"},
		{stored: int8Type, metadata: extension(ArrowBool8), want: "a: flag as BOOLEAN"},
		{stored: sixteenBytes, metadata: extension(ArrowUUID), want: "a: uuid as UUID"},
		{stored: arrow.BinaryTypes.Binary, metadata: extension(ArrowUUID), want: "a: foreign arrow.uuid"},
		{stored: int64Type, metadata: extension("my.money"), want: "a: foreign my.money"},

		{stored: int64Type, metadata: map[string]string{footer.ArrowKey: "not base64"}, want: "ARROW:schema is unread"},
		{stored: int64Type, metadata: map[string]string{footer.ArrowKey: "AAAA"}, want: "ARROW:schema is unread"},
	})
}

func TestWhatPandasSays(t *testing.T) {
	says := func(field, numpyType, pandasType string) map[string]string {
		const frame = `{"columns": [{"field_name": %q, "numpy_type": %q, "pandas_type": %q}]}`
		return map[string]string{footer.PandasKey: fmt.Sprintf(frame, field, numpyType, pandasType)}
	}
	overruled := says("a", "timedelta64[ms]", "")
	overruled[footer.ArrowKey] = arrowSchema(t, fieldOf("a", int64Type))

	checkReads(t, []readCase{
		{stored: int64Type, metadata: says("a", "timedelta64[ms]", ""), want: "a: duration milliseconds"},
		{stored: int64Type, metadata: overruled},
		{stored: textType, metadata: says("a", "timedelta64[ms]", "")}, // metadata that outlived a cast
		{stored: clockType, metadata: says("a", "timedelta64[ns]", ""), want: "a: duration microseconds"},
		{stored: clockType, metadata: says("a", "timedelta64[us]", ""), want: "a: duration microseconds"},
		{
			stored: clockType, metadata: says("a", "timedelta64[s]", ""),
			want: "a: unknowable fastparquet labels a timedelta64[s] as microseconds without converting it; " +
				"write it with engine='pyarrow', or after .dt.as_unit('us')",
		},
		{stored: int64Type, metadata: says("a", "period[M]", ""), want: `a: foreign pandas.period {"freq":"M"}`},
		{stored: wallTimeType, metadata: says("a", "datetime64[us]", "datetimetz"), want: "a is in UTC"},
		{stored: int64Type, metadata: says("gone", "timedelta64[s]", ""), want: "gone has moved"},
		{stored: int64Type, metadata: says("gone", "int64", "")},
		{stored: int64Type, metadata: map[string]string{footer.PandasKey: "{"}, want: "pandas is unread"},
	})
}

func TestWhatSparkSays(t *testing.T) {
	says := func(sparkType string) map[string]string {
		return map[string]string{footer.SparkSchemaKey: `{"type": "struct", "fields": [{"name": "a", "type": ` + sparkType + `}]}`}
	}
	variant := arrow.StructOf(fieldOf("value", arrow.BinaryTypes.Binary))

	checkReads(t, []readCase{
		{stored: int64Type, metadata: says(`"interval day to second"`), want: "a: duration microseconds"},
		{stored: int32Type, metadata: says(`"interval month"`), want: "a: duration months"},
		{stored: int64Type, metadata: says(`"interval month"`)},
		{stored: textType, metadata: says(`"interval day"`)},
		{stored: variant, metadata: says(`"variant"`), want: "a: foreign Spark's variant"},

		{stored: arrow.ListOf(int64Type), metadata: says(`{"type": "array", "elementType": "interval day"}`), want: "a.element: duration microseconds"},
		{stored: int64Type, metadata: says(`{"type": "array", "elementType": "interval day"}`)},
		{
			stored:   arrow.MapOf(textType, int32Type),
			metadata: says(`{"type": "map", "keyType": "string", "valueType": "interval year"}`),
			want:     "a.value: duration months",
		},
		{stored: int64Type, metadata: says(`{"type": "udt", "class": "VectorUDT", "pyClass": "py.V", "sqlType": "long"}`), want: "a: foreign Spark's VectorUDT"},
		{stored: int64Type, metadata: says(`{"type": "udt", "pyClass": "py.V", "sqlType": "long"}`), want: "a: foreign Spark's py.V"},

		{stored: int64Type, metadata: map[string]string{footer.SparkSchemaKey: "StructType(List())"}},
		{stored: int64Type, metadata: map[string]string{footer.SparkSchemaKey: "{"}, want: footer.SparkSchemaKey + " is unread"},
	})
}

func TestWhatGeoParquetSays(t *testing.T) {
	point := arrow.StructOf(fieldOf("x", arrow.PrimitiveTypes.Float64), fieldOf("y", arrow.PrimitiveTypes.Float64))
	checkReads(t, []readCase{
		{stored: point, metadata: map[string]string{"geo": `{"columns": {"a": {"encoding": "point"}}}`}, want: `a: foreign GeoParquet {"encoding":"point"}`},
		{stored: arrow.BinaryTypes.Binary, metadata: map[string]string{"geo": `{"columns": {"a": {"encoding": "WKB"}}}`}},
	})
}
