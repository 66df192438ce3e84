package rows

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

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

// cappedAllocator refuses what a damaged stream may ask for. The reader turns its panic into an error.
type cappedAllocator struct{ held int }

func (a *cappedAllocator) Allocate(size int) []byte { return a.Reallocate(size, nil) }

func (a *cappedAllocator) Reallocate(size int, old []byte) []byte {
	if size < 0 || size-len(old) > maxArrowMemory-a.held {
		panic(errors.New("a record batch and its dictionaries are over the limit of 192 MiB in memory; send smaller ones"))
	}
	a.held += size - len(old)
	return memory.DefaultAllocator.Reallocate(size, old)
}

func (a *cappedAllocator) Free(buffer []byte) { a.held -= len(buffer) }

// EachArrowRow calls visit with each row of an Arrow IPC stream, as a JSON object that loses nothing
// of it. That way its rows are checked, counted and rejected just as JSON lines are. The table's
// columns settle how a value is spelled where that depends on its column, as a duration's unit does.
func EachArrowRow(stream io.Reader, table []*schema.Column, visit func(row []byte) error) (err error) {
	defer func() { // arrow-go trusts the offsets in a batch
		if problem := recover(); problem != nil {
			err = fault.Invalid.Errorf("the Arrow stream is damaged: %v", problem)
		}
	}()
	reader, err := ipc.NewReader(arrowmeta.Checked(stream), ipc.WithAllocator(&cappedAllocator{}), ipc.WithBodySizeLimit(maxArrowBatch))
	if reason, isRefusal := errors.AsType[arrowmeta.Refusal](err); isRefusal {
		return fault.Invalid.Errorf("%w", reason)
	}
	if err != nil {
		return fault.Invalid.Errorf("the input is not an Arrow IPC stream: %w", err)
	}
	defer reader.Release()
	if err := checkPandasIndex(reader.Schema(), table); err != nil {
		return err
	}

	fields := bindArrowFields(reader.Schema().Fields(), table, nil)
	var row []byte
	for reader.Next() {
		batch := reader.RecordBatch()
		for i := range int(batch.NumRows()) {
			row, err = appendArrowObject(row[:0], fields, batch.Column, i)
			if err != nil {
				return fault.Invalid.Errorf("%w", err)
			}
			if err := visit(row); err != nil {
				return err
			}
		}
	}
	if reader.Err() != nil {
		return fault.Invalid.Errorf("the Arrow stream is truncated or damaged: %w", reader.Err())
	}
	return nil
}
