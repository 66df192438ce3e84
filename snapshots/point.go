package snapshots

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Snapshot is one snapshot of one root.
type Snapshot struct {
	Root   *Root
	Number int64
}

// Read is Root.Read, unless the snapshot has expired.
func (s Snapshot) Read(ctx context.Context, work func(*catalog.Catalog) error) error {
	return s.Root.Read(ctx, func(c *catalog.Catalog) error {
		if err := c.CheckKept(ctx, s.Number); err != nil {
			return err
		}
		return work(c)
	})
}

// Record returns the snapshot's time, author, message and changes.
func (s Snapshot) Record(ctx context.Context) (record catalog.Snapshot, err error) {
	err = s.Root.Read(ctx, func(c *catalog.Catalog) error {
		record, err = c.Snapshot(ctx, s.Number)
		return err
	})
	return record, err
}

// Point is a snapshot of each of a lake's roots, or of those that its label names.
type Point struct {
	Lake  *Lake
	Parts []Snapshot
}

// Label is the point's name under @snapshot.
func (p Point) Label() string {
	parts := make([]string, len(p.Parts))
	for i, s := range p.Parts {
		if parts[i] = strconv.FormatInt(s.Number, 10); p.Lake.IsUnion() {
			parts[i] = s.Root.Name + "-" + parts[i]
		}
	}
	return strings.Join(parts, ",")
}

// RootsID tells a point from one of the same label whose roots have since been replaced by others.
func (p Point) RootsID() string {
	ids := make([]string, len(p.Parts))
	for i, s := range p.Parts {
		ids[i] = strconv.FormatUint(s.Root.ID(), 10)
	}
	return strings.Join(ids, ",")
}

// Check fails if the point has expired, or a root of it has left the set.
func (p Point) Check(ctx context.Context) error {
	for _, s := range p.Parts {
		if p.Lake.roots.Root(s.Root.Name) != s.Root {
			return fault.NotFound.Errorf("the root %s has been removed", s.Root.Name)
		}
		if err := s.Read(ctx, func(*catalog.Catalog) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

// Time is that of the point's newest snapshot.
func (p Point) Time(ctx context.Context) (time.Time, error) {
	times := make([]int64, len(p.Parts))
	err := each(p.Parts, func(i int, s Snapshot) error {
		if head := s.Root.Known().Head; head.Snapshot == s.Number {
			times[i] = head.Micros
			return nil
		}
		record, err := s.Record(ctx)
		times[i] = record.GetMicros()
		return err
	})
	return time.UnixMicro(slices.Max(times)), err
}

// gather joins what each root has under names that differ at most in case. The first root's spelling stands.
func gather[T any](ctx context.Context, p Point, list func(*catalog.Catalog, int64) ([]T, error), key func(T) string) ([]T, error) {
	lists := make([][]T, len(p.Parts))
	err := each(p.Parts, func(i int, s Snapshot) error {
		return s.Read(ctx, func(c *catalog.Catalog) (err error) {
			lists[i], err = list(c, s.Number)
			return err
		})
	})
	all := slices.Concat(lists...)
	if len(lists) > 1 {
		slices.SortStableFunc(all, func(a, b T) int { return strings.Compare(names.Fold(key(a)), names.Fold(key(b))) })
		all = slices.CompactFunc(all, func(a, b T) bool { return names.Fold(key(a)) == names.Fold(key(b)) })
	}
	return all, err
}

// Schemas lists the schemas.
func (p Point) Schemas(ctx context.Context) ([]catalog.Name, error) {
	return gather(ctx, p, func(c *catalog.Catalog, n int64) ([]catalog.Name, error) { return c.Schemas(ctx, n) }, catalog.Name.GetName)
}

// Names lists a schema's tables and views.
func (p Point) Names(ctx context.Context, schema string) ([]catalog.Name, error) {
	return gather(ctx, p, func(c *catalog.Catalog, n int64) ([]catalog.Name, error) { return c.Names(ctx, n, schema) }, catalog.Name.GetName)
}

// members lists the tables and views of every schema.
func (p Point) members(ctx context.Context) ([]catalog.Member, error) {
	return gather(ctx, p, func(c *catalog.Catalog, n int64) ([]catalog.Member, error) { return c.Members(ctx, n) },
		func(m catalog.Member) string { return m.Name.Schema + "\x00" + m.Name.Name })
}

// bindings returns what each root has under a name.
func (p Point) bindings(ctx context.Context, find func(*catalog.Catalog, int64) (*catalog.Name, error)) (found []*catalog.Name, first *catalog.Name, err error) {
	found = make([]*catalog.Name, len(p.Parts))
	err = each(p.Parts, func(i int, s Snapshot) error {
		return s.Read(ctx, func(c *catalog.Catalog) (err error) {
			found[i], err = find(c, s.Number)
			return err
		})
	})
	return found, cmp.Or(found...), err
}

// Schema returns the spelling of a schema's name, given in any case.
func (p Point) Schema(ctx context.Context, name string) (string, error) {
	_, first, err := p.bindings(ctx, func(c *catalog.Catalog, n int64) (*catalog.Name, error) { return c.Schema(ctx, n, name) })
	if err != nil || first == nil {
		return "", cmp.Or(err, fault.NotFound.Errorf("there is no schema %s at snapshot %s", name, p.Label()))
	}
	return first.GetName(), nil
}

// Lookup returns the table or view of a name, given in any case, as the first root that has it knows it.
func (p Point) Lookup(ctx context.Context, name names.Table) (*catalog.Name, error) {
	_, first, err := p.lookup(ctx, name)
	return first, err
}

func (p Point) lookup(ctx context.Context, name names.Table) ([]*catalog.Name, *catalog.Name, error) {
	found, first, err := p.bindings(ctx, func(c *catalog.Catalog, n int64) (*catalog.Name, error) { return c.Lookup(ctx, n, name) })
	if err == nil && first == nil {
		err = fault.NotFound.Errorf("there is no table or view %s at snapshot %s", name, p.Label())
	}
	return found, first, err
}

// Table returns the table of a name, given in any case. It fails if its roots disagree on its columns.
func (p Point) Table(ctx context.Context, name names.Table) (*Table, error) {
	found, first, err := p.lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	if first.View != nil {
		return nil, fault.NotFound.Errorf("%s is a view, not a table", name)
	}
	ids := map[*Root]uint64{}
	for i, bound := range found {
		if bound != nil && bound.View != nil {
			return nil, fmt.Errorf("%w: %s is a view in root %s, and a table in another", ErrDisagree, name, p.Parts[i].Root.Name)
		} else if bound != nil {
			ids[p.Parts[i].Root] = bound.TableId
		}
	}
	return p.tableByID(ctx, ids)
}
