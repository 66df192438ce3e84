package arrowmeta

import (
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rlfs/rlfs/internal/model/schema"
)

func TestWhatEachTypeIs(t *testing.T) {
	text := arrow.BinaryTypes.String
	span := arrow.FixedWidthTypes.Duration_s
	dictionary := func(values arrow.DataType, isOrdered bool) arrow.DataType {
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: values, Ordered: isOrdered}
	}

	for _, c := range []struct {
		kind    arrow.DataType
		want    Field
		isPlain bool
	}{
		{kind: arrow.FixedWidthTypes.Boolean, isPlain: true},
		{kind: arrow.PrimitiveTypes.Uint64, isPlain: true},
		{kind: arrow.PrimitiveTypes.Float32, isPlain: true},
		{kind: text, isPlain: true},
		{kind: arrow.BinaryTypes.LargeBinary, isPlain: true},
		{kind: arrow.BinaryTypes.StringView},
		{kind: arrow.Null},
		{kind: &arrow.Decimal128Type{Precision: 9, Scale: 2}, isPlain: true},
		{kind: &arrow.Decimal256Type{Precision: 9, Scale: 2}},

		{kind: arrow.FixedWidthTypes.Date32, isPlain: true},
		{kind: arrow.FixedWidthTypes.Date64, want: Field{Type: Date64}},
		{kind: arrow.FixedWidthTypes.Time32s, want: Field{Type: Time, Unit: schema.Seconds}},
		{kind: arrow.FixedWidthTypes.Time32ms, want: Field{Type: Time, Unit: schema.Milliseconds}, isPlain: true},
		{kind: arrow.FixedWidthTypes.Duration_ms, want: Field{Type: Duration, Unit: schema.Milliseconds}},
		{kind: arrow.FixedWidthTypes.Duration_ns, want: Field{Type: Duration, Unit: schema.Nanoseconds}},
		{kind: &arrow.TimestampType{Unit: arrow.Second}, want: Field{Type: Timestamp, Unit: schema.Seconds}},
		{kind: &arrow.TimestampType{Unit: arrow.Nanosecond}, want: Field{Type: Timestamp, Unit: schema.Nanoseconds}, isPlain: true},
		{kind: arrow.FixedWidthTypes.Timestamp_us, want: Field{Type: Timestamp, Unit: schema.Microseconds, Zoned: true}, isPlain: true},
		{
			kind: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "Europe/Berlin"},
			want: Field{Type: Timestamp, Unit: schema.Microseconds, Zoned: true},
		},

		{kind: dictionary(text, true), want: Field{Ordered: true}},
		{kind: dictionary(span, false), want: Field{Type: Duration, Unit: schema.Seconds}},
		{kind: arrow.ListOf(text), want: Field{Children: []Field{{Name: "item"}}}, isPlain: true},
		{kind: arrow.FixedSizeListOf(2, text), want: Field{Children: []Field{{Name: "item"}}}},
		{kind: arrow.StructOf(fieldOf(span)), want: Field{Children: []Field{{Name: "a", Type: Duration, Unit: schema.Seconds}}}},
		{kind: arrow.MapOf(text, text), want: Field{Children: []Field{{Name: "key"}, {Name: "value"}}}, isPlain: true},
	} {
		t.Run(c.kind.String(), func(t *testing.T) {
			message := schemaMessage(t, fieldOf(c.kind))
			c.want.Name = "a"

			checkFields(t, message, c.want)
			if got := IsPlain(message); got != c.isPlain {
				t.Errorf("IsPlain is %v", got)
			}
		})
	}
}

func checkFields(t *testing.T, message []byte, want ...Field) {
	t.Helper()
	got, ok := Fields(message)
	if !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got the fields %+v and %v, want %+v", got, ok, want)
	}
}

func TestAFieldsMetadata(t *testing.T) {
	for _, c := range []struct {
		about    string
		metadata map[string]string
		want     Field
		isPlain  bool
	}{
		{about: "an id", metadata: map[string]string{"PARQUET:field_id": "7"}, want: Field{Name: "a"}, isPlain: true},
		{about: "another key", metadata: map[string]string{"unit": "kg"}, want: Field{Name: "a"}},
		{
			about:    "an extension type",
			metadata: map[string]string{"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": `{"freq":"M"}`},
			want:     Field{Name: "a", Extension: "pandas.period", Parameters: `{"freq":"M"}`},
		},
	} {
		t.Run(c.about, func(t *testing.T) {
			message := schemaMessage(t, arrow.Field{Name: "a", Type: arrow.PrimitiveTypes.Int64, Metadata: arrow.MetadataFrom(c.metadata)})

			checkFields(t, message, c.want)
			if got := IsPlain(message); got != c.isPlain {
				t.Errorf("IsPlain is %v", got)
			}
		})
	}
}

func TestPolarsIntegers(t *testing.T) {
	checkFields(t, wideSchema(true), Field{Name: "a", Children: []Field{{Name: "n", Type: Int128}}})
	checkFields(t, wideSchema(false), Field{Name: "a", Children: []Field{{Name: "n", Type: Uint128}}})
	if IsPlain(wideSchema(true)) {
		t.Error("they passed for plain")
	}
}

func TestAMessageFromBeforeArrow015(t *testing.T) {
	message := schemaMessage(t, fieldOf(arrow.FixedWidthTypes.Date64))
	checkFields(t, message[lengthSize:], Field{Name: "a", Type: Date64})
}

func TestADamagedSchemaHasNoFieldsAndIsNotPlain(t *testing.T) {
	sound := schemaMessage(t, fieldOf(arrow.BinaryTypes.String))
	for about, message := range map[string][]byte{
		"nothing":                          nil,
		"only a length":                    sound[:2*lengthSize],
		"cut in half":                      sound[:len(sound)/2],
		"a trillion fields in a few bytes": nestedSchema(40, 2),
	} {
		if _, ok := Fields(message); ok {
			t.Errorf("%s: it has fields", about)
		}
		if IsPlain(message) {
			t.Errorf("%s: it is plain", about)
		}
	}
}

func TestFieldsAreReadOnlySoDeep(t *testing.T) {
	if _, ok := Fields(nestedSchema(maxDepth, 1)); !ok {
		t.Error("a schema at the limit is refused")
	}
	if _, ok := Fields(nestedSchema(maxDepth+1, 1)); ok {
		t.Error("a schema past the limit is read")
	}
}
