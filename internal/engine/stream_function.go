//go:build cgo

package engine

/*
#include <stdint.h>
#include <stdlib.h>

void rlfsBindStream(void *info);
void rlfsStartScan(void *info);
void rlfsStartReader(void *info);
void rlfsReadChunk(void *info, void *chunk);
void rlfsUnbindStream(void *cell);
void rlfsEndScan(void *cell);
void rlfsEndReader(void *cell);
*/
import "C"

import (
	"database/sql"
	"errors"
	"runtime/cgo"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// registerStreamFunction gives an instance streamFunction. The driver's own table functions take one Go value at
// a time, which is slow and loses some types, so this one speaks to the C library.
func registerStreamFunction(conn *sql.Conn) error {
	handle, err := handleOf(conn)
	if err != nil {
		return err
	}
	key := mapping.CreateLogicalType(mapping.TypeVarchar)
	defer mapping.DestroyLogicalType(&key)
	function := mapping.CreateTableFunction()
	defer mapping.DestroyTableFunction(&function)

	mapping.TableFunctionSetName(function, streamFunction)
	mapping.TableFunctionAddParameter(function, key)
	mapping.TableFunctionSupportsProjectionPushdown(function, true)
	mapping.TableFunctionSetBind(function, C.rlfsBindStream)
	mapping.TableFunctionSetInit(function, C.rlfsStartScan)
	mapping.TableFunctionSetLocalInit(function, C.rlfsStartReader)
	mapping.TableFunctionSetFunction(function, C.rlfsReadChunk)

	if mapping.RegisterTableFunction(handle, function) == mapping.StateError {
		return errors.New("it refuses the function " + streamFunction)
	}
	return nil
}

// lend wraps a Go value for DuckDB to keep, until it is taken back.
func lend(value any) unsafe.Pointer {
	cell := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(cell) = cgo.NewHandle(value)
	return cell
}

func lent(cell unsafe.Pointer) any { return (*(*cgo.Handle)(cell)).Value() }

// takeBack frees a cell, and returns the value that was lent in it.
func takeBack(cell unsafe.Pointer) any {
	value := lent(cell)
	(*(*cgo.Handle)(cell)).Delete()
	C.free(cell)
	return value
}

//export rlfsBindStream
func rlfsBindStream(pointer unsafe.Pointer) {
	info := mapping.BindInfo{Ptr: pointer}
	key := mapping.BindGetParameter(info, 0)
	defer mapping.DestroyValue(&key)

	found, ok := openStreams.Load(mapping.GetVarchar(key))
	if !ok {
		mapping.BindSetError(info, "the session that opened this stream has ended")
		return
	}
	stream := found.(*openStream)
	if err := stream.declareColumns(info); err != nil {
		mapping.BindSetError(info, err.Error())
		return
	}

	const isExact = false
	mapping.BindSetCardinality(info, mapping.IdxT(stream.Rows), isExact)
	mapping.BindSetBindData(info, lend(stream), C.rlfsUnbindStream)
}

//export rlfsUnbindStream
func rlfsUnbindStream(cell unsafe.Pointer) {
	takeBack(cell)
}

//export rlfsStartScan
func rlfsStartScan(pointer unsafe.Pointer) {
	info := mapping.InitInfo{Ptr: pointer}
	wanted := make([]int, mapping.InitGetColumnCount(info))
	for i := range wanted {
		wanted[i] = int(mapping.InitGetColumnIndex(info, mapping.IdxT(i)))
	}

	// DuckDB uses no more threads than it has, and only one where the order of rows shows in the result.
	const anyNumber = 1 << 10
	mapping.InitSetMaxThreads(info, anyNumber)

	stream := lent(mapping.InitGetBindData(info)).(*openStream)
	mapping.InitSetInitData(info, lend(stream.newScan(wanted)), C.rlfsEndScan)
}

//export rlfsEndScan
func rlfsEndScan(cell unsafe.Pointer) {
	scan := takeBack(cell).(*streamScan)
	scan.close()
}

//export rlfsStartReader
func rlfsStartReader(pointer unsafe.Pointer) {
	mapping.InitSetInitData(mapping.InitInfo{Ptr: pointer}, lend(&batchReader{}), C.rlfsEndReader)
}

//export rlfsEndReader
func rlfsEndReader(cell unsafe.Pointer) {
	reader := takeBack(cell).(*batchReader)
	reader.close()
}

//export rlfsReadChunk
func rlfsReadChunk(pointer, chunk unsafe.Pointer) {
	info := mapping.FunctionInfo{Ptr: pointer}
	scan := lent(mapping.FunctionGetInitData(info)).(*streamScan)
	reader := lent(mapping.FunctionGetLocalInitData(info)).(*batchReader)

	if err := reader.read(scan, mapping.DataChunk{Ptr: chunk}); err != nil {
		mapping.FunctionSetError(info, err.Error())
		scan.owner.stop(err) // only the text gets through DuckDB
	}
}
