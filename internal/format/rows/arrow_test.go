package rows

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rlfs/rlfs/test/assert"
)

var arrowMetadata = arrow.MetadataFrom(map[string]string{"key": "value"})

var arrowLayout = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.PrimitiveTypes.Int32, Metadata: arrowMetadata},
	{Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true},
	{Name: "at", Type: arrow.StructOf(arrow.Field{Name: "t", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true}), Nullable: true},
	{Name: "view", Type: arrow.BinaryTypes.StringView, Nullable: true},
	{Name: "kind", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, Nullable: true},
}, &arrowMetadata)

const sampleRow = `{"id":1,"tags":["a"],"at":{"t":"2026-01-01 00:00:00Z"},"view":"longer than twelve bytes","kind":"x"}`

func arrowBatch(t testing.TB, rows ...string) arrow.RecordBatch {
	t.Helper()
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrowLayout, strings.NewReader("["+strings.Join(rows, ",")+"]"))
	assert.NoError(t, err)
	return batch
}

func arrowStream(t testing.TB, batches []arrow.RecordBatch, options ...ipc.Option) []byte {
	t.Helper()
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, append(options, ipc.WithSchema(batches[0].Schema()))...)
	for _, batch := range batches {
		assert.NoError(t, writer.Write(batch))
	}
	assert.NoError(t, writer.Close())
	return stream.Bytes()
}

// streamOf has one batch, with these columns under the names a, b and so on.
func streamOf(t testing.TB, columns ...arrow.Array) []byte {
	t.Helper()
	var fields []arrow.Field
	for i, column := range columns {
		fields = append(fields, arrow.Field{Name: string(rune('a' + i)), Type: column.DataType(), Nullable: true})
	}
	batch := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
	return arrowStream(t, []arrow.RecordBatch{batch})
}

var errManyRows = errors.New("the test has seen enough rows")

// readArrow returns the start of each row's text.
func readArrow(stream []byte) ([]string, error) {
	var rows []string
	err := ReadArrow(bytes.NewReader(stream), nil, func(row Row) error {
		text, err := row.Text()
		if err != nil {
			return err
		}

		rows = append(rows, string(text[:min(len(text), 200)]))
		if len(rows) == 1000 {
			return errManyRows
		}
		return nil
	})
	return rows, err
}

func TestAnArrowStreamEndsOnlyBetweenMessages(t *testing.T) {
	stream := arrowStream(t, []arrow.RecordBatch{arrowBatch(t, sampleRow)})
	var cleanEnds []string
	for end := range len(stream) + 1 {
		rows, err := readArrow(stream[:end])
		if err == nil {
			cleanEnds = append(cleanEnds, strings.Join(rows, "\n"))
		}
	}

	want := []string{"", sampleRow, sampleRow} // after the dictionary, the batch and the end mark
	if !slices.Equal(cleanEnds, want) {
		t.Errorf("it ended without an error after the rows %q, want %q", cleanEnds, want)
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestNoCountInAnArrowStreamIsTrusted(t *testing.T) {
	stream := arrowStream(t, []arrow.RecordBatch{arrowBatch(t, sampleRow)})
	for at := 0; at < len(stream); at += 4 {
		for _, count := range []uint32{0, 1 << 28, 1<<31 - 1, 1<<32 - 4} {
			damaged := slices.Clone(stream)
			binary.LittleEndian.PutUint32(damaged[at:], count)

			used := allocatedBy(func() { _, _ = readArrow(damaged) })
			if used > maxArrowMemory {
				t.Errorf("%#x at byte %d takes %d MiB", count, at, used>>20)
			}
		}
	}
}

func TestEachArrowViewNeedsItsCountOfBuffers(t *testing.T) {
	const text = `"longer than twelve bytes"`
	view := arrayOf(t, arrow.BinaryTypes.StringView, text)
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: view.DataType()}
	stream := streamOf(t, view, array.NewDictionaryArray(kind, arrayOf(t, kind.IndexType, "0"), view), view)

	rows, err := readArrow(stream)
	assert.NoError(t, err)
	if want := fmt.Sprintf(`{"a":%s,"b":%[1]s,"c":%[1]s}`, text); !slices.Equal(rows, []string{want}) {
		t.Fatalf("the whole stream gives %v", rows)
	}

	for part, views := range map[string]int{"dictionary": 1, "batch": 2} {
		// The list of counts is its length, and then a 1 for each view.
		counts := binary.LittleEndian.AppendUint32(nil, uint32(views))
		counts = append(counts, bytes.Repeat(binary.LittleEndian.AppendUint64(nil, 1), views)...)
		damaged := slices.Clone(stream)
		damaged[bytes.Index(stream, counts)]--

		t.Run(part, func(t *testing.T) {
			_, err := readArrow(damaged)
			checkRefusal(t, err, "metadata is damaged")
		})
	}
}

const (
	largeValue = 8 << 20
	// tooManyValues are more of those than may be in memory at once.
	tooManyValues = maxArrowMemory/largeValue + 1
)

func TestAnArrowBatchMayNotDecompressToTooMuch(t *testing.T) {
	blobs := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	blobs.Append(make([]byte, largeValue))
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.Binary}
	column := array.NewDictionaryArray(kind, arrayOf(t, kind.IndexType, "null"), blobs.NewArray())

	var fields []arrow.Field
	for i := range tooManyValues {
		fields = append(fields, arrow.Field{Name: fmt.Sprint(i), Type: kind, Nullable: true})
	}
	wide := array.NewRecordBatch(arrow.NewSchema(fields, nil), slices.Repeat([]arrow.Array{column}, len(fields)), 1)

	_, err := readArrow(arrowStream(t, []arrow.RecordBatch{wide}, ipc.WithLZ4()))
	checkRefusal(t, err, "limit of 192 MiB")
}

func TestAnArrowStreamMayBeLongerThanTheLimitOfABatch(t *testing.T) {
	var pair []arrow.RecordBatch // they differ, so that each brings a new dictionary
	for _, letter := range []string{"x", "y"} {
		text := strings.Repeat(letter, largeValue/2)
		pair = append(pair, arrowBatch(t, fmt.Sprintf(`{"id": 1, "tags": [%q], "kind": %[1]q}`, text)))
	}
	batches := slices.Repeat(pair, tooManyValues)

	rows, err := readArrow(arrowStream(t, batches, ipc.WithLZ4()))
	if err != nil || len(rows) != len(batches) {
		t.Errorf("got %d rows of %d, and %v", len(rows), len(batches), err)
	}
}

func TestAListOfArrowNullsIsHeldToTheLimitOfALine(t *testing.T) {
	const count = 1 << 30
	kind := arrow.FixedSizeListOf(count, arrow.Null)
	list := array.MakeFromData(array.NewData(kind, 1, []*memory.Buffer{nil}, []arrow.ArrayData{array.NewNull(count).Data()}, 0, 0))

	table := tableOf(t, "a INT[]")
	err := ReadArrow(bytes.NewReader(streamOf(t, list)), table.Columns, func(row Row) error {
		_, err := NewEncoder(table, Options{}).EncodeRow(row)
		checkRefusal(t, err, ErrLongLine.Error())

		_, err = row.Text()
		return err
	})
	checkRefusal(t, err, ErrLongLine.Error())
}

func TestAPandasIndexInAnArrowStream(t *testing.T) {
	for index, refusal := range map[string]string{
		`"a"`:                            "^column a is a pandas index, and the table has no such column",
		`{"kind": "range", "name": "n"}`: "^the pandas index n is only in the stream's metadata",
	} {
		metadata := arrow.MetadataFrom(map[string]string{"pandas": `{"index_columns": [` + index + `]}`})
		column := arrayOf(t, arrow.PrimitiveTypes.Int8, "1")
		layout := arrow.NewSchema([]arrow.Field{{Name: "a", Type: column.DataType()}}, &metadata)

		_, err := readArrow(arrowStream(t, []arrow.RecordBatch{array.NewRecordBatch(layout, []arrow.Array{column}, 1)}))
		checkRefusal(t, err, refusal)
	}
}
