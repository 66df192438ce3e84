package arrowfile

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/rlfs/rlfs/test/assert"
)

var (
	bigint = arrow.PrimitiveTypes.Int64
	text   = arrow.BinaryTypes.String
	word   = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}
)

// batchOf has one column, a, with the values of a JSON array.
func batchOf(t testing.TB, kind arrow.DataType, values string) arrow.RecordBatch {
	t.Helper()
	column, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(values))
	assert.NoError(t, err)
	return batchWith(column)
}

func batchWith(column arrow.Array) arrow.RecordBatch {
	layout := arrow.NewSchema([]arrow.Field{{Name: "a", Type: column.DataType(), Nullable: true}}, nil)
	return array.NewRecordBatch(layout, []arrow.Array{column}, int64(column.Len()))
}

func streamOf(t testing.TB, batches []arrow.RecordBatch, options ...ipc.Option) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := ipc.NewWriter(&out, append(options, ipc.WithSchema(batches[0].Schema()))...)
	for _, batch := range batches {
		assert.NoError(t, writer.Write(batch))
	}
	assert.NoError(t, writer.Close())
	return out.Bytes()
}

func fileOf(t testing.TB, batches []arrow.RecordBatch, options ...ipc.Option) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := assert.Must(ipc.NewFileWriter(&out, append(options, ipc.WithSchema(batches[0].Schema()))...))
	for _, batch := range batches {
		assert.NoError(t, writer.Write(batch))
	}
	assert.NoError(t, writer.Close())
	return out.Bytes()
}

func batches(list ...arrow.RecordBatch) []arrow.RecordBatch { return list }

// converter is ToParquet for bytes.
type converter struct {
	testing.TB
	folder string
}

func newConverter(t testing.TB) converter { return converter{TB: t, folder: t.TempDir()} }

func (c converter) convert(input []byte) (*file.Reader, error) {
	c.Helper()
	path := filepath.Join(c.folder, "input")
	assert.NoError(c, os.WriteFile(path, input, 0o600))

	var out bytes.Buffer
	if err := ToParquet(c.Context(), path, &out, c.folder); err != nil {
		return nil, err
	}
	return assert.Must(file.NewParquetReader(bytes.NewReader(out.Bytes()))), nil
}

// firstColumn reads it back.
func firstColumn(t testing.TB, parquet *file.Reader) arrow.Array {
	t.Helper()
	reader := assert.Must(pqarrow.NewFileReader(parquet, pqarrow.ArrowReadProperties{BatchSize: 1024}, memory.DefaultAllocator))
	table := assert.Must(reader.ReadTable(t.Context()))
	return assert.Must(array.Concatenate(table.Column(0).Data().Chunks(), memory.DefaultAllocator))
}

func jsonOf(values arrow.Array) string {
	return strings.Join(strings.Fields(string(assert.Must(values.MarshalJSON()))), "")
}
