package tree

import (
	"context"
	"errors"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// lookupDir is @lookup.
func (p tablePlace) lookupDir() *vfs.Dir { return p.columnsDir(p.matchingRows) }

// matchingRows is @lookup/<column>/<value>.
func (p tablePlace) matchingRows(ctx context.Context, column, segment string) (vfs.Node, error) {
	value, err := decodeValue(segment)
	if err != nil {
		return nil, err
	}
	if p.options.Replicas == nil {
		return nil, errors.New("this tree has no replicas to answer @lookup from; give it a pool in fsnode.Options.Replicas")
	}

	resolve := func(ctx context.Context) (*snapshots.Table, error) { return p.table(ctx, current) }
	rows, table, err := p.options.Replicas.Lookup(ctx, resolve, column, value)
	if err != nil {
		return nil, err
	}

	// The rows are kept with the node, not asked for again: by then the replica may have moved on.
	version := tableVersion(table)
	version.Content += strconv.FormatUint(xxhash.Sum64(rows), 16)
	return &vfs.Text{Live: true, Version: version, ModTime: table.Time(), Weight: len(rows), Page: vfs.Constant(rows)}, nil
}
