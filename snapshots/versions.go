package snapshots

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Version is a source's table at one of the source's own versions. Until Table is called, it has cost only metadata.
type Version struct {
	point Point
	table foreign.Table
}

// VersionLabel is a name that a source has for a version: its Name, and IsAlias if that is a tag or a branch.
type VersionLabel = foreign.Label

// HasVersions reports whether the lake is one source, and so its tables have versions.
func (l *Lake) HasVersions() bool { return !l.IsUnion() && l.only.IsSource() }

// Version returns the version that the table of a name, given in any case, has at the point.
func (p Point) Version(ctx context.Context, name TableName) (Version, error) {
	if !p.Lake.HasVersions() {
		return Version{}, fault.NotFound.Errorf("only the tables of another system's lake, read on its own, have versions")
	}
	table, err := p.Parts[0].Root.source().Table(ctx, p.Parts[0].Number, name)
	return Version{point: p, table: table}, err
}

// Name is the table's, at this version.
func (v Version) Name() TableName { return v.table.Name() }

// Label is the source's name for the version. It is empty if the source has none.
func (v Version) Label() string { return v.table.Label() }

// Time is when the version was made.
func (v Version) Time() time.Time { return v.table.Time() }

// Labels lists all of the table's versions, tags and branches.
func (v Version) Labels(ctx context.Context) ([]VersionLabel, error) { return v.table.Labels(ctx) }

// Snapshots lists those that changed the table, up to this version.
func (v Version) Snapshots(ctx context.Context) ([]int64, error) { return v.table.Snapshots(ctx) }

// Labelled returns the table's version that a label, a tag or a branch names.
func (v Version) Labelled(ctx context.Context, label string) (Version, error) {
	table, err := v.table.Version(ctx, label)
	if err != nil {
		return Version{}, err
	}

	point := v.point
	if number, isSnapshot := table.Snapshot(); isSnapshot {
		point.Parts = []Snapshot{{Root: v.point.Parts[0].Root, Number: number}}
	}
	return Version{point: point, table: table}, nil
}

// At returns the same table's version at another point, whatever its name was there.
func (v Version) At(ctx context.Context, point Point) (Version, error) {
	table, err := v.table.At(ctx, point.Parts[0].Number)
	return Version{point: point, table: table}, err
}

// Table takes the version in, unless a mirror has it.
func (v Version) Table(ctx context.Context) (*Table, error) {
	part, err := v.point.Parts[0].Root.partOf(ctx, v.table)
	if err != nil {
		return nil, err
	}
	return &Table{Point: v.point, Parts: []Part{part}}, nil
}

// Label is the source's own name for the table's version. It is empty if there is none, as in a root or a union.
// isOnlyName is set if no snapshot's number stands for that version in every process.
func (t *Table) Label() (label string, isOnlyName bool) {
	version := t.Parts[0].version
	if version == nil || t.Point.Lake.IsUnion() {
		return "", false
	}
	_, isSnapshot := version.Snapshot()
	return version.Label(), !isSnapshot
}
