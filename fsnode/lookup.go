package fsnode

import (
	"context"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/snapshots"
)

// lookupDir is @lookup.
func (p tablePlace) lookupDir() *kernel.Dir {
	return p.columnsDir(func(ctx context.Context, column, segment string) (kernel.Node, error) {
		value, err := decodeValue(segment)
		if err != nil {
			return nil, err
		}
		if p.Replicas == nil {
			return nil, errors.New("this mount has no replicas to answer @lookup from")
		}
		// The rows are kept with the node, not asked for again: by then the replica may have moved on.
		rows, table, err := p.Replicas.Lookup(ctx, func(ctx context.Context) (*snapshots.Table, error) { return p.table(ctx, current) }, column, value)
		if err != nil {
			return nil, err
		}
		return &kernel.Text{Live: true, Weight: len(rows), Version: fmt.Sprint(table.Version(), xxhash.Sum64(rows)), ModTime: table.Time(), Page: constant(rows)}, nil
	})
}
