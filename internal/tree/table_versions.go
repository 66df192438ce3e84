package tree

import (
	"context"
	"strconv"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// A source's table is taken in when its files, or a text about them, are first wanted. Nothing here does that.

const versionsName = "@version"

// checkName is checkExists by the source's names alone.
func (p tablePlace) checkName(ctx context.Context) error {
	if p.version != nil || p.resolved != nil {
		return nil
	}
	_, err := knownFirst(p.place, func(wanted freshness) (*catalog.Name, error) {
		point, err := p.point(ctx, wanted, p.name)
		if err != nil {
			return nil, err
		}
		bound, err := point.Lookup(ctx, p.name)
		if err != nil {
			return nil, err
		}
		if bound.View != nil || bound.GetName() != p.name.Name {
			return nil, errNoEntry
		}
		return bound, nil
	})
	return err
}

// unopenedDir is dir, except that for a source's table it has the time of the lake or the version.
func (p tablePlace) unopenedDir() *vfs.Dir {
	if !p.lake.HasSource() {
		return p.dir()
	}

	dir := p.place.dir()
	if p.version != nil {
		dir.ModTime = func(ctx context.Context) (time.Time, error) {
			version, err := p.version(ctx)
			if err != nil {
				return time.Time{}, err
			}
			return version.Time(), nil
		}
	}
	return dir
}

// versionHere returns the version that the table has at the place.
func (p tablePlace) versionHere(ctx context.Context, wanted freshness) (snapshots.Version, error) {
	point, err := p.point(ctx, wanted, p.name)
	if err != nil {
		return snapshots.Version{}, err
	}
	return point.Version(ctx, p.name)
}

// versionsDir is @version.
func (p tablePlace) versionsDir() *vfs.Dir {
	dir := p.unopenedDir()
	dir.Open = p.listVersions
	dir.Lookup = p.lookupVersion
	return dir
}

func (p tablePlace) listVersions(ctx context.Context) (vfs.Listing, error) {
	now, err := p.versionHere(ctx, current)
	if err != nil {
		return vfs.Listing{}, err
	}
	labels, err := now.Labels(ctx)
	if err != nil {
		return vfs.Listing{}, err
	}

	entries := make([]vfs.Entry, len(labels))
	for i, label := range labels {
		entries[i] = vfs.Entry{Name: names.Escape(label.Name), Type: vfs.Directory}
		if label.IsAlias {
			entries[i].Type = vfs.Symlink
		}
	}
	return fixedListing(entries), nil
}

func (p tablePlace) lookupVersion(ctx context.Context, segment string) (vfs.Node, error) {
	label, ok := names.Unescape(segment)
	if !ok {
		return nil, mistyped("there is no version %q; in a path it is spelled %s", segment, names.Escape(segment))
	}
	find := func(ctx context.Context, first freshness) (snapshots.Version, error) {
		return knownFirst(p.place, func(wanted freshness) (snapshots.Version, error) {
			now, err := p.versionHere(ctx, max(wanted, first))
			if err != nil {
				return snapshots.Version{}, err
			}
			return now.Labelled(ctx, label)
		})
	}

	version, err := find(ctx, recent) // a branch moves, and a source may be replaced
	if err != nil {
		return nil, noted(err)
	}
	if version.Label() != label {
		return &vfs.Link{Target: names.Escape(version.Label()), ModTime: version.Time()}, nil
	}
	return p.dirOfVersion(func(ctx context.Context) (snapshots.Version, error) { return find(ctx, known) }), nil
}

// dirOfVersion is the table's folder at a version.
func (p tablePlace) dirOfVersion(find func(context.Context) (snapshots.Version, error)) *vfs.Dir {
	return tablePlace{place: p.at(snapshots.Point{Lake: p.lake}), name: p.name, version: find}.tableDir()
}

// listSourcePast is listPast for a source's table.
func (p tablePlace) listSourcePast(ctx context.Context) (vfs.Listing, error) {
	now, err := p.versionHere(ctx, current)
	if err != nil {
		return vfs.Listing{}, err
	}
	numbers, err := now.Snapshots(ctx)
	if err != nil {
		return vfs.Listing{}, err
	}

	segments := make([]string, len(numbers))
	for i, number := range numbers {
		segments[i] = strconv.FormatInt(number, 10)
	}
	return fixedListing(folderEntries(segments)), nil
}

// lookupSourcePast is lookupPast for a source's table.
func (p tablePlace) lookupSourcePast(ctx context.Context, label string) (vfs.Node, error) {
	point, err := p.lake.At(ctx, label)
	if err != nil {
		return nil, noted(err)
	}
	find := func(ctx context.Context) (snapshots.Version, error) {
		now, err := p.versionHere(ctx, known)
		if err != nil {
			return snapshots.Version{}, err
		}
		return now.At(ctx, point)
	}

	if _, err := find(ctx); err != nil {
		return nil, noted(err)
	}
	return p.dirOfVersion(find), nil
}
