package rows

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	_ "github.com/apache/arrow-go/v18/arrow/extensions" // registers its types, as in the real program
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rlfs/rlfs/test/assert"
)

// arrayOf takes values as arrow-go's JSON has them, with commas between.
func arrayOf(t testing.TB, kind arrow.DataType, values string) arrow.Array {
	t.Helper()
	built, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader("["+values+"]"))
	assert.NoError(t, err)
	return built
}

// arrowCase is a stream with one field, and what it gives for a table with one column.
type arrowCase struct {
	kind              arrow.DataType
	extension, values string
	column, comment   string
	// want has each row's value or error, with "; " between them. An error that ends the stream comes last, after "end: ".
	want string
}

func (c arrowCase) stream(t *testing.T) []byte {
	field := arrow.Field{Name: "a", Type: c.kind, Nullable: true}
	if c.extension != "" {
		field.Metadata = arrow.MetadataFrom(map[string]string{ipc.ExtensionTypeKeyName: c.extension})
	}

	values := arrayOf(t, c.kind, c.values)
	batch := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{field}, nil), []arrow.Array{values}, int64(values.Len()))
	return arrowStream(t, []arrow.RecordBatch{batch})
}

func (c arrowCase) check(t *testing.T) {
	table := tableOf(t, "a "+c.column)
	table.Columns[0].Comment = c.comment
	encoder := NewEncoder(table, Options{})

	var results []string
	err := ReadArrow(bytes.NewReader(c.stream(t)), table.Columns, func(row Row) error {
		line, problem := encoder.EncodeRow(row)
		text, err := row.Text()
		if err != nil {
			return err
		}
		checkSameAsText(t, encoder, text, result(line, problem))

		if problem != nil {
			results = append(results, problem.Error())
			return nil
		}
		results = append(results, rowText(t, line, 1))
		return nil
	})
	if err != nil {
		results = append(results, "end: "+err.Error())
	}

	if got := strings.Join(results, "; "); got != c.want {
		t.Errorf("\n got %s\nwant %s", got, c.want)
	}
}

// checkSameAsText holds an Arrow row's result to that of its text, which is what a user gets to mend and send again.
func checkSameAsText(t *testing.T, encoder *Encoder, text []byte, direct string) {
	t.Helper()
	if viaText := result(encoder.Encode(text)); viaText != direct {
		t.Errorf("the row gives %s, but its text %s gives %s", direct, text, viaText)
	}
}

func checkArrow(t *testing.T, cases []arrowCase) {
	for _, c := range cases {
		t.Run(c.kind.String()+" "+c.extension+" as "+c.column, c.check)
	}
}

var (
	arrowText = arrow.BinaryTypes.String
	arrowInt  = arrow.PrimitiveTypes.Int8
)

func TestArrowScalars(t *testing.T) {
	const wide = "1234567890123456789012345678.0123456789"
	checkArrow(t, []arrowCase{
		{kind: arrow.Null, values: "null", column: "INT", want: "∅"},
		{kind: arrow.FixedWidthTypes.Boolean, values: "true, false, null", column: "BOOLEAN", want: "true; false; ∅"},
		{kind: arrow.PrimitiveTypes.Uint64, values: "18446744073709551615", column: "UBIGINT", want: "18446744073709551615"},
		{kind: arrow.PrimitiveTypes.Int32, values: "128, 127", column: "TINYINT", want: `column a: "128" does not fit TINYINT: it is out of range; 127`},
		{kind: arrow.PrimitiveTypes.Float32, values: "0.1", column: "FLOAT", want: "0.1"},
		{kind: arrow.PrimitiveTypes.Float32, values: "0.1", column: "DOUBLE", want: "0.10000000149011612"},
		{kind: arrow.PrimitiveTypes.Float64, values: `"NaN", "-Inf"`, column: "DOUBLE", want: "nan; -inf"},
		{kind: arrow.PrimitiveTypes.Float64, values: "2, 2.5", column: "INT", want: `2; column a: "2.5e+00" does not fit INTEGER: it would be rounded`},
		{kind: &arrow.Decimal128Type{Precision: 38, Scale: 10}, values: `"` + wide + `"`, column: "DECIMAL(38,10)", want: wide},
		{kind: &arrow.Decimal32Type{Precision: 4, Scale: 1}, values: `"-1.5"`, column: "DECIMAL(4,2)", want: "-1.50"},
		{kind: arrowText, values: `"a \"b\"", ""`, column: "TEXT", want: `a "b"; `},
		{kind: arrowText, values: `"7", ""`, column: "INT", want: "7; ∅"},
		{kind: arrow.BinaryTypes.Binary, values: `"YVz/"`, column: "BLOB", want: `a\x5C\xFF`},
	})
}

func TestArrowTimes(t *testing.T) {
	const inMillis = "duration in milliseconds"
	types := arrow.FixedWidthTypes
	checkArrow(t, []arrowCase{
		{kind: types.Date32, values: "1", column: "DATE", want: "1970-01-02"},
		{kind: types.Date64, values: "86400000", column: "DATE", want: "1970-01-02"},
		{kind: types.Date64, values: "86400001", column: "TIMESTAMP", want: "1970-01-02 00:00:00.001"},
		{kind: types.Time32s, values: "61, 86400", column: "TIME", want: "00:01:01; 24:00:00"},
		{kind: types.Timestamp_ms, values: "1500", column: "TIMESTAMPTZ", want: "1970-01-01 00:00:01.5+00"},
		{kind: &arrow.TimestampType{Unit: arrow.Nanosecond}, values: "1", column: "TIMESTAMP_NS", want: "1970-01-01 00:00:00.000000001"},

		{kind: types.Duration_s, values: "2", column: "BIGINT", comment: inMillis, want: "2000"},
		{kind: types.Duration_us, values: "1000, 1", column: "BIGINT", comment: inMillis, want: `1; column a: "1e-3" does not fit BIGINT: it would be rounded`},
		{
			kind: types.Duration_ms, values: "null, 1", column: "BIGINT",
			want: "∅; end: column a is a duration in milliseconds, and the table's does not say what it counts; if its other rows are the same, " +
				"record that with rlfs comment ROOT TABLE ‹column› a 'duration in milliseconds'",
		},
	})
}

func TestNestedArrow(t *testing.T) {
	point := arrow.StructOf(arrow.Field{Name: "X", Type: arrowInt, Nullable: true}, arrow.Field{Name: "y", Type: arrow.ListOf(arrowText), Nullable: true})
	const entries = `[{"key": 1, "value": "x"}, {"key": 2, "value": null}]`
	checkArrow(t, []arrowCase{
		{kind: arrow.ListOf(arrowInt), values: "[1, null], [], null, [2]", column: "INT[]", want: "[1,null]; []; ∅; [2]"},
		{kind: arrow.FixedSizeListOf(2, arrowInt), values: "[1, 2], [3, 4]", column: "INT[]", want: "[1,2]; [3,4]"},
		{kind: arrow.ListOf(arrowInt), values: "[1]", column: "INT", want: "column a: an array does not fit INTEGER"},
		{kind: point, values: `{"X": 1, "y": ["z"]}, {"X": 2}`, column: "STRUCT(y TEXT[], x INT)", want: `{"x":1,"y":["z"]}; {"x":2,"y":null}`},
		{kind: point, values: `{"X": 1, "y": ["z"]}`, column: "JSON", want: `{"X":1,"y":["z"]}`},
		{kind: arrow.MapOf(arrowInt, arrowText), values: entries + ", []", column: "MAP(INT, TEXT)", want: `{"1":"x","2":null}; {}`},
		{kind: &arrow.DictionaryType{IndexType: arrowInt, ValueType: arrowText}, values: `"x", "y", "x", null`, column: "TEXT", want: "x; y; x; ∅"},
		{kind: arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, arrowText), values: `"x", "x", null`, column: "TEXT", want: "x; x; ∅"},
	})
}

func TestArrowExtensionTypes(t *testing.T) {
	const id = `"AAECAwQFBgcICQoLDA0ODw=="`
	sixteenBytes := &arrow.FixedSizeBinaryType{ByteWidth: 16}
	checkArrow(t, []arrowCase{
		{kind: sixteenBytes, extension: "arrow.uuid", values: id, column: "UUID", want: "00010203-0405-0607-0809-0a0b0c0d0e0f"},
		{kind: arrowInt, extension: "arrow.bool8", values: "2, 0", column: "BOOLEAN", want: "true; false"},
		{kind: arrowInt, extension: "arrow.bool8", values: "2", column: "INT", want: "2"},
		{kind: arrowText, extension: "arrow.json", values: `"[1, 2]"`, column: "INT[]", want: "[1,2]"},
		{kind: arrowText, extension: "arrow.json", values: `"[1, 2]", "["`, column: "JSON", want: "[1, 2]; end: column a: it is an arrow.json, but not valid JSON"},
		{kind: arrowText, extension: "arrow.json", values: `"["`, column: "TEXT", want: "["},
		{kind: arrowText, values: `"[1, 2]"`, column: "JSON", want: `"[1, 2]"`},

		{kind: arrowInt, extension: "my.money", values: "1", column: "INT", want: "1"},
		{kind: arrowInt, extension: "my.money", values: "1", column: "INT", comment: "stored form of my.money", want: "1"},
		{
			kind: arrowInt, extension: "my.money", values: "1", column: "INT", comment: "stored form of other",
			want: "end: column a is a stored form of my.money, but the table's has the comment 'stored form of other'; convert it, or use another table",
		},
	})
}
