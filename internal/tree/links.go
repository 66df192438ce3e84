package tree

import (
	"context"
	"net/url"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// linkTo is a link to a point's folder. The way up leads from the link's folder to the lake's top.
func linkTo(ctx context.Context, wayUp string, point snapshots.Point) (vfs.Node, error) {
	modified, err := point.Time(ctx)
	if err != nil {
		return nil, err
	}
	return &vfs.Link{Target: wayUp + snapshotsName + "/" + point.Label(), ModTime: modified}, nil
}

// headLink is @head.
func (p place) headLink(ctx context.Context) (vfs.Node, error) {
	point, err := p.lake.Latest(ctx)
	if err != nil {
		return nil, err
	}
	return linkTo(ctx, "", point)
}

// tagsDir is @tag.
func (p place) tagsDir() *vfs.Dir {
	dir := p.dir()
	dir.Open = p.listTags
	dir.Lookup = p.lookupTag
	return dir
}

func (p place) listTags(ctx context.Context) (vfs.Listing, error) {
	tags, err := p.lake.Tags(ctx)
	if err != nil {
		return vfs.Listing{}, err
	}
	entries := make([]vfs.Entry, len(tags))
	for i, tag := range tags {
		entries[i] = vfs.Entry{Name: names.Escape(tag), Type: vfs.Symlink}
	}
	return fixedListing(entries), nil
}

func (p place) lookupTag(ctx context.Context, segment string) (vfs.Node, error) {
	name, ok := names.Unescape(segment)
	if !ok {
		return nil, mistyped("there is no tag %q; in a path it is spelled %s", segment, names.Escape(segment))
	}
	point, err := p.lake.AtTag(ctx, name)
	if err != nil {
		return nil, noted(err)
	}
	return linkTo(ctx, "../", point)
}

// timesDir is @time.
func (p place) timesDir() *vfs.Dir {
	dir := p.dir()
	dir.Open = listNothing
	dir.Lookup = p.lookupTime
	return dir
}

func (p place) lookupTime(ctx context.Context, segment string) (vfs.Node, error) {
	// Spark cannot have a colon in a path, so it may be escaped. A bad escape gives "", which is no instant.
	text, _ := url.PathUnescape(segment)
	instant, ok := snapshots.ParseInstant(text)
	if !ok {
		return nil, mistyped("%q is not an instant; write a date, such as 2026-12-25, or a time with its zone, such as 2026-12-25T10:00:00+01:00 or 20261225T100000Z", segment)
	}
	point, err := p.lake.AtTime(ctx, instant)
	if err != nil {
		return nil, noted(err)
	}
	return linkTo(ctx, "../", point)
}
