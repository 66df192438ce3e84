package tree

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// place is where in history a part of the tree is: at one point for good, or at the head.
type place struct {
	*Tree
	lake *snapshots.Lake
	// lakePath leads from the top of the tree to the lake's. It is empty if they are the same.
	lakePath string
	// pinned is nil at the head.
	pinned *snapshots.Point
}

func (p place) isLive() bool { return p.pinned == nil }

// mayChange reports whether a front must not remember the place's nodes for good. What a source's pinned path holds stays
// the same, but it may come to lie in another mirror, and the source may be replaced.
func (p place) mayChange() bool { return p.isLive() || p.lake.HasSource() }

// filesVersion is that of a folder of data files. A front then forgets them when they have to be found again.
func (p place) filesVersion() vfs.Version { return vfs.Version{Instance: p.lake.Losses()} }

func (p place) at(point snapshots.Point) place {
	p.pinned = &point
	return p
}

// freshness is how hard to try for the head.
type freshness int

const (
	// known asks the store nothing.
	known freshness = iota
	// recent asks it, but does not wait long.
	recent
	// current has every commit older than the staleness.
	current
	// latest has every commit.
	latest
)

// point returns the place's point. If tables are named, only their roots need answer.
func (p place) point(ctx context.Context, wanted freshness, tables ...names.Table) (snapshots.Point, error) {
	if !p.isLive() {
		if err := p.pinned.Check(ctx); err != nil {
			return snapshots.Point{}, err
		}
		return *p.pinned, nil
	}

	pins := vfs.PinsIn(ctx)
	pin := "/" + p.lakePath // which is no link's path
	if label, isPinned := pins.Get(pin); isPinned {
		return p.lake.At(ctx, label)
	}
	head, err := p.head(ctx, wanted, tables)
	if err != nil {
		return snapshots.Point{}, err
	}
	if pins != nil && wanted >= current {
		pins.Set(pin, head.Label())
	}
	return head, nil
}

func (p place) head(ctx context.Context, wanted freshness, tables []names.Table) (snapshots.Point, error) {
	switch {
	case wanted == known:
		return p.lake.Known(ctx)
	case wanted == recent:
		return p.lake.Recent(ctx)
	case wanted == latest:
		return p.lake.Latest(ctx)
	case len(tables) > 0:
		return p.lake.HeadFor(ctx, tables...)
	default:
		return p.lake.Head(ctx)
	}
}

// knownFirst looks for something without asking the store, and asks only if it is not there. So a path
// through the live tree to a cached snapshot works while the store is down.
func knownFirst[T any](p place, find func(freshness) (T, error)) (T, error) {
	found, err := find(known)
	if err == nil || !p.isLive() {
		return found, err
	}

	found, err = find(current)
	if fault.NotFound.Is(err) && p.options.IsOneOfMany {
		return find(latest)
	}
	return found, err
}

// dir starts a directory that is live if the place is, and has the time of the place's snapshot.
func (p place) dir() *vfs.Dir { return &vfs.Dir{Live: p.mayChange(), ModTime: p.modTime} }

func (p place) modTime(ctx context.Context) (time.Time, error) {
	point, err := p.point(ctx, recent)
	if err != nil && p.isLive() { // a root that has never answered must not make the mount point look broken
		return p.started, nil
	}
	if err != nil {
		return time.Time{}, err
	}
	return point.Time(ctx)
}
