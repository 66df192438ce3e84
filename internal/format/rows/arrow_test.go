package rows

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rlfs/rlfs/internal/model/schema"
)

var arrowMetadata = arrow.MetadataFrom(map[string]string{"key": "value"})

var arrowLayout = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.PrimitiveTypes.Int32, Metadata: arrowMetadata},
	{Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true},
	{Name: "at", Type: arrow.StructOf(arrow.Field{Name: "t", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true}), Nullable: true},
	{Name: "view", Type: arrow.BinaryTypes.StringView, Nullable: true},
	{Name: "kind", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, Nullable: true},
}, &arrowMetadata)

const arrowRow = `{"id":1,"tags":["a"],"at":{"t":"2026-01-01 00:00:00Z"},"view":"longer than twelve bytes","kind":"x"}`

func arrowBatch(t testing.TB, rows ...string) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrowLayout, strings.NewReader("["+strings.Join(rows, ",")+"]"))
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

func arrowStream(t testing.TB, batches []arrow.RecordBatch, options ...ipc.Option) []byte {
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, append(options, ipc.WithSchema(batches[0].Schema()))...)
	for _, batch := range batches {
		if err := writer.Write(batch); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

// readArrow returns up to 1,000 rows.
func readArrow(stream []byte, table ...*schema.Column) (rows []string, err error) {
	err = EachArrowRow(bytes.NewReader(stream), table, func(row []byte) error {
		if rows = append(rows, string(row[:min(len(row), 200)])); len(rows) == 1000 {
			return io.ErrShortBuffer
		}
		return nil
	})
	return rows, err
}

func TestAnArrowStreamEndsOnlyBetweenMessages(t *testing.T) {
	stream := arrowStream(t, []arrow.RecordBatch{arrowBatch(t, arrowRow)})
	var cleanEnds []int
	for end := range len(stream) + 1 {
		if rows, err := readArrow(stream[:end]); err == nil {
			if cleanEnds = append(cleanEnds, len(rows)); len(rows) > 0 && rows[0] != arrowRow {
				t.Errorf("the row is %s", rows[0])
			}
		}
	}
	if want := []int{0, 1, 1}; !slices.Equal(cleanEnds, want) { // after the dictionary, the batch and the end mark
		t.Errorf("it ended without an error after %v rows, not %v", cleanEnds, want)
	}
}

func TestNoCountInAnArrowStreamIsTrusted(t *testing.T) {
	stream := arrowStream(t, []arrow.RecordBatch{arrowBatch(t, arrowRow)})
	var before, after runtime.MemStats
	for at := 0; at < len(stream); at += 4 {
		for _, count := range []uint32{0, 1 << 28, 1<<31 - 1, 1<<32 - 4} {
			damaged := slices.Clone(stream)
			binary.LittleEndian.PutUint32(damaged[at:], count)
			runtime.ReadMemStats(&before)
			_, _ = readArrow(damaged)
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > maxArrowMemory {
				t.Errorf("%#x at byte %d takes %d MiB", count, at, (after.TotalAlloc-before.TotalAlloc)>>20)
			}
		}
	}
}

func TestEachArrowViewNeedsItsCountOfBuffers(t *testing.T) {
	const text = "longer than twelve bytes"
	builder := array.NewStringViewBuilder(memory.DefaultAllocator)
	builder.Append(text)
	view := builder.NewArray()
	indexes := array.NewInt8Builder(memory.DefaultAllocator)
	indexes.Append(0)
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: view.DataType()}
	columns := []arrow.Array{view, array.NewDictionaryArray(kind, indexes.NewArray(), view), view}
	layout := arrow.NewSchema([]arrow.Field{{Name: "a", Type: view.DataType()}, {Name: "b", Type: kind}, {Name: "c", Type: view.DataType()}}, nil)
	stream := arrowStream(t, []arrow.RecordBatch{array.NewRecordBatch(layout, columns, 1)})
	if rows, err := readArrow(stream); err != nil || !slices.Equal(rows, []string{fmt.Sprintf(`{"a":%q,"b":%[1]q,"c":%[1]q}`, text)}) {
		t.Fatalf("the whole stream gives %v and %v", rows, err)
	}
	for part, views := range map[string]int{"dictionary": 1, "batch": 2} {
		counts := binary.LittleEndian.AppendUint32(nil, uint32(views))
		counts = append(counts, bytes.Repeat(binary.LittleEndian.AppendUint64(nil, 1), views)...)
		damaged := slices.Clone(stream)
		damaged[bytes.Index(stream, counts)]--
		if _, err := readArrow(damaged); err == nil || !strings.Contains(err.Error(), "metadata is damaged") {
			t.Errorf("a %s that lacks a count gives %v", part, err)
		}
	}
}

func TestArrowMemoryIsLimitedForEachBatchNotEachStream(t *testing.T) {
	const size = 8 << 20
	blobs := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	blobs.AppendValues([][]byte{make([]byte, size)}, nil)
	unread := array.NewDictionaryArray(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.Binary},
		array.MakeArrayOfNull(memory.DefaultAllocator, arrow.PrimitiveTypes.Int8, 1), blobs.NewArray())
	var fields []arrow.Field
	for i := range maxArrowMemory/size + 1 {
		fields = append(fields, arrow.Field{Name: fmt.Sprint(i), Type: unread.DataType(), Nullable: true})
	}
	wide := array.NewRecordBatch(arrow.NewSchema(fields, nil), slices.Repeat([]arrow.Array{unread}, len(fields)), 1)
	if _, err := readArrow(arrowStream(t, []arrow.RecordBatch{wide}, ipc.WithLZ4())); err == nil || !strings.Contains(err.Error(), "limit of 192 MiB") {
		t.Errorf("a batch that decompresses to too much gives %v", err)
	}

	var long []arrow.RecordBatch
	for i := range len(fields) {
		text := strings.Repeat(fmt.Sprint(i%2), size/2)
		long = append(long, arrowBatch(t, fmt.Sprintf(`{"id": 1, "tags": [%q], "kind": %[1]q}`, text)))
	}
	if rows, err := readArrow(arrowStream(t, slices.Repeat(long, 2), ipc.WithLZ4())); err != nil || len(rows) != 2*len(long) {
		t.Errorf("a long stream gives %d rows and %v", len(rows), err)
	}
}

func TestAListOfArrowNullsIsHeldToTheLimitOfALine(t *testing.T) {
	const count = 1 << 30
	kind := arrow.FixedSizeListOf(count, arrow.Null)
	list := array.MakeFromData(array.NewData(kind, 1, []*memory.Buffer{nil}, []arrow.ArrayData{array.NewNull(count).Data()}, 0, 0))
	batch := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "a", Type: kind}}, nil), []arrow.Array{list}, 1)
	if _, err := readArrow(arrowStream(t, []arrow.RecordBatch{batch})); err == nil || !strings.Contains(err.Error(), ErrLongLine.Error()) {
		t.Errorf("it gives %v", err)
	}
}

func FuzzArrow(f *testing.F) {
	batches := []arrow.RecordBatch{arrowBatch(f, arrowRow), arrowBatch(f, arrowRow, `{"id": 2, "kind": "y"}`)}
	for _, option := range []ipc.Option{ipc.WithDictionaryDeltas(true), ipc.WithLZ4(), ipc.WithZstd()} {
		f.Add(arrowStream(f, batches, option))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		rows, _ := readArrow(stream)
		if at := slices.IndexFunc(rows, func(row string) bool { return !strings.HasPrefix(row, "{") }); at >= 0 {
			t.Errorf("a row is %q", rows[at])
		}
	})
}
