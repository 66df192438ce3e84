package tree

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// partitionsDir is @partitions.
func (p tablePlace) partitionsDir(ctx context.Context) (vfs.Node, error) {
	err := p.check(ctx, func(table *snapshots.Table) error {
		// A live table that cannot be sorted into partitions now must still lead to the files that were listed before.
		if p.isLive() {
			return nil
		}
		_, err := table.Folders(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return partitionPlace{tablePlace: p}.partitionDir(), nil
}

// partitionPlace is a folder under @partitions, or that itself. It holds the next level of partitions or, at the last, files.
type partitionPlace struct {
	tablePlace
	// segments lead to it from @partitions. Each is key=value.
	segments []string
}

func (p partitionPlace) below(segment string) partitionPlace {
	p.segments = append(slices.Clip(p.segments), segment)
	return p
}

func (p partitionPlace) partitionDir() *vfs.Dir {
	dir := p.dir()
	dir.Version = p.filesVersion()
	dir.Open = p.list
	dir.Lookup = p.lookup
	return dir
}

// folder returns nil if the table has no such partition.
func (p partitionPlace) folder(ctx context.Context, table *snapshots.Table) (*snapshots.Folder, error) {
	folder, err := table.Folders(ctx)
	if err != nil {
		return nil, err
	}
	for _, segment := range p.segments {
		if folder == nil {
			break
		}
		folder = folder.Folders[segment]
	}
	return folder, nil
}

// files is the partition's selection.
func (p partitionPlace) files(ctx context.Context, table *snapshots.Table) (snapshots.Listing, error) {
	folder, err := p.folder(ctx, table)
	if err != nil {
		return nil, err
	}
	if folder == nil {
		return make(snapshots.Listing, len(table.Parts)), nil
	}
	if folder.Folders != nil {
		return nil, errNoEntry
	}
	return folder.Files, nil
}

func (p partitionPlace) list(ctx context.Context) (vfs.Listing, error) {
	table, err := p.table(ctx, current)
	if err != nil {
		return vfs.Listing{}, err
	}
	folder, err := p.folder(ctx, table)
	if err != nil {
		return vfs.Listing{}, err
	}
	if folder == nil {
		return fixedListing(nil), nil
	}
	if folder.Folders == nil {
		return listFiles(ctx, table, p.files), nil
	}

	entries := func(context.Context) (vfs.Entries, error) {
		segments := slices.Sorted(maps.Keys(folder.Folders))
		if p.isLive() {
			for _, segment := range segments {
				p.below(segment).markSeen()
			}
		}
		return vfs.EntriesOf(folderEntries(segments)), nil
	}
	return vfs.Listing{Version: tableVersion(table), Entries: entries}, nil
}

func (p partitionPlace) lookup(ctx context.Context, name string) (vfs.Node, error) {
	if !strings.Contains(name, "=") {
		return p.lookupFile(ctx, name, p.files)
	}
	below := p.below(name)
	if p.isLive() && below.wasSeen() {
		return below.partitionDir(), nil
	}

	err := p.check(ctx, func(table *snapshots.Table) error {
		folder, err := below.folder(ctx, table)
		if err != nil {
			return err
		}
		if folder == nil {
			return p.noSuchPartition(ctx, table, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if p.isLive() {
		below.markSeen()
	}
	return below.partitionDir(), nil
}

// noSuchPartition shows a name that there is, since a key is not spelled as its column is.
func (p partitionPlace) noSuchPartition(ctx context.Context, table *snapshots.Table, name string) error {
	folder, err := p.folder(ctx, table)
	if err != nil {
		return err
	}
	if folder == nil || len(folder.Folders) == 0 {
		return errNoEntry
	}
	example := slices.Min(slices.Collect(maps.Keys(folder.Folders)))
	return mistyped("table %s has no partition %s here; one that it has is %s", table.Name(), name, example)
}

// markSeen lets a live partition be entered even after its last row has gone, by a reader that listed its files before.
func (p partitionPlace) markSeen() {
	last := p.segments[len(p.segments)-1]
	p.seenPartitions.Put(p.seenKey(), true, int64(len(last)))
}

func (p partitionPlace) wasSeen() bool {
	_, seen := p.seenPartitions.Get(p.seenKey())
	return seen
}

func (p partitionPlace) seenKey() string {
	return fmt.Sprintf("%q %q %q", p.lakePath, p.name.String(), p.segments)
}
