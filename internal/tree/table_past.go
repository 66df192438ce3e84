package tree

import (
	"context"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// pastDir is a table's @snapshot. It lists the snapshots that changed the table, and takes any other too.
func (p tablePlace) pastDir() *vfs.Dir {
	dir := p.unopenedDir()
	dir.Open = p.listPast
	dir.Lookup = p.lookupPast
	if p.lake.HasVersions() {
		dir.Open = p.listSourcePast
		dir.Lookup = p.lookupSourcePast
	}
	return dir
}

func (p tablePlace) listPast(ctx context.Context) (vfs.Listing, error) {
	table, err := p.table(ctx, current)
	if err != nil {
		return vfs.Listing{}, err
	}
	if p.lake.IsUnion() {
		return fixedListing(nil), nil
	}
	version, err := keptVersion(ctx, table.Point)
	if err != nil {
		return vfs.Listing{}, err
	}

	entries := func(ctx context.Context) (vfs.Entries, error) {
		numbers, err := table.Parts[0].KeptHistory(ctx)
		if err != nil {
			return vfs.Entries{}, err
		}
		return snapshotEntries(numbers), nil
	}
	return vfs.Listing{Version: version, Entries: entries}, nil
}

func (p tablePlace) lookupPast(ctx context.Context, label string) (vfs.Node, error) {
	point, err := p.lake.At(ctx, label)
	if err != nil {
		return nil, noted(err)
	}
	then, err := knownFirst(p.place, func(wanted freshness) (*snapshots.Table, error) {
		// The name may have passed to another table, so the store is asked even at first, but briefly.
		now, err := p.table(ctx, max(wanted, recent))
		if err != nil {
			return nil, err
		}
		return now.At(ctx, point)
	})
	if err != nil {
		return nil, noted(err)
	}

	dir := tablePlace{place: p.at(point), name: then.Name(), resolved: then}.tableDir()
	dir.Version = tableVersion(then)
	dir.Expires = true
	dir.Fleeting = true // the name above it may come to stand for another table
	return dir, nil
}
