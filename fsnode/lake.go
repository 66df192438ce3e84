package fsnode

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/snapshots"
)

const snapshotsName = "@snapshot"

// lakeDir is a lake's top, with any entries of the mount's own.
func (p place) lakeDir(own []child) *kernel.Dir {
	return p.schemasDir(slices.Concat([]child{
		{name: snapshotsName, kind: kernel.Directory, unlisted: p.HideHistory, node: ready(p.snapshotsDir())},
		{name: "@head", kind: kernel.Symlink, node: p.headLink},
		{name: "@tag", kind: kernel.Directory, node: ready(p.tagsDir())},
		{name: "@time", kind: kernel.Directory, node: ready(p.timesDir())},
		{name: "@log.jsonl", unlisted: true, node: p.log},
		{name: "@changes", kind: kernel.Directory, unlisted: true, node: ready(p.changesDir())},
	}, own))
}

// dir starts a directory that is live if the place is, and has the time of the place's snapshot.
func (p place) dir() *kernel.Dir {
	return &kernel.Dir{Live: p.isLive(), ModTime: func(ctx context.Context) (time.Time, error) {
		point, err := p.point(ctx, recent)
		if err != nil && p.isLive() { // a root that has never answered must not make the mount point look broken
			return p.started, nil
		} else if err != nil {
			return time.Time{}, err
		}
		return point.Time(ctx)
	}}
}

// schemasDir holds the schemas at a place, @views.sql, and other entries.
func (p place) schemasDir(others []child) *kernel.Dir {
	others = append(others, child{name: "@views.sql", node: p.views})
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		point, err := p.point(ctx, current)
		return listing(point.Label(), func(ctx context.Context) ([]kernel.Entry, error) {
			schemas, err := point.Schemas(ctx)
			entries := listed(others)
			for _, schema := range schemas {
				entries = append(entries, kernel.Entry{Name: names.Escape(schema.GetName()), Type: kernel.Directory})
			}
			return entries, err
		}), err
	}
	dir.Lookup = func(ctx context.Context, segment string) (kernel.Node, error) {
		if c := find(others, segment); c != nil {
			return c.node(ctx)
		}
		name, ok := names.Unescape(segment)
		if !ok {
			return nil, noSuchChild(others, segment)
		}
		_, err := knownFirst(p, func(wanted freshness) (snapshots.Point, error) { return p.schemaAt(ctx, wanted, name) })
		return p.schemaDir(name), err
	}
	return dir
}

// snapshotsDir is @snapshot. A union's lists nothing: any number of each root goes with any of the others'.
func (p place) snapshotsDir() *kernel.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		head, err := p.point(ctx, current)
		if err != nil || p.lake.IsUnion() {
			return fixedListing(nil), err
		}
		return kernel.Listing{Version: keptVersion(head), Entries: func(ctx context.Context) (kernel.Entries, error) {
			var numbers []int64
			err := head.Parts[0].Root.Read(ctx, func(c *catalog.Catalog) (err error) {
				numbers, err = c.Kept(ctx, head.Parts[0].Number)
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
		frozen := p.at(point)
		snapshot := frozen.schemasDir([]child{{name: "@info.json", node: frozen.info}})
		snapshot.Expires, snapshot.Version = true, point.RootsID()
		return snapshot, nil
	}
	return dir
}

// keptVersion is equal for two heads only if the same snapshots are kept.
func keptVersion(head snapshots.Point) string {
	version := head.Label()
	for _, part := range head.Parts {
		version += fmt.Sprint(" ", part.Root.Known().Head.RetentionChanges)
	}
	return version
}

func numbered(numbers []int64) kernel.Entries {
	return kernel.Entries{Len: len(numbers), At: func(i int) kernel.Entry {
		return kernel.Entry{Name: strconv.FormatInt(numbers[i], 10), Type: kernel.Directory}
	}}
}

func link(ctx context.Context, prefix string, point snapshots.Point) (kernel.Node, error) {
	modified, err := point.Time(ctx)
	if err != nil {
		return nil, err
	}
	return &kernel.Link{Target: prefix + snapshotsName + "/" + point.Label(), ModTime: modified}, nil
}

func (p place) headLink(ctx context.Context) (kernel.Node, error) {
	point, err := p.lake.Latest(ctx)
	if err != nil {
		return nil, err
	}
	return link(ctx, "", point)
}

// tagsDir is @tag.
func (p place) tagsDir() *kernel.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		tags, err := p.lake.Tags(ctx)
		entries := make([]kernel.Entry, len(tags))
		for i, tag := range tags {
			entries[i] = kernel.Entry{Name: names.Escape(tag), Type: kernel.Symlink}
		}
		return fixedListing(entries), err
	}
	dir.Lookup = func(ctx context.Context, segment string) (kernel.Node, error) {
		name, ok := names.Unescape(segment)
		if !ok {
			return nil, mistyped("there is no tag %q; in a path it is spelled %s", segment, names.Escape(segment))
		}
		point, err := p.lake.AtTag(ctx, name)
		if err != nil {
			return nil, noted(err)
		}
		return link(ctx, "../", point)
	}
	return dir
}

func nothingListed(context.Context) (kernel.Listing, error) { return fixedListing(nil), nil }

// timesDir is @time.
func (p place) timesDir() *kernel.Dir {
	dir := p.dir()
	dir.Open, dir.Lookup = nothingListed, func(ctx context.Context, segment string) (kernel.Node, error) {
		text, _ := url.PathUnescape(segment) // Spark cannot have a colon in a path
		instant, ok := snapshots.ParseInstant(text)
		if !ok {
			return nil, mistyped("%q is not an instant; write a date, such as 2026-12-25, or a time with its zone, such as 2026-12-25T10:00:00+01:00 or 20261225T100000Z", segment)
		}
		point, err := p.lake.AtTime(ctx, instant)
		if err != nil {
			return nil, noted(err)
		}
		return link(ctx, "../", point)
	}
	return dir
}
