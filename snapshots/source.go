package snapshots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// A Root may show a source: another system's lake. Its snapshots and names are then the source's own. The files of a
// table lie in a mirror, which is a small root that is no member of the set, and which the table's Part belongs to.

type (
	// Sources opens other systems' lakes. The package writer/mirror has one.
	Sources = foreign.Opener
	// SourceStatus has a source's kind, its notices, the work in progress and the tables that fail.
	SourceStatus = foreign.Status
)

// ErrUnreadable marks a source's table, or a version of one, that cannot be shown exactly.
var ErrUnreadable = foreign.ErrUnreadable

// source is nil for one of rlfs's own roots, for a mirror, and for whatever has not been reached yet.
func (r *Root) source() foreign.Lake {
	if r.mirror != nil {
		return nil
	}
	return r.follower.Source()
}

// IsSource reports whether the root shows another system's lake.
func (r *Root) IsSource() bool { return r.source() != nil }

// HasSource reports whether any of the lake's roots shows another system's lake.
func (l *Lake) HasSource() bool { return slices.ContainsFunc(l.Roots(), (*Root).IsSource) }

// Losses grows whenever files of the lake's sources have to be looked up again, by their names. It is plumbing.
func (l *Lake) Losses() (losses uint64) {
	for _, root := range l.Roots() {
		if source := root.source(); source != nil {
			losses += source.Losses()
		}
	}
	return losses
}

// Unreadable says, by their names, why some of the sources' tables could not be shown when that was last tried. It opens none.
func (l *Lake) Unreadable() map[string]string {
	unreadable := map[string]string{}
	for _, root := range l.Roots() {
		if !root.IsSource() {
			continue
		}
		for name, why := range root.SourceStatus().Failed {
			if strings.Contains(why, ErrUnreadable.Error()) { // and not an outage, say
				unreadable[name] = why
			}
		}
	}
	return unreadable
}

// SourceStatus is nil unless the root shows another system's lake.
func (r *Root) SourceStatus() *SourceStatus {
	source := r.source()
	if source == nil {
		return nil
	}
	return new(source.Status())
}

// openSource is tried when a place has turned out to hold no root.
func (r *Root) openSource(ctx context.Context, text string, noRoot error) (foreign.Lake, error) {
	options := r.roots.Options
	lake, err := options.Sources.Open(ctx, text, foreign.Host{
		Places: r.places,
		Caches: r.roots.caches,
		Cache:  r.roots.Cache,
		Memory: options.Memory,
		Logger: options.Logger,
	})
	if errors.Is(err, foreign.ErrNothing) && errors.Is(noRoot, lsm.ErrNoLake) {
		return nil, fmt.Errorf("%w; check the path, or make one with rlfs init", err)
	}
	return lake, err
}

// askIndex puts a question about snapshots or names to the root's catalog, or to its source.
func askIndex[T any](ctx context.Context, r *Root, question func(foreign.Index) (T, error)) (T, error) {
	if r.mirror == nil && r.Head() == nil {
		if err := r.Sync(ctx, 0); err != nil {
			var none T
			return none, err
		}
	}
	if source := r.source(); source != nil {
		return question(source)
	}
	return catalog.Ask(ctx, r.Read, func(c *catalog.Catalog) (T, error) { return question(c) })
}

// checkKept fails unless the root has a snapshot.
func (s Snapshot) checkKept(ctx context.Context) error {
	_, err := askIndex(ctx, s.Root, func(index foreign.Index) (struct{}, error) { return struct{}{}, index.CheckKept(ctx, s.Number) })
	return err
}

// rootOf returns the Root that reads one of the source's mirrors. There is one for each, until that is lost.
func (r *Root) rootOf(mirror foreign.Mirror) *Root {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.mirrors[mirror]; known != nil {
		return known
	}

	maps.DeleteFunc(r.mirrors, func(other foreign.Mirror, _ *Root) bool { return other.IsLost() })
	r.mirrors[mirror] = &Root{
		Name:     r.Name,
		id:       rootsOpened.Add(1),
		roots:    r.roots,
		places:   r.places,
		follower: r.follower,
		mirror:   mirror,
		origin:   r,
		tables:   map[uint64]*TableData{},
	}
	return r.mirrors[mirror]
}

// member is the root of the set that a root is, or is a mirror or a branch of.
func (r *Root) member() *Root { return cmp.Or(r.origin, r.trunk, r) }

// IsMirrored reports whether the part is a source's table.
func (p Part) IsMirrored() bool { return p.version != nil }

// partOf takes in one of the source's tables, unless a mirror has it.
func (r *Root) partOf(ctx context.Context, table foreign.Table) (Part, error) {
	part, err := r.tryPartOf(ctx, table)
	if errors.Is(err, ErrGone) { // the mirror was lost just now, and another is made
		return r.tryPartOf(ctx, table)
	}
	return part, err
}

func (r *Root) tryPartOf(ctx context.Context, table foreign.Table) (Part, error) {
	place, err := table.Open(ctx)
	if err != nil {
		return Part{}, err
	}
	part, err := Snapshot{Root: r.rootOf(place.Mirror), Number: place.Snapshot}.part(ctx, place.Table)
	if err != nil {
		return Part{}, err
	}
	if part.State == nil {
		return Part{}, fault.NotFound.Errorf("there is no table %s at that version", table.Name())
	}
	part.version = table
	return part, nil
}
