package snapshots

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
)

// Lake is one root, or the union of all.
type Lake struct {
	roots *Roots
	only  *Root
}

// IsUnion reports whether the lake's snapshots are named like a-12,b-40.
func (l *Lake) IsUnion() bool { return l.only == nil }

// Roots returns the lake's roots, by name.
func (l *Lake) Roots() []*Root {
	if l.only != nil {
		return []*Root{l.only}
	}
	return l.roots.All()
}

// each works on all items at once, and waits for them. There is usually an item for each root, and usually one root.
func each[T any](items []T, work func(i int, item T) error) error {
	if len(items) == 1 {
		return work(0, items[0])
	}
	var group errgroup.Group
	for i, item := range items {
		group.Go(func() error { return work(i, item) })
	}
	return group.Wait()
}

// resolve makes a point out of a snapshot of each root.
func (l *Lake) resolve(pick func(*Root) (int64, error)) (Point, error) {
	roots := l.Roots()
	parts := make([]Snapshot, len(roots))
	err := each(roots, func(i int, root *Root) error {
		number, err := pick(root)
		if err != nil {
			return l.inRoot(root, err)
		}
		parts[i] = Snapshot{Root: root, Number: number}
		return nil
	})
	if err != nil {
		return Point{}, err
	}
	return Point{Lake: l, Parts: parts}, nil
}

// inRoot says which root of a union an error is from.
func (l *Lake) inRoot(root *Root, err error) error {
	if l.IsUnion() {
		return fmt.Errorf("root %s: %w", root.Name, err)
	}
	return err
}

// head is each root's known head after a sync.
func (l *Lake) head(sync func(*Root) error) (Point, error) {
	return l.resolve(func(root *Root) (int64, error) {
		if err := sync(root); err != nil {
			return 0, err
		}
		return root.Head().Snapshot, nil
	})
}

// Head has every commit older than the staleness.
func (l *Lake) Head(ctx context.Context) (Point, error) {
	return l.head(func(root *Root) error { return root.follower.Fresh(ctx) })
}

// Latest asks the store first, whatever the staleness.
func (l *Lake) Latest(ctx context.Context) (Point, error) {
	return l.head(func(root *Root) error { return root.Sync(ctx, 0) })
}

// Known is the head as it was last seen.
func (l *Lake) Known(ctx context.Context) (Point, error) {
	return l.head(func(root *Root) error {
		if root.Head() == nil {
			return root.follower.Fresh(ctx)
		}
		return nil
	})
}

// Recent is Head if the stores answer promptly, and otherwise Known.
func (l *Lake) Recent(ctx context.Context) (Point, error) {
	return l.head(func(root *Root) error { return root.follower.FreshIfQuick(ctx) })
}

// HeadFor is Head as far as some tables go. In a union, a root that cannot be reached matters only
// if it had one of them when it was last seen, or if no other root has that table.
func (l *Lake) HeadFor(ctx context.Context, tables ...TableName) (Point, error) {
	if !l.IsUnion() {
		return l.Head(ctx)
	}

	point, err := l.head(func(root *Root) error {
		matters := slices.ContainsFunc(tables, func(name TableName) bool { return root.mayHave(ctx, name) })
		if matters {
			return root.follower.Fresh(ctx)
		}
		return root.follower.FreshIfQuick(ctx)
	})
	if err != nil {
		return Point{}, err
	}

	for _, name := range tables {
		isSomewhere := slices.ContainsFunc(point.Parts, func(s Snapshot) bool { return s.Root.mayHave(ctx, name) })
		if !isSomewhere { // a root that was passed over may have made it since
			return l.Head(ctx)
		}
	}
	return point, nil
}

// mayHave reports whether the root had a name when it was last seen, or cannot tell.
func (r *Root) mayHave(ctx context.Context, name TableName) bool {
	bound, err := askIndex(ctx, r, func(index foreign.Index) (*catalog.Name, error) { return index.Lookup(ctx, r.Head().Snapshot, name) })
	return err != nil || bound != nil
}
