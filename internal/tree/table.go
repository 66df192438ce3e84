package tree

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/internal/lakes/deltalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// tablePlace is a table at a place.
type tablePlace struct {
	place
	name names.Table
	// resolved, if set, is the table. Otherwise it is whichever has the name when it is asked for.
	resolved *snapshots.Table
	// version, if set, finds the table among a source's versions. The place is then pinned, but has no point.
	version func(context.Context) (snapshots.Version, error)
}

func (p tablePlace) table(ctx context.Context, wanted freshness) (*snapshots.Table, error) {
	if p.version != nil {
		version, err := p.version(ctx)
		if err != nil {
			return nil, err
		}
		return version.Table(ctx)
	}

	point, err := p.point(ctx, wanted, p.name)
	if err != nil {
		return nil, err
	}
	if p.resolved != nil {
		return p.resolved, p.resolved.Check(ctx)
	}

	table, err := point.Table(ctx, p.name)
	if err != nil {
		return nil, err
	}
	if table.Name().Name != p.name.Name { // the catalog ignores case, and paths do not
		return nil, errNoEntry
	}
	return table, nil
}

// withKnownTable is knownFirst for something that is found in the table.
func withKnownTable[T any](ctx context.Context, p tablePlace, find func(*snapshots.Table) (T, error)) (T, error) {
	return knownFirst(p.place, func(wanted freshness) (T, error) {
		table, err := p.table(ctx, wanted)
		if err != nil {
			var none T
			return none, err
		}
		return find(table)
	})
}

// check is withKnownTable for a test that finds nothing.
func (p tablePlace) check(ctx context.Context, test func(*snapshots.Table) error) error {
	_, err := withKnownTable(ctx, p, func(table *snapshots.Table) (struct{}, error) { return struct{}{}, test(table) })
	return err
}

// checkExists leaves a source's table unopened.
func (p tablePlace) checkExists(ctx context.Context) error {
	if p.lake.HasSource() {
		return p.checkName(ctx)
	}
	return p.check(ctx, func(*snapshots.Table) error { return nil })
}

// dir starts a directory that has the time of the table's last change.
func (p tablePlace) dir() *vfs.Dir { return &vfs.Dir{Live: p.mayChange(), ModTime: p.modTime} }

func (p tablePlace) modTime(ctx context.Context) (time.Time, error) {
	table, err := p.table(ctx, recent)
	if snapshots.FailsAlone(err) { // so that ls -l of its schema works, and the failure comes with its files
		return p.started, nil
	}
	if err != nil {
		return time.Time{}, err
	}
	return table.Time(), nil
}

// tableDir is a table's folder.
func (p tablePlace) tableDir() *vfs.Dir {
	dir := p.unopenedDir()
	dir.Open = p.listChildren
	dir.Lookup = p.lookupChild
	dir.Expires = !p.mayChange() // with the table's own history
	return dir
}

func (p tablePlace) listChildren(ctx context.Context) (vfs.Listing, error) {
	if _, err := p.table(ctx, current); err != nil {
		return vfs.Listing{}, err
	}
	return fixedListing(listedChildren(p.children())), nil
}

func (p tablePlace) lookupChild(ctx context.Context, name string) (vfs.Node, error) {
	children := p.children()
	c := findChild(children, name)
	if c == nil && name == deltalog.Folder {
		return nil, p.noLiveDeltaLog()
	}
	if c == nil {
		return nil, noSuchChild(children, name)
	}
	if c.kind == vfs.Directory { // a text finds the table for itself
		if err := p.checkExists(ctx); err != nil {
			return nil, err
		}
	}
	return c.node(ctx)
}

const dataName = "data"

// children are made afresh when they are needed, since a crawl leaves thousands of these folders in memory.
// Only data/ is listed among the folders, so that no crawl counts a row twice.
func (p tablePlace) children() []child {
	children := []child{
		{name: "about.txt", node: p.text(p.about)},
		{name: dataName, kind: vfs.Directory, node: folder(p.dataDir)},
		{name: "files.txt", node: p.text(p.filesText)},
		{name: "files.jsonl", node: p.text(p.filesJSON)},
		{name: "schema.json", node: p.text(schemaJSON)},
		{name: "schema.sql", node: p.text(schemaSQL)},
		{name: "table.json", node: p.text(p.tableJSON)},
		{name: "history.jsonl", node: p.text(p.history)},
		{name: rowsName, kind: vfs.Directory, unlisted: true, node: folder(p.rowsDir)},
		{name: allColumnsName, unlisted: true, node: p.text(allColumns)},
		{name: "@partitions", kind: vfs.Directory, unlisted: true, node: p.partitionsDir},
		{name: pruneName, kind: vfs.Directory, unlisted: true, node: folder(p.pruneDir)},
		{name: "@sealed", kind: vfs.Directory, unlisted: true, node: folder(p.sealedDir)},
	}
	if p.lake.HasVersions() && p.version == nil {
		children = append(children, child{name: versionsName, kind: vfs.Directory, unlisted: true, node: folder(p.versionsDir)})
	}
	if !p.isLive() {
		return append(children, child{name: deltalog.Folder, kind: vfs.Directory, unlisted: true, node: folder(p.deltaLogDir)})
	}
	return append(children,
		child{name: snapshotsName, kind: vfs.Directory, unlisted: true, node: folder(p.pastDir)},
		child{name: "@lookup", kind: vfs.Directory, unlisted: true, node: folder(p.lookupDir)},
	)
}

// folder is the node function of a child that is made when it is looked up.
func folder(build func() *vfs.Dir) func(context.Context) (vfs.Node, error) {
	return func(context.Context) (vfs.Node, error) { return build(), nil }
}

// text is the node function of a file that describes the table at one point.
func (p tablePlace) text(pages func(*snapshots.Table) vfs.PageFunc) func(context.Context) (vfs.Node, error) {
	return func(ctx context.Context) (vfs.Node, error) {
		table, err := p.table(ctx, current)
		if err != nil {
			return nil, err
		}
		version, err := tableTextVersion(ctx, table)
		if err != nil {
			return nil, err
		}

		return &vfs.Text{Live: p.mayChange(), Version: version, ModTime: table.Time(), Weight: weightOf(table), Page: pages(table)}, nil
	}
}

// weightOf is that of a text about a table, which keeps the table, and up to as much again of its own.
func weightOf(table *snapshots.Table) int { return 2 * table.Footprint() }
