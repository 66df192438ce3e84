package snapshots

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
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

// each does something for every root at once.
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
	point := Point{Lake: l, Parts: make([]Snapshot, len(roots))}
	return point, each(roots, func(i int, root *Root) (err error) {
		point.Parts[i].Root = root
		if point.Parts[i].Number, err = pick(root); err != nil && l.IsUnion() {
			err = fmt.Errorf("root %s: %w", root.Name, err)
		}
		return err
	})
}

func (l *Lake) head(sync func(*Root) error) (Point, error) {
	return l.resolve(func(root *Root) (int64, error) {
		if err := sync(root); err != nil {
			return 0, err
		}
		return root.Known().Head.Snapshot, nil
	})
}

// Head has every commit older than the staleness.
func (l *Lake) Head(ctx context.Context) (Point, error) {
	return l.head(func(root *Root) error { return root.fresh(ctx) })
}

// Latest asks the store first, whatever the staleness.
func (l *Lake) Latest(ctx context.Context) (Point, error) {
	return l.head(func(root *Root) error { return root.Sync(ctx, 0) })
}

// Known is the head as it was last seen.
func (l *Lake) Known(ctx context.Context) (Point, error) {
	return l.head(func(root *Root) error {
		if root.Known() == nil {
			return root.fresh(ctx)
		}
		return nil
	})
}

// briefWait is how long an answer that can do without a root's newest head waits for it.
const briefWait = 1500 * time.Millisecond

// freshIfQuick is Fresh, unless the root has been reached before and is now slow or failing.
func (r *Root) freshIfQuick(ctx context.Context) error {
	if r.Known() == nil {
		return r.fresh(ctx)
	}
	wait := briefWait
	if _, failing := r.Health(); failing != nil || r.isStuck() {
		wait = briefWait / 30 // long enough for a store that has come back, most times
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = r.fresh(ctx) // Health has the error
	return nil
}

func (r *Root) isStuck() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.running != nil && time.Since(r.running.began) > briefWait
}

// Recent is Head if the stores answer promptly, and otherwise Known.
func (l *Lake) Recent(ctx context.Context) (Point, error) {
	return l.head(func(root *Root) error { return root.freshIfQuick(ctx) })
}

// HeadFor is Head as far as some tables go. In a union, a root that cannot be reached matters only
// if it had one of them when it was last seen, or if no other root has that table.
func (l *Lake) HeadFor(ctx context.Context, tables ...names.Table) (Point, error) {
	if !l.IsUnion() {
		return l.Head(ctx)
	}
	holds := func(root *Root, name names.Table) (found bool) {
		err := root.Read(ctx, func(c *catalog.Catalog) error {
			bound, err := c.Lookup(ctx, c.Head.Snapshot, name)
			found = bound != nil
			return err
		})
		return found || err != nil
	}
	point, err := l.head(func(root *Root) error {
		if slices.ContainsFunc(tables, func(name names.Table) bool { return holds(root, name) }) {
			return root.fresh(ctx)
		}
		return root.freshIfQuick(ctx)
	})
	for _, name := range tables {
		if err == nil && !slices.ContainsFunc(point.Parts, func(s Snapshot) bool { return holds(s.Root, name) }) {
			return l.Head(ctx)
		}
	}
	return point, err
}

// At resolves a snapshot's label: a number or, in a union, one for each of some roots. A number past
// the known head makes it ask the store.
func (l *Lake) At(ctx context.Context, label string) (Point, error) {
	point := Point{Lake: l}
	for part := range strings.SplitSeq(label, ",") {
		root, digits := l.only, part
		if dash := strings.LastIndexByte(part, '-'); l.IsUnion() && dash > 0 {
			root, digits = l.roots.Root(part[:dash]), part[dash+1:]
		}
		number, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || number < 0 || digits != strconv.FormatInt(number, 10) || root == nil || slices.ContainsFunc(point.Parts, func(s Snapshot) bool { return s.Root == root }) {
			return point, l.badLabel(label)
		}
		point.Parts = append(point.Parts, Snapshot{root, number})
	}
	slices.SortFunc(point.Parts, func(a, b Snapshot) int { return strings.Compare(a.Root.Name, b.Root.Name) })
	return point, each(point.Parts, func(_ int, s Snapshot) error {
		var err error
		if known := s.Root.Known(); known == nil || s.Number > known.Head.Snapshot {
			err = s.Root.Sync(ctx, 0)
		} else if s.Root.Location().IsLocal() { // it costs next to nothing there to know of an expiry at once
			err = s.Root.freshIfQuick(ctx)
		}
		if err == nil {
			_, err = s.Record(ctx)
		}
		return err
	})
}

// badLabel says how this lake's snapshots are named.
func (l *Lake) badLabel(label string) error {
	if !l.IsUnion() {
		return fault.NotFound.Errorf("there is no snapshot %q; a snapshot is a number", label)
	}
	var example []string
	for _, root := range l.Roots() {
		example = append(example, root.Name+"-0")
	}
	return fault.NotFound.Errorf("there is no snapshot %q; a snapshot is a number for each root, such as %s", label, strings.Join(example, ","))
}

// AtTime is each root's last snapshot at or before an instant.
func (l *Lake) AtTime(ctx context.Context, instant time.Time) (Point, error) {
	return l.resolve(func(root *Root) (number int64, err error) {
		// Times never go back, so a later snapshot that is known settles it.
		if known := root.Known(); known == nil || known.Head.Micros <= instant.UnixMicro() {
			if err := root.fresh(ctx); err != nil {
				return 0, err
			}
		}
		err = root.Read(ctx, func(c *catalog.Catalog) (err error) {
			if number, err = c.AtTime(ctx, instant); err == nil {
				err = c.CheckKept(ctx, number)
			}
			return err
		})
		return number, err
	})
}

// AtTag is the snapshot that a tag, spelled exactly, names in each root.
func (l *Lake) AtTag(ctx context.Context, name string) (Point, error) {
	return l.resolve(func(root *Root) (number int64, err error) {
		if err := root.fresh(ctx); err != nil {
			return 0, err
		}
		err = root.Read(ctx, func(c *catalog.Catalog) error {
			tag, err := c.Tag(ctx, name)
			if number = tag.GetSnapshot(); err == nil && tag.GetName() != name {
				return fault.NotFound.Errorf("there is no tag %q", name)
			}
			return err
		})
		return number, err
	})
}

// Tags lists the tags that every root has.
func (l *Lake) Tags(ctx context.Context) (common []string, err error) {
	head, err := l.Head(ctx)
	for i := 0; err == nil && i < len(head.Parts); i++ {
		err = head.Parts[i].Root.Read(ctx, func(c *catalog.Catalog) error {
			tags, err := c.Tags(ctx)
			var own []string
			for _, tag := range tags {
				if i == 0 || slices.Contains(common, tag.Name) {
					own = append(own, tag.Name)
				}
			}
			if err == nil {
				common = own
			}
			return err
		})
	}
	return common, err
}

// ParseInstant reads RFC 3339, 20261225T100000Z, or a date, which stands for its midnight in UTC.
func ParseInstant(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "20060102T150405Z0700", time.DateOnly} {
		if instant, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return instant, true
		}
	}
	return time.Time{}, false
}
