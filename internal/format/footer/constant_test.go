package footer

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// constants has a value of each type, with the type and the value that arrow-go reads.
var constants = []struct{ kind, value, arrowType, arrowValue string }{
	{"BOOLEAN", "true", "bool", "true"},
	{"BOOLEAN", "false", "bool", "false"},
	{"TINYINT", "-128", "int8", "-128"},
	{"SMALLINT", "-2", "int16", "-2"},
	{"INT", "-3", "int32", "-3"},
	{"BIGINT", "-9223372036854775808", "int64", "-9223372036854775808"},
	{"UTINYINT", "255", "uint8", "255"},
	{"USMALLINT", "65535", "uint16", "65535"},
	{"UINTEGER", "4294967295", "uint32", "4294967295"},
	{"UBIGINT", "18446744073709551615", "uint64", "18446744073709551615"},
	{"FLOAT", "0.1", "float32", "0.1"},
	{"DOUBLE", "-2.5", "float64", "-2.5"},
	{"DECIMAL(9,2)", "-1.25", "decimal(9, 2)", "-1.25"},
	{"DECIMAL(18,2)", "-1.25", "decimal(18, 2)", "-1.25"},
	{"DECIMAL(38,2)", "-1.25", "decimal(38, 2)", "-1.25"},
	{"DATE", "1969-12-31", "date32", "1969-12-31"},
	{"TIME", "01:02:03.000004", "time64[us]", "01:02:03.000004"},
	{"TIME_NS", "01:02:03.000000004", "time64[ns]", "01:02:03.000000004"},
	{"TIMETZ", "01:02:03.000004+00", "time64[us]", "01:02:03.000004"},
	{"TIMESTAMP_MS", "2026-01-02 03:04:05.006", "timestamp[ms]", "2026-01-02T03:04:05.006"},
	{"TIMESTAMP", "2026-01-02 03:04:05", "timestamp[us]", "2026-01-02T03:04:05"},
	{"TIMESTAMP_NS", "2026-01-02 03:04:05", "timestamp[ns]", "2026-01-02T03:04:05"},
	{"TIMESTAMPTZ", "2026-01-02 03:04:05+00", "timestamp[us, tz=UTC]", "2026-01-02T03:04:05Z"},
	{"VARCHAR", "é", "utf8", "é"},
	{"BLOB", `\x00\xFF`, "binary", "AP8="},
	{"UUID", "f79c3e09-677c-4bbd-a479-3f349cb785e7", "extension<arrow.uuid>", "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
}

func TestConstants(t *testing.T) {
	for _, test := range constants {
		t.Run(test.kind, func(t *testing.T) {
			f := constant(t, test.kind, test.value)
			assert.Equal(t, "type", fmt.Sprint(tableOf(t, f.data).Column(0).DataType()), test.arrowType)
			assert.Equal(t, "contents", contents(t, f.data), fmt.Sprintf("c: %s %[1]s %[1]s", test.arrowValue))
			assert.Equal(t, "it can be served as it is", f.Fits(columnsOf(t, "c "+test.kind)), true)

			stats := f.Stats(f.Groups...).Columns[0]
			assert.Equal(t, "least", scalar.Format(f.Columns[0], stats.Min), test.value)
			assert.Equal(t, "greatest", scalar.Format(f.Columns[0], stats.Max), test.value)

			assert.Equal(t, "without a value", contents(t, constant(t, test.kind, "").data), "c: null null null")
		})
	}
}

func TestANestedConstantIsNull(t *testing.T) {
	for _, kind := range []string{"INT[][]", "MAP(VARCHAR, INT[])", "STRUCT(a INT, b STRUCT(c DATE[]))"} {
		assert.Equal(t, kind, contents(t, constant(t, kind, "").data), "c: null null null")
	}
}

func TestALongConstantTakesFewBytes(t *testing.T) {
	const rows = constantPageRows + 3
	data, err := Constant(columnsOf(t, "n INT, b BOOLEAN"), map[int64]scalar.Key{1: scalar.IntKey(7), 2: scalar.IntKey(1)}, rows)
	assert.NoError(t, err)
	if len(data) > 1000 {
		t.Errorf("it has %d bytes", len(data))
	}

	table := tableOf(t, data)
	assert.Equal(t, "the last number", table.Column(0).Data().Chunk(0).(*array.Int32).Value(rows-1), 7)
	assert.Equal(t, "the last boolean", table.Column(1).Data().Chunk(0).(*array.Boolean).Value(rows-1), true)
}

// Constant promises the same bytes in every release, so this sum must never change.
func TestTheBytesOfConstants(t *testing.T) {
	sum := sha256.New()
	for _, test := range constants {
		sum.Write(constant(t, test.kind, test.value).data)
	}
	others := columnsOf(t, "s STRUCT(l INT[], m MAP(DATE, JSON)), i INTERVAL, g GEOMETRY, t TIMESTAMP_S")
	for _, rows := range []int64{0, 1, constantPageRows + 1} {
		data, err := Constant(others, nil, rows)
		assert.NoError(t, err)
		sum.Write(data)
	}
	assert.Equal(t, "SHA-256", fmt.Sprintf("%x", sum.Sum(nil)), "94d91e0945351d79debde9ba8a8aeddbf4bc764e9880d00124fcee8f34da6ad0")
}

func TestATypeThatParquetLacksComesFromTheLabel(t *testing.T) {
	f := constant(t, "TIMESTAMP_S", "")
	assert.Equal(t, "as read", f.Columns[0].Kind, schema.Timestamp)
	assert.NoError(t, f.Label(columnsOf(t, "c TIMESTAMP_S")))
	assert.Equal(t, "as labelled", f.Columns[0].Kind, schema.TimestampS)

	assert.Fails(t, f.Label(columnsOf(t, "c INT, d INT")), "not those on record")
}
