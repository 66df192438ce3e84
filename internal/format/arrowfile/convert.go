// Package arrowfile rewrites an Arrow IPC stream or file as Parquet, so that one set of rules decides
// what becomes of a frame's columns in either form.
//
// Each type is stored as pyarrow and Polars store it, and the Arrow schema and pandas' metadata go in the
// footer, where the package meaning reads them. arrow-go decodes the batches and encodes the pages. Its
// pqarrow is not used to join the two, since that lacks views, durations and intervals, and rounds a date64.
//
// A batch may be larger than memory. It is read where it lies, through a mapping (source.go), and its rows
// are gathered into row groups of a bounded size (writer.go).
package arrowfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rlfs/rlfs/internal/format/arrowmeta"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// ErrInPlace is the error for an Arrow file that is to be used where it is.
var ErrInPlace = fault.Invalid.Errorf("it is Arrow, and only Parquet can be used in place; append a copy instead")

// ToParquet converts the file at a path, which must not change meanwhile. A large batch that is compressed
// is unpacked in the folder scratch.
func ToParquet(ctx context.Context, path string, out io.Writer, scratch string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := mapFile(file)
	if err != nil {
		return err
	}
	defer content.close()

	messages, err := arrowmeta.OpenWhole(content.data)
	if err != nil {
		return unopenable(content.data, err)
	}
	from := &source{ctx: ctx, messages: messages, scratch: scratch}
	defer from.dropUnpacked()
	return convert(ctx, from, out)
}

func convert(ctx context.Context, from *source, out io.Writer) (err error) {
	defer func() { // arrow-go panics at some kinds of damage
		if problem := recover(); problem != nil {
			err = damaged(fmt.Errorf("%v", problem))
		}
	}()

	allocator := &arrowmeta.Allocator{Limit: maxMemory, Exceeded: errMemory}
	reader, err := ipc.NewReaderFromMessageReader(from, ipc.WithAllocator(allocator), ipc.WithEnsureNativeEndian(false))
	if err != nil {
		return from.explain(err)
	}
	defer reader.Release()
	if !reader.Schema().IsNativeEndian() { // swapping the bytes would write to the mapping
		return fault.Invalid.Errorf("it is Arrow in another machine's byte order; convert it to Parquet")
	}

	to, err := newWriter(out, reader.Schema(), from.messages.Schema)
	if err != nil {
		return err
	}
	for reader.Next() {
		if err := checkBatch(reader.RecordBatch()); err != nil {
			return damaged(err)
		}
		if err := to.add(ctx, reader.RecordBatch()); err != nil {
			return err
		}
	}
	if reader.Err() != nil {
		return from.explain(reader.Err())
	}
	if !errors.Is(from.stop, io.EOF) { // arrow-go takes any error that wraps io.EOF for the end
		return from.explain(io.ErrUnexpectedEOF)
	}
	return to.close()
}

// damaged quotes its cause, so that the kind of that does not leak.
func damaged(cause error) error {
	return fault.Invalid.Errorf("its Arrow data is truncated or damaged: %s", cause.Error())
}

// unopenable says what a file is, if it was only named like Arrow.
func unopenable(data []byte, cause error) error {
	switch head := string(data[:min(len(data), 4)]); {
	case arrowmeta.HasMagic(data):
		return damaged(cause)
	case head == "":
		return fault.Invalid.Errorf("it is empty; the export that made it may have failed")
	case head == "FEA1":
		return fault.Invalid.Errorf("it is Feather of version 1; write it again as version 2, which is Arrow")
	}
	return fault.Invalid.Errorf("it is neither an Arrow stream nor an Arrow file; if it is compressed as a whole, uncompress it")
}
