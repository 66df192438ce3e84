package arrowfile

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rlfs/rlfs/internal/model/names"
)

// checkBatch finds offsets, counts and text that cannot be right. Arrow has no checksums.
func checkBatch(batch arrow.RecordBatch) error {
	for i, values := range batch.Columns() {
		name := names.Join(batch.ColumnName(i))
		if int64(values.Len()) != batch.NumRows() {
			return fmt.Errorf("column %s has %d values in a batch of %d rows", name, values.Len(), batch.NumRows())
		}

		mendNullArrays(values.Data())
		if err := array.ValidateFull(values); err != nil {
			return fmt.Errorf("column %s: %w", name, err)
		}
	}
	return nil
}

// mendNullArrays gives those of the type null the absent buffer that arrow-go's check demands, and its reader leaves out.
func mendNullArrays(data arrow.ArrayData) {
	switch data.DataType().ID() {
	case arrow.NULL:
		data.Reset(arrow.Null, data.Len(), []*memory.Buffer{nil}, nil, data.Len(), 0)
	case arrow.DICTIONARY:
		mendNullArrays(data.Dictionary())
	default:
		for _, child := range data.Children() {
			mendNullArrays(child)
		}
	}
}
