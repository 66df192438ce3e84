package arrowfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

// The tests of the whole program compare every type that Polars, pandas and pyarrow write with their Parquet.
func TestValuesAreKept(t *testing.T) {
	c := newConverter(t)
	point := arrow.StructOf(arrow.Field{Name: "x", Type: arrow.ListOf(bigint), Nullable: true})
	for _, example := range []struct {
		kind   arrow.DataType
		values string
	}{
		{kind: arrow.PrimitiveTypes.Uint32, values: `[4294967295,null,0]`},
		{kind: arrow.Null, values: `[null,null]`},
		{kind: word, values: `["b",null,"","b"]`},
		{kind: arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, text), values: `["a","a",null,"b"]`},
		{kind: arrow.ListOf(arrow.ListOf(bigint)), values: `[[[1,null],[],null],null,[],[[2]]]`},
		{kind: arrow.ListOf(point), values: `[[{"x":[1,2]},null,{"x":null}],[{"x":[]}]]`},
		{kind: arrow.MapOf(text, bigint), values: `[[{"key":"a","value":1},{"key":"b","value":null}],null,[]]`},
	} {
		for _, input := range [][]byte{
			streamOf(t, batches(batchOf(t, example.kind, example.values))),
			fileOf(t, batches(batchOf(t, example.kind, example.values)), ipc.WithZstd()),
		} {
			parquet, err := c.convert(input)
			assert.NoError(t, err)
			assert.Equal(t, example.kind.String(), jsonOf(firstColumn(t, parquet)), example.values)
		}
	}
}

func TestAStreamMayChangeItsDictionary(t *testing.T) {
	for _, deltas := range []bool{false, true} {
		parts := batches(batchOf(t, word, `["a"]`), batchOf(t, word, `["a","b"]`), batchOf(t, word, `["c"]`))
		parquet, err := newConverter(t).convert(streamOf(t, parts, ipc.WithDictionaryDeltas(deltas)))
		assert.NoError(t, err)
		assert.Equal(t, "the values", jsonOf(firstColumn(t, parquet)), `["a","a","b","c"]`)
		assert.Equal(t, "the row groups", parquet.NumRowGroups(), 1)
	}
}

// retyped is a batch of integers that claim another type, which need not be able to hold them.
func retyped(t *testing.T, kind arrow.DataType, values string) arrow.RecordBatch {
	data := batchOf(t, bigint, values).Column(0).Data()
	return batchWith(array.MakeFromData(array.NewData(kind, data.Len(), data.Buffers(), nil, 0, 0)))
}

func TestWhatParquetCannotHoldIsRefusedByName(t *testing.T) {
	interval := arrow.FixedWidthTypes.MonthDayNanoInterval
	union := arrow.SparseUnionOf([]arrow.Field{{Name: "n", Type: bigint}}, []arrow.UnionTypeCode{0})
	decimals := array.NewDecimal128Builder(memory.DefaultAllocator, &arrow.Decimal128Type{Precision: 2})
	decimals.AppendValues([]decimal128.Num{decimal128.FromI64(-99), decimal128.New(1, 0)}, nil)

	c := newConverter(t)
	for want, batch := range map[string]arrow.RecordBatch{
		"row 2, column a: the date64 1970-01-01T00:00:00.001Z": retyped(t, arrow.FixedWidthTypes.Date64, `[-86400000,1]`),
		"row 1, column a: -1 us is no time of day":             retyped(t, arrow.FixedWidthTypes.Time64us, `[-1]`),
		"row 1, column a: 9223372036854776 seconds":            retyped(t, arrow.FixedWidthTypes.Timestamp_s, `[9223372036854776]`),
		"row 2, column a: a value has more digits":             batchWith(decimals.NewArray()),
		"row 1, column a: an interval is negative":             batchOf(t, interval, `[{"months":0,"days":-1,"nanoseconds":0}]`),
		"row 1, column a: an interval is finer":                batchOf(t, interval, `[{"months":0,"days":0,"nanoseconds":1000}]`),
		"column a: it is DECIMAL(39,0)":                        batchOf(t, &arrow.Decimal256Type{Precision: 39}, `[]`),
		"column a.element: it has Arrow's type sparse_union":   batchOf(t, arrow.ListOf(union), `[]`),
		"column a: it is a struct without fields":              batchOf(t, arrow.StructOf(), `[]`),
		"it has no columns":                                    array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, 0),
	} {
		assert.FailsAs(t, assert.ErrOf(c.convert(streamOf(t, batches(batch)))), fault.ErrInvalid, want)
	}
}

func TestWhatIsOnlyNamedArrowIsRefused(t *testing.T) {
	c := newConverter(t)
	for input, want := range map[string]string{"": "it is empty", "FEA1": "Feather of version 1", "id\n1\n": "neither an Arrow stream nor"} {
		assert.FailsAs(t, assert.ErrOf(c.convert([]byte(input))), fault.ErrInvalid, want)
	}
}

// samples have four rows in two batches.
func samples(t testing.TB) [][]byte {
	batch := batchOf(t, arrow.ListOf(word), `[["a",null],[]]`)
	return [][]byte{streamOf(t, batches(batch, batch)), fileOf(t, batches(batch, batch), ipc.WithLZ4())}
}

func TestAnInputThatIsCutAnywhereOrJoinedToAnotherIsRefused(t *testing.T) {
	c := newConverter(t)
	for _, whole := range samples(t) {
		for size := range len(whole) {
			assert.FailsAs(t, assert.ErrOf(c.convert(whole[:size])), fault.ErrInvalid, "")
		}
		assert.FailsAs(t, assert.ErrOf(c.convert(slices.Concat(whole, whole))), fault.ErrInvalid, "truncated or damaged")
	}
}

func TestNoDamagedByteChangesTheNumberOfRows(t *testing.T) {
	c := newConverter(t)
	for _, whole := range samples(t) {
		for at := range whole {
			for _, value := range []byte{0, whole[at] - 1, 0xff} {
				input := slices.Clone(whole)
				input[at] = value

				parquet, err := c.convert(input)
				if err != nil {
					assert.FailsAs(t, err, fault.ErrInvalid, "")
				} else if parquet.NumRows() != 4 {
					t.Errorf("with %#x at byte %d, there are %d rows", value, at, parquet.NumRows())
				}
			}
		}
	}
}

func TestTextThatIsNotUTF8IsRefused(t *testing.T) {
	input := bytes.Replace(streamOf(t, batches(batchOf(t, text, `["sound"]`))), []byte("sound"), []byte("s\xffund"), 1)
	assert.FailsAs(t, assert.ErrOf(newConverter(t).convert(input)), fault.ErrInvalid, "damaged: column a")
}

func textsOf(count, length int) arrow.RecordBatch {
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	for i := range count {
		texts.Append(strings.Repeat(string(rune('a'+i%26)), length))
	}
	return batchWith(texts.NewArray())
}

func TestALargeBatchIsUnpackedOnDiskAndCutIntoRowGroups(t *testing.T) {
	const length = 1 << 16
	batch := textsOf(groupBytes/length+10, length)
	for _, codec := range []ipc.Option{ipc.WithLZ4(), ipc.WithZstd()} {
		c := newConverter(t)
		parquet, err := c.convert(fileOf(t, batches(batch), codec))
		assert.NoError(t, err)

		assert.Equal(t, "the row groups", parquet.NumRowGroups(), 2)
		assert.Equal(t, "the values are the same", array.Equal(firstColumn(t, parquet), batch.Column(0)), true)
		assert.Equal(t, "the files in the folder", len(assert.Must(os.ReadDir(c.folder))), 1)
	}
}

func TestWhatABufferClaimsToUnpackToIsNotTrusted(t *testing.T) {
	const size = 12345
	prefix := func(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }
	dictionary := array.NewDictionaryArray(word, batchOf(t, word.IndexType, `[0]`).Column(0), textsOf(1, size).Column(0))

	for _, example := range []struct {
		batch arrow.RecordBatch
		claim uint64
		want  string
	}{
		{batch: textsOf(1, size), claim: maxUnpacked + 1, want: "over the limit of 8 GiB"},
		{batch: textsOf(1, size), claim: maxUnpacked / 2, want: "does not unpack to the 4294967296 bytes"},
		{batch: textsOf(1, size), claim: size - 1, want: "truncated or damaged"},
		{batch: batchWith(dictionary), claim: maxMemory + 1, want: "over the limit of 128 MiB"},
	} {
		input := bytes.Replace(streamOf(t, batches(example.batch), ipc.WithZstd()), prefix(size), prefix(example.claim), 1)
		assert.FailsAs(t, assert.ErrOf(newConverter(t).convert(input)), fault.ErrInvalid, example.want)
	}
}

func TestARowHasALimit(t *testing.T) {
	input := streamOf(t, batches(textsOf(1, maxRow+1)))
	assert.FailsAs(t, assert.ErrOf(newConverter(t).convert(input)), fault.ErrInvalid, "row 1, column a: the row is over the limit of 64 MiB")
}

func TestAConversionEndsWithItsRequest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "input")
	assert.NoError(t, os.WriteFile(path, streamOf(t, batches(batchWith(array.NewNull(1<<40)))), 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	assert.FailsAs(t, ToParquet(ctx, path, io.Discard, t.TempDir()), context.Canceled, "")
}
