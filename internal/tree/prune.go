package tree

import (
	"context"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

const pruneName = "@prune"

// pruneDir is a table's own @prune.
func (p tablePlace) pruneDir() *vfs.Dir { return p.pruneWithin(nil) }

// pruneWithin is a @prune that adds a filter to those of the folders above it.
func (p tablePlace) pruneWithin(outer []snapshots.Filter) *vfs.Dir {
	return p.columnsDir(func(ctx context.Context, column, segment string) (vfs.Node, error) {
		filter, err := parseFilter(column, segment)
		if err != nil {
			return nil, err
		}
		err = p.check(ctx, func(table *snapshots.Table) error { return table.CheckFilter(filter) })
		if err != nil {
			return nil, err
		}
		return p.prunedDir(append(slices.Clip(outer), filter)), nil
	})
}

// prunedDir holds the files that may pass some filters, and a further @prune, which is not listed.
func (p tablePlace) prunedDir(filters []snapshots.Filter) *vfs.Dir {
	dir := p.filesDir(func(ctx context.Context, table *snapshots.Table) (snapshots.Listing, error) {
		return table.Prune(ctx, filters)
	})

	lookupFile := dir.Lookup
	dir.Lookup = func(ctx context.Context, name string) (vfs.Node, error) {
		if name == pruneName {
			return p.pruneWithin(filters), nil
		}
		return lookupFile(ctx, name)
	}
	return dir
}

// parseFilter reads "value" or "low..high". It splits before it decodes, so %2E. is two dots in a value.
func parseFilter(column, segment string) (snapshots.Filter, error) {
	lowText, highText, isRange := strings.Cut(segment, "..")
	if !isRange {
		highText = lowText
	}

	low, err := parseEnd(lowText)
	if err != nil {
		return snapshots.Filter{}, err
	}
	high, err := parseEnd(highText)
	if err != nil {
		return snapshots.Filter{}, err
	}
	return snapshots.Filter{Column: column, Low: low, High: high}, nil
}

// parseEnd returns nil for an end that is open.
func parseEnd(text string) (*string, error) {
	if text == "" {
		return nil, nil
	}
	value, err := decodeValue(text)
	if err != nil {
		return nil, err
	}
	return &value, nil
}
