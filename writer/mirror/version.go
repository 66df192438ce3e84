package mirror

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

// tableVersion is a foreign.Table.
type tableVersion struct {
	table   *table
	version lakes.Version
	name    names.Table
	// member is set for a table of a warehouse, whose snapshots are not its own versions.
	member *member
}

func (t tableVersion) Name() names.Table { return t.name }
func (t tableVersion) Label() string     { return t.version.Label }
func (t tableVersion) Time() time.Time   { return time.UnixMicro(t.version.Micros) }

func (t tableVersion) Snapshot() (int64, bool) {
	return t.version.ID, t.member == nil && !t.version.Aside
}

func (t tableVersion) Open(ctx context.Context) (foreign.Place, error) {
	held, err := t.table.hold(ctx, want{first: t.version, last: t.version, name: t.name})
	if err != nil {
		return foreign.Place{}, err
	}
	return foreign.Place{Mirror: held, Table: importer.MirroredID(t.table.id), Snapshot: t.version.ID}, nil
}

func (t tableVersion) Mirrors() (mirrors []foreign.Mirror) {
	for _, open := range t.table.folder.opened() {
		if open.state.Load() != nil { // any other has not been used lately
			mirrors = append(mirrors, open)
		}
	}
	return mirrors
}

func (t tableVersion) Labels(ctx context.Context) ([]foreign.Label, error) {
	labels, err := t.table.latest().state.Labels(ctx, t.table.id)
	if err != nil {
		return nil, err
	}
	shown := make([]foreign.Label, len(labels))
	for i, label := range labels {
		shown[i] = foreign.Label(label)
	}
	return shown, nil
}

func (t tableVersion) Version(ctx context.Context, label string) (foreign.Table, error) {
	now := t.table.latest()
	key := versionKey{lineage: now.lineage, id: t.table.id, label: label}
	version, isKnown := t.table.versions.Get(key)
	if isKnown {
		return t.at(version)
	}

	version, err := now.state.Find(ctx, t.table.id, label)
	if err != nil {
		return nil, err
	}
	isAlias := version.Label != label
	if !isAlias {
		t.table.versions.Put(key, version, costOf(version))
	}
	return t.at(version)
}

// at returns the table at another of its lake's versions.
func (t tableVersion) at(version lakes.Version) (foreign.Table, error) {
	var exists bool
	if table := t.table.latest().summary.Tables[t.table.id]; table != nil {
		t.name, exists = table.NameAt(version.ID)
	}
	if !exists {
		return nil, fault.NotFound.Errorf("the table did not exist at %s", describeVersion(version))
	}
	t.version = version
	return t, nil
}

func (t tableVersion) At(ctx context.Context, snapshot int64) (foreign.Table, error) {
	if t.member != nil {
		return t.member.at(ctx, snapshot)
	}
	version, err := t.table.latest().version(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	return t.at(version)
}

func (t tableVersion) Snapshots(ctx context.Context) ([]int64, error) {
	if t.member != nil {
		return nil, nil
	}
	return t.table.latest().numbersUpTo(ctx, t.table.id, t.version.ID)
}

func (t tableVersion) Log(ctx context.Context, last int) (commits []catalog.Snapshot, err error) {
	source := t.table.sightOf(t.version)
	if t.version.Aside {
		commits = []catalog.Snapshot{source.commitOf(t.version, t.table.id)}
	} else {
		commits, err = source.log(ctx, t.table.id, t.version.ID, last)
	}
	if err != nil {
		return nil, err
	}

	if t.member != nil {
		t.member.warehouse.renumber(commits)
	}
	return commits, nil
}

// rangeFrom returns where a mirror has the table's changes from an earlier version to this one.
func (t tableVersion) rangeFrom(ctx context.Context, first lakes.Version) (foreign.Range, error) {
	if t.table.latest().summary.HasNoHistory { // it opens one version at a time, so a mirror must have the first already
		if _, err := t.table.hold(ctx, want{first: first, last: first, name: t.name}); err != nil {
			return foreign.Range{}, err
		}
	}

	held, err := t.table.hold(ctx, want{first: first, last: t.version, name: t.name})
	if err != nil {
		return foreign.Range{}, err
	}
	return foreign.Range{Mirror: held, From: first.ID, To: t.version.ID}, nil
}
