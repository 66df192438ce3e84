//go:build cgo

package engine

/*
#include <stdint.h>
#include <stdlib.h>

// The driver binds these two only under a build tag, which go install would lack.
void *duckdb_to_arrow_schema(void *options, void **types, char **names, uint64_t count, void *schema);
void *duckdb_data_chunk_to_arrow(void *options, void *chunk, void *array);
*/
import "C"

import (
	"errors"
	"io"
	"regexp"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	bindings "github.com/duckdb/duckdb-go-bindings"
)

var lossyInArrow = regexp.MustCompile(`\bTIME WITH TIME ZONE\b`)

// batchWriter writes either of Arrow's two forms.
type batchWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

// WriteArrow writes the result of a query that has passed Parse as an Arrow IPC stream, or as an IPC file.
func (s *Session) WriteArrow(query string, out io.Writer, asFile bool) error {
	exact, err := s.exactSQL(query, lossyInArrow)
	if err != nil {
		return err
	}

	return s.withCursor(exact, func(c *cursor) error {
		options := bindings.ResultGetArrowOptions(&c.result)
		defer bindings.DestroyArrowOptions(&options)
		fields, err := c.arrowSchema(options)
		if err != nil {
			return err
		}
		writer, err := newBatchWriter(out, fields, asFile)
		if err != nil {
			return err
		}

		if err := s.eachChunk(c, func(int) error { return c.writeBatch(writer, options, fields) }); err != nil {
			return err
		}
		return writer.Close()
	})
}

func newBatchWriter(out io.Writer, fields *arrow.Schema, asFile bool) (batchWriter, error) {
	if asFile {
		return ipc.NewFileWriter(out, ipc.WithSchema(fields))
	}
	return ipc.NewWriter(out, ipc.WithSchema(fields)), nil
}

func (c *cursor) arrowSchema(options bindings.ArrowOptions) (*arrow.Schema, error) {
	count := bindings.ColumnCount(&c.result)
	types := make([]unsafe.Pointer, count)
	columnNames := make([]*C.char, count)
	for i := range count {
		columnType := bindings.ColumnLogicalType(&c.result, i)
		defer bindings.DestroyLogicalType(&columnType)
		types[i] = columnType.Ptr
		columnNames[i] = C.CString(bindings.ColumnName(&c.result, i))
		defer C.free(unsafe.Pointer(columnNames[i]))
	}

	var exported cdata.CArrowSchema
	failure := C.duckdb_to_arrow_schema(options.Ptr, &types[0], &columnNames[0], C.uint64_t(count), unsafe.Pointer(&exported))
	if err := errorOf(failure); err != nil {
		return nil, err
	}
	return cdata.ImportCArrowSchema(&exported)
}

func (c *cursor) writeBatch(writer batchWriter, options bindings.ArrowOptions, fields *arrow.Schema) error {
	var exported cdata.CArrowArray
	if err := errorOf(C.duckdb_data_chunk_to_arrow(options.Ptr, c.chunk.Ptr, unsafe.Pointer(&exported))); err != nil {
		return err
	}
	batch, err := cdata.ImportCRecordBatchWithSchema(&exported, fields)
	if err != nil {
		return err
	}
	defer batch.Release()
	return writer.Write(batch)
}

// errorOf takes over a duckdb_error_data, which is nil after a success.
func errorOf(failure unsafe.Pointer) error {
	data := bindings.ErrorData{Ptr: failure}
	defer bindings.DestroyErrorData(&data)
	if !bindings.ErrorDataHasError(data) {
		return nil
	}
	return errors.New(bindings.ErrorDataMessage(data))
}
