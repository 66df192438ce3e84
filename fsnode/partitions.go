package fsnode

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/snapshots"
)

// partitionsDir is @partitions.
func (p tablePlace) partitionsDir(ctx context.Context) (kernel.Node, error) {
	_, err := knownFirst(p.place, func(wanted freshness) (*snapshots.Folder, error) {
		table, err := p.table(ctx, wanted)
		if err != nil || p.isLive() { // a live one may not be listed, only passed through
			return nil, err
		}
		return table.Folders(ctx)
	})
	return p.partitionDir(nil), err
}

// folderAt returns nil if the table has no such partition.
func folderAt(ctx context.Context, table *snapshots.Table, path []string) (*snapshots.Folder, error) {
	folder, err := table.Folders(ctx)
	for i := 0; err == nil && folder != nil && i < len(path); i++ {
		folder = folder.Folders[path[i]]
	}
	return folder, err
}

// partitionDir holds the next level of partitions or, at the last, files.
func (p tablePlace) partitionDir(path []string) *kernel.Dir {
	files := func(ctx context.Context, table *snapshots.Table) (snapshots.Listing, error) {
		folder, err := folderAt(ctx, table, path)
		if err != nil || folder == nil {
			return make(snapshots.Listing, len(table.Parts)), err
		}
		if folder.Folders != nil {
			return nil, errNoEntry
		}
		return folder.Files, nil
	}
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		table, err := p.table(ctx, current)
		if err != nil {
			return kernel.Listing{}, err
		}
		folder, err := folderAt(ctx, table, path)
		if err != nil || folder == nil {
			return fixedListing(nil), err
		}
		if folder.Folders == nil {
			expect(table, files)
		}
		return kernel.Listing{Version: table.Version(), Entries: func(ctx context.Context) (kernel.Entries, error) {
			if folder.Folders == nil {
				return fileEntries(ctx, table, files)
			}
			segments := slices.Sorted(maps.Keys(folder.Folders))
			for i := 0; p.isLive() && i < len(segments); i++ {
				p.listed.Put(p.partitionKey(append(slices.Clip(path), segments[i])), true, int64(len(segments[i])))
			}
			return fixedListing(folders(segments)).Entries(ctx)
		}}, nil
	}
	dir.Lookup = func(ctx context.Context, name string) (kernel.Node, error) {
		if !strings.Contains(name, "=") {
			return p.lookupFile(ctx, name, files)
		}
		below := append(slices.Clip(path), name)
		if _, wasListed := p.listed.Get(p.partitionKey(below)); wasListed && p.isLive() {
			return p.partitionDir(below), nil
		}
		return knownFirst(p.place, func(wanted freshness) (kernel.Node, error) {
			table, err := p.table(ctx, wanted)
			if err != nil {
				return nil, err
			}
			folder, err := folderAt(ctx, table, below)
			if err != nil {
				return nil, err
			}
			if folder == nil {
				return nil, noSuchPartition(ctx, table, path, name)
			}
			if p.isLive() {
				p.listed.Put(p.partitionKey(below), true, int64(len(name)))
			}
			return p.partitionDir(below), nil
		})
	}
	return dir
}

// noSuchPartition shows a name that there is, since a key is not spelled as its column is.
func noSuchPartition(ctx context.Context, table *snapshots.Table, path []string, name string) error {
	parent, err := folderAt(ctx, table, path)
	if err != nil {
		return err
	}
	if parent == nil || len(parent.Folders) == 0 {
		return errNoEntry
	}
	example := slices.Min(slices.Collect(maps.Keys(parent.Folders)))
	return mistyped("table %s has no partition %s here; one that it has is %s", table.Name(), name, example)
}

func (p tablePlace) partitionKey(path []string) string {
	return fmt.Sprintf("%q %q %q", p.base, p.name.String(), path)
}
