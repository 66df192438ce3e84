package tree

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

const snapshotsName = "@snapshot"

// lakeDir is a lake's top, with any children of the tree's own.
func (p place) lakeDir(own []child) *vfs.Dir {
	history := []child{
		{name: snapshotsName, kind: vfs.Directory, unlisted: p.options.HideHistory, node: ready(p.snapshotsDir())},
		{name: "@head", kind: vfs.Symlink, unlisted: p.hidesViews(), node: p.headLink},
		{name: "@tag", kind: vfs.Directory, unlisted: p.hidesViews(), node: ready(p.tagsDir())},
		{name: "@time", kind: vfs.Directory, unlisted: p.hidesViews(), node: ready(p.timesDir())},
		{name: "@log.jsonl", unlisted: true, node: p.log},
		{name: "@changes", kind: vfs.Directory, unlisted: true, node: ready(p.changesDir())},
	}
	if !p.lake.IsBranch() {
		history = append(history, child{name: branchesName, kind: vfs.Directory, unlisted: p.options.HideHistory, node: ready(p.branchesDir())})
	}
	return p.schemasDir(slices.Concat(history, own))
}

// schemasDir holds the schemas at a place, @views.sql, @catalog.ducklake, and other children.
func (p place) schemasDir(others []child) *vfs.Dir {
	children := append(others, child{name: "@views.sql", node: p.views}, child{name: duckLakeName, unlisted: true, node: p.duckLake})
	dir := p.dir()
	dir.Open = func(ctx context.Context) (vfs.Listing, error) {
		point, err := p.point(ctx, current)
		if err != nil {
			return vfs.Listing{}, err
		}
		version, err := pointVersion(ctx, point)
		if err != nil {
			return vfs.Listing{}, err
		}

		entries := func(ctx context.Context) (vfs.Entries, error) { return schemaEntries(ctx, point, children) }
		return vfs.Listing{Version: version, Entries: entries}, nil
	}
	dir.Lookup = func(ctx context.Context, segment string) (vfs.Node, error) {
		if c := findChild(children, segment); c != nil {
			return c.node(ctx)
		}
		if isBesideDuckLake(segment) {
			return nil, errNoEntry
		}
		name, ok := names.Unescape(segment)
		if !ok {
			return nil, noSuchChild(children, segment)
		}

		_, err := knownFirst(p, func(wanted freshness) (snapshots.Point, error) { return p.pointWithSchema(ctx, wanted, name) })
		if err != nil {
			return nil, err
		}
		return p.schemaDir(name), nil
	}
	return dir
}

func schemaEntries(ctx context.Context, point snapshots.Point, children []child) (vfs.Entries, error) {
	schemas, err := point.Schemas(ctx)
	if err != nil {
		return vfs.Entries{}, err
	}
	entries := listedChildren(children)
	for _, schema := range schemas {
		entries = append(entries, vfs.Entry{Name: names.Escape(schema.GetName()), Type: vfs.Directory})
	}
	return vfs.EntriesOf(entries), nil
}

// snapshotsDir is a lake's @snapshot.
func (p place) snapshotsDir() *vfs.Dir {
	dir := p.dir()
	dir.Open = p.listSnapshots
	dir.Lookup = p.lookupSnapshot
	return dir
}

// listSnapshots lists nothing for a union, where any number of each root goes with any of the others'.
func (p place) listSnapshots(ctx context.Context) (vfs.Listing, error) {
	head, err := p.point(ctx, current)
	if err != nil {
		return vfs.Listing{}, err
	}
	if p.lake.IsUnion() {
		return fixedListing(nil), nil
	}
	version, err := keptVersion(ctx, head)
	if err != nil {
		return vfs.Listing{}, err
	}

	entries := func(ctx context.Context) (vfs.Entries, error) {
		numbers, err := head.Parts[0].Kept(ctx)
		if err != nil {
			return vfs.Entries{}, err
		}
		return snapshotEntries(numbers), nil
	}
	return vfs.Listing{Version: version, Entries: entries}, nil
}

func (p place) lookupSnapshot(ctx context.Context, label string) (vfs.Node, error) {
	point, err := p.lake.At(ctx, label)
	if err != nil {
		return nil, noted(err)
	}
	version, err := pointVersion(ctx, point)
	if err != nil {
		return nil, err
	}

	pinned := p.at(point)
	dir := pinned.schemasDir([]child{{name: "@info.json", node: pinned.info}})
	dir.Version = version
	dir.Expires = true
	return dir, nil
}
