package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
)

type resolver struct {
	roots *snapshots.Roots
	// label, if set, is the snapshot to read, rather than the head.
	label string
	// numbers has the snapshot of each root that the label names, or that the query has met.
	numbers map[*snapshots.Root]int64
	// added holds the folded names of what is in inputs.
	added  map[Name]bool
	inputs *Inputs
	// database, if set, is where SQL is to find what this resolver adds, in place of its lake's.
	database string
	// pasts has a resolver for each version that an AT clause names.
	pasts map[pastKey]*resolver
}

// Resolve finds the tables and views with the given dotted names, at a snapshot that a user has named, or else the head.
func Resolve(ctx context.Context, roots *snapshots.Roots, paths [][]string, label string) (*Inputs, error) {
	r, err := newResolver(ctx, roots, label)
	if err != nil {
		return nil, err
	}
	return r.resolve(ctx, paths)
}

func newResolver(ctx context.Context, roots *snapshots.Roots, label string) (*resolver, error) {
	r := &resolver{
		roots:   roots,
		label:   label,
		numbers: map[*snapshots.Root]int64{},
		added:   map[Name]bool{},
		inputs:  &Inputs{},
		pasts:   map[pastKey]*resolver{},
	}
	if label == "" {
		return r, nil
	}

	point, err := roots.Resolve(ctx, label)
	if err != nil {
		return nil, err
	}
	r.fixSnapshots(point)
	return r, nil
}

func (r *resolver) resolve(ctx context.Context, paths [][]string) (*Inputs, error) {
	for _, path := range slices.DeleteFunc(slices.Clone(paths), r.isPast) {
		lake, name, err := r.locate(path)
		if err != nil {
			return nil, err
		}
		if err := r.add(ctx, lake, name, 0); err != nil {
			return nil, err
		}
	}

	r.inputs.Snapshot = r.labelOfSnapshots()
	return r.inputs, nil
}

func (r *resolver) databaseOf(lake *snapshots.Lake) string {
	return cmp.Or(r.database, DatabaseOf(r.roots, lake))
}

// fixSnapshots takes a point's snapshots for those of its roots that have none yet.
func (r *resolver) fixSnapshots(point snapshots.Point) {
	for _, part := range point.Parts {
		if _, met := r.numbers[part.Root]; !met {
			r.numbers[part.Root] = part.Number
		}
	}
}

func (r *resolver) labelOfSnapshots() string {
	var parts []string
	for _, root := range r.roots.All() {
		number, met := r.numbers[root]
		if !met {
			continue
		}
		part := fmt.Sprint(number)
		if r.roots.Named() {
			part = root.Name + "-" + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}

// reservedDatabases are names that DuckDB gives no other database.
var reservedDatabases = []string{engine.DefaultDatabase, "system", "temp", "main"}

// locate splits a dotted name into a lake and a name within it.
func (r *resolver) locate(path []string) (*snapshots.Lake, names.Table, error) {
	lake := r.roots.Whole()
	rest := path
	if root := r.rootNamedBy(path); root != nil {
		if slices.Contains(reservedDatabases, names.Fold(path[0])) {
			return nil, names.Table{}, fault.Usage.Errorf("DuckDB keeps the name %s for itself; give the root another, as NAME=ROOT", path[0])
		}
		lake = root.Lake()
		rest = path[1:]
	}

	if lake == nil || len(rest) > 2 {
		return nil, names.Table{}, r.errNoTable(path, lake)
	}
	if len(rest) == 1 {
		return lake, names.Table{Schema: names.DefaultSchema, Name: rest[0]}, nil
	}
	return lake, names.Table{Schema: rest[0], Name: rest[1]}, nil
}

// rootNamedBy returns the root that a dotted name starts with, or nil. Of two parts, the first is a root only where
// roots stand side by side, since in a union it is a schema.
func (r *resolver) rootNamedBy(path []string) *snapshots.Root {
	isRootAndTable := len(path) == 2 && r.roots.Whole() == nil
	mayNameRoot := len(path) == 3 || isRootAndTable
	if !r.roots.Named() || !mayNameRoot {
		return nil
	}

	for _, root := range r.roots.All() {
		if strings.EqualFold(root.Name, path[0]) {
			return root
		}
	}
	return nil
}

// errNoTable explains a dotted name that leads to no lake, or that has too many parts.
func (r *resolver) errNoTable(path []string, lake *snapshots.Lake) error {
	name := names.Join(path...)
	all := r.roots.All()
	switch {
	case len(path) == 3 && r.roots.Named():
		return fault.NotFound.Errorf("there is no table %s, since no root is named %s", name, path[0])
	case lake == nil && len(all) == 1:
		return fault.NotFound.Errorf("there is no table %s; the root has a name, so write %s.schema.table", name, names.Join(all[0].Name))
	case lake == nil:
		return fault.NotFound.Errorf("there is no table %s; with roots side by side, write root.schema.table, or pass ‹union›", name)
	}
	return fault.NotFound.Errorf("there is no table %s", name)
}

// point returns a lake's point, in which a root that the query has met before keeps its snapshot.
func (r *resolver) point(ctx context.Context, lake *snapshots.Lake, name names.Table) (snapshots.Point, error) {
	// With several roots, each table may bring in one that is new to the query.
	mayMeetNewRoot := len(r.numbers) == 0 || lake.IsUnion() || r.roots.Named()
	if r.label == "" && mayMeetNewRoot {
		head, err := lake.HeadFor(ctx, name)
		if err != nil {
			return snapshots.Point{}, err
		}
		r.fixSnapshots(head)
	}

	point := r.fixedPoint(lake)
	if len(point.Parts) == 0 {
		return snapshots.Point{}, fault.Usage.Errorf("the snapshot %s has no number for the root of table %s", r.label, name)
	}
	return point, nil
}

// fixedPoint has those of a lake's roots that have a snapshot by now.
func (r *resolver) fixedPoint(lake *snapshots.Lake) snapshots.Point {
	point := snapshots.Point{Lake: lake}
	for _, root := range lake.Roots() {
		if number, ok := r.numbers[root]; ok {
			point.Parts = append(point.Parts, snapshots.Snapshot{Root: root, Number: number})
		}
	}
	return point
}

// add adds a table, or a view with all that it reads. Depth counts the views that lead to it.
func (r *resolver) add(ctx context.Context, lake *snapshots.Lake, name names.Table, depth int) error {
	folded := Name{Database: r.databaseOf(lake), Table: name.Fold()}
	if r.added[folded] {
		return nil
	}

	point, err := r.point(ctx, lake, name)
	if err != nil {
		return err
	}
	bound, err := point.Lookup(ctx, name)
	if err != nil {
		return err
	}

	if bound.View != nil {
		err = r.addView(ctx, lake, name, bound.View, depth)
	} else {
		err = r.addTable(ctx, point, name)
	}
	if err != nil {
		return err
	}
	r.added[folded] = true
	return nil
}

func (r *resolver) addTable(ctx context.Context, point snapshots.Point, name names.Table) error {
	table, err := point.Table(ctx, name)
	if err != nil {
		return err
	}

	inSQL := Name{Database: r.databaseOf(point.Lake), Table: table.Name()}
	r.inputs.Tables = append(r.inputs.Tables, Table{Name: inSQL, Table: table})
	return nil
}

func (r *resolver) addView(ctx context.Context, lake *snapshots.Lake, name names.Table, view *records.View, depth int) error {
	if view.Unchecked || depth > schema.MaxDepth {
		return fault.Invalid.Errorf("view %s reads itself, or could not be checked when it was imported; make it again with rlfs view", name)
	}
	for _, input := range view.Inputs {
		if err := r.add(ctx, lake, names.Table{Schema: input.Schema, Name: input.Name}, depth+1); err != nil {
			return fmt.Errorf("view %s: %w", name, err)
		}
	}

	inSQL := Name{Database: r.databaseOf(lake), Table: name}
	r.inputs.Views = append(r.inputs.Views, View{Name: inSQL, View: view})
	return nil
}
