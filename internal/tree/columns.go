package tree

import (
	"context"
	"net/url"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// valueFunc gives the node at <column>/<segment>.
type valueFunc func(ctx context.Context, column, segment string) (vfs.Node, error)

// columnsDir holds a folder for each of the table's columns, and by their dotted paths for fields too.
// It is the shape of both @prune and @lookup.
func (p tablePlace) columnsDir(value valueFunc) *vfs.Dir {
	dir := p.dir()
	dir.Open = p.listColumns
	dir.Lookup = func(ctx context.Context, segment string) (vfs.Node, error) {
		column, err := decodeValue(segment)
		if err != nil {
			return nil, mistyped("%v", err)
		}
		if err := p.checkColumn(ctx, column); err != nil {
			return nil, err
		}
		return p.valuesDir(column, value), nil
	}
	return dir
}

func (p tablePlace) listColumns(ctx context.Context) (vfs.Listing, error) {
	table, err := p.table(ctx, current)
	if err != nil {
		return vfs.Listing{}, err
	}
	segments := make([]string, len(table.Columns()))
	for i, c := range table.Columns() {
		segments[i] = names.Escape(c.Name)
	}
	return fixedListing(folderEntries(segments)), nil
}

func (p tablePlace) checkColumn(ctx context.Context, column string) error {
	return p.check(ctx, func(table *snapshots.Table) error {
		if _, err := schema.Find(table.Columns(), column); err != nil {
			return mistyped("table %s: %v", table.Name(), err)
		}
		return nil
	})
}

// valuesDir takes any value of a column as a name, and lists none.
func (p tablePlace) valuesDir(column string, value valueFunc) *vfs.Dir {
	dir := p.dir()
	dir.Open = listNothing
	dir.Lookup = func(ctx context.Context, segment string) (vfs.Node, error) { return value(ctx, column, segment) }
	return dir
}

func decodeValue(segment string) (string, error) {
	value, err := url.PathUnescape(segment)
	if err != nil {
		return "", fault.Invalid.Errorf("in %q, a %% must begin an escape; write it as %%25", segment)
	}
	return value, nil
}
