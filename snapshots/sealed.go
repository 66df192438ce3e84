package snapshots

import (
	"bytes"
	"context"
	"fmt"

	"github.com/rlfs/rlfs/internal/model/partitioning"
)

// Boundary returns the first partition key, and the earliest value of it that any root still has
// open. That is nil if a root has sealed nothing, or has another first key.
func (t *Table) Boundary() (key Partitioning, openFrom Value) {
	for i, part := range t.Parts {
		keys := partitioning.KeysOf(part.Definition)
		if part.State.OpenFrom == nil || len(keys) == 0 {
			return key, nil
		}
		if i > 0 && keys[0].String() != key.String() {
			return key, nil
		}

		if i == 0 || bytes.Compare(part.State.OpenFrom, openFrom) < 0 {
			key = keys[0]
			openFrom = part.State.OpenFrom
		}
	}
	return key, openFrom
}

// Sealed lists the files of the partitions that every root has closed.
func (t *Table) Sealed(ctx context.Context) (Listing, error) {
	_, boundary := t.Boundary()
	if boundary == nil {
		return make(Listing, len(t.Parts)), nil
	}

	return t.selectFiles(ctx, fmt.Sprintf("sealed before %x", boundary), func(part Part) (fileTest, error) {
		key := partitioning.KeysOf(part.Definition)[0]
		isSealed := func(file Detail) (bool, error) {
			before, after := key.Side(boundary, file.Partition, file.Stats, file.Rows)
			if before && after {
				return false, t.straddles(part, file)
			}
			return before, nil
		}
		return isSealed, nil
	})
}
