package fsnode

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/snapshots"
)

// tablePlace is a table at a place: whichever has a name there, or one that is already known.
type tablePlace struct {
	place
	name  names.Table
	known *snapshots.Table
}

func (p tablePlace) table(ctx context.Context, wanted freshness) (*snapshots.Table, error) {
	point, err := p.point(ctx, wanted, p.name)
	if err != nil || p.known != nil {
		return p.known, err
	}
	table, err := point.Table(ctx, p.name)
	if err == nil && table.Name().Name != p.name.Name {
		err = errNoEntry
	}
	return table, err
}

func (p tablePlace) knownTable(ctx context.Context) (*snapshots.Table, error) {
	return knownFirst(p.place, func(wanted freshness) (*snapshots.Table, error) { return p.table(ctx, wanted) })
}

// dir starts a directory that has the time of the table's last change.
func (p tablePlace) dir() *kernel.Dir {
	return &kernel.Dir{Live: p.isLive(), ModTime: func(ctx context.Context) (time.Time, error) {
		table, err := p.table(ctx, recent)
		if errors.Is(err, snapshots.ErrDisagree) { // so that ls -l of its schema works, and the failure comes with its files
			return p.started, nil
		} else if err != nil {
			return time.Time{}, err
		}
		return table.Time(), nil
	}}
}

const dataName = "data"

// tableDir is a table's folder.
func (p tablePlace) tableDir() *kernel.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		_, err := p.table(ctx, current)
		return fixedListing(listed(p.children())), err
	}
	dir.Lookup = func(ctx context.Context, name string) (kernel.Node, error) {
		c := find(p.children(), name)
		if c == nil {
			return nil, noSuchChild(p.children(), name)
		}
		if c.kind == kernel.Directory {
			if _, err := p.knownTable(ctx); err != nil {
				return nil, err
			}
		}
		return c.node(ctx)
	}
	return dir
}

// children are made afresh when they are needed, since a crawl leaves thousands of these folders in memory.
func (p tablePlace) children() []child {
	folder := func(name string, unlisted bool, build func() *kernel.Dir) child {
		return child{name, kernel.Directory, unlisted, func(context.Context) (kernel.Node, error) { return build(), nil }}
	}
	children := []child{
		folder(dataName, false, p.dataDir),
		p.text("files.txt", p.filesText), p.text("files.jsonl", p.filesJSON), p.text("schema.json", schemaJSON), p.text("schema.sql", schemaSQL),
		p.text("table.json", p.tableJSON), p.text("history.jsonl", p.history),
		{name: "@partitions", kind: kernel.Directory, unlisted: true, node: p.partitionsDir},
		folder(pruneName, true, func() *kernel.Dir { return p.pruneDir(nil) }),
		folder("@sealed", true, p.sealedDir),
	}
	if p.isLive() {
		children = append(children, folder(snapshotsName, true, p.pastDir), folder("@lookup", true, p.lookupDir))
	}
	return children
}

// pastDir is a table's @snapshot. It lists the snapshots that changed the table, and takes any other too.
func (p tablePlace) pastDir() *kernel.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		table, err := p.table(ctx, current)
		if err != nil || p.lake.IsUnion() {
			return fixedListing(nil), err
		}
		return kernel.Listing{Version: keptVersion(table.Point), Entries: func(ctx context.Context) (kernel.Entries, error) {
			part := table.Parts[0]
			var numbers []int64
			err := part.Read(ctx, func(c *catalog.Catalog) error {
				kept, err := c.Kept(ctx, part.Number)
				if err == nil {
					numbers, err = c.History(ctx, part.State.ID, 0, part.Number)
				}
				numbers = slices.DeleteFunc(numbers, func(n int64) bool { _, isKept := slices.BinarySearch(kept, n); return !isKept })
				return err
			})
			return numbered(numbers), err
		}}, nil
	}
	dir.Lookup = func(ctx context.Context, label string) (kernel.Node, error) {
		point, err := p.lake.At(ctx, label)
		if err != nil {
			return nil, noted(err)
		}
		var now *snapshots.Table
		then, err := knownFirst(p.place, func(wanted freshness) (_ *snapshots.Table, err error) {
			if now, err = p.table(ctx, max(wanted, recent)); err != nil {
				return nil, err
			}
			return now.At(ctx, point)
		})
		if err != nil {
			return nil, noted(err)
		}
		// Its entry is not kept for good, since the name above it may come to stand for another table.
		past := tablePlace{p.at(point), then.Name(), then}.tableDir()
		past.Expires, past.Fleeting, past.Version = true, true, then.Version()
		return past, nil
	}
	return dir
}
