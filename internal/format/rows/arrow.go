package rows

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rlfs/rlfs/internal/format/arrowmeta"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

const (
	// maxArrowBatch is the limit on one record batch as it is sent.
	maxArrowBatch = 64 << 20
	// maxArrowMemory holds a batch, the one before it or what it decompresses to, and the dictionaries.
	maxArrowMemory = 3 * maxArrowBatch
)

var errArrowMemory = errors.New("a record batch and its dictionaries are over the limit of 192 MiB in memory; send smaller ones")

// ReadArrow calls visit with each row of an Arrow IPC stream. The row lasts only until visit returns. The
// table's columns settle how a value is spelled where that depends on its column, as a duration's unit does.
func ReadArrow(stream io.Reader, table []*schema.Column, visit func(Row) error) (err error) {
	defer func() { // arrow-go trusts the offsets in a batch, and panics when visit reads a value by a bad one
		if problem := recover(); problem != nil {
			err = fault.Invalid.Errorf("the Arrow stream is damaged: %v", problem)
		}
	}()

	allocator := &arrowmeta.Allocator{Limit: maxArrowMemory, Exceeded: errArrowMemory}
	reader, err := ipc.NewReader(arrowmeta.Checked(stream), ipc.WithAllocator(allocator), ipc.WithBodySizeLimit(maxArrowBatch))
	if reason, isRefusal := errors.AsType[arrowmeta.Refusal](err); isRefusal {
		return fault.Invalid.Errorf("%w", reason)
	}
	if err != nil {
		return fault.Invalid.Errorf("the input is not an Arrow IPC stream: %w", err)
	}
	defer reader.Release()

	err = checkPandasIndex(reader.Schema(), table)
	if err != nil {
		return err
	}

	row := newArrowRow(bindArrowFields(reader.Schema().Fields(), table, nil))
	for reader.Next() {
		batch := reader.RecordBatch()
		for i := range int(batch.NumRows()) {
			row.moveTo(batch, i)
			err = visit(Row{arrow: row})
			if err != nil {
				return err
			}
		}
	}
	if reader.Err() != nil {
		return fault.Invalid.Errorf("the Arrow stream is truncated or damaged: %w", reader.Err())
	}
	return nil
}
