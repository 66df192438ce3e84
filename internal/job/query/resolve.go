// Package query finds the tables that a user's SQL names, and answers SQL straight from a lake.
package query

import (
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

// Name is a table's or a view's in SQL. Its database is a root's name, or engine.DefaultDatabase for the whole lake.
type Name struct {
	Database string
	names.Table
}

func (n Name) String() string {
	if n.Database == engine.DefaultDatabase {
		return n.Table.String()
	}
	return names.Join(n.Database, n.Schema, n.Name)
}

// Table is a table that a query reads.
type Table struct {
	Name Name
	*snapshots.Table
}

// View is a view that a query reads.
type View struct {
	Name Name
	*records.View
}

// Inputs are what a query reads, all at one snapshot of each root.
type Inputs struct {
	Tables []Table
	// Views come after those that they read.
	Views []View
	// Snapshot is the label of the point, with each root's name if roots are named.
	Snapshot string
}

// DatabaseOf is the database in which SQL finds a lake's tables.
func DatabaseOf(roots *snapshots.Roots, lake *snapshots.Lake) string {
	if lake.IsUnion() || !roots.Named() {
		return engine.DefaultDatabase
	}
	return lake.Roots()[0].Name
}

type resolver struct {
	roots *snapshots.Roots
	// label, if set, is the snapshot to read, rather than the head.
	label   string
	numbers map[*snapshots.Root]int64
	seen    map[Name]bool
	Inputs
}

// Resolve finds the tables and views with the given dotted names, at a snapshot's label or else the head.
func Resolve(ctx context.Context, roots *snapshots.Roots, paths [][]string, label string) (*Inputs, error) {
	r := &resolver{roots: roots, label: label, numbers: map[*snapshots.Root]int64{}, seen: map[Name]bool{}}
	if label != "" {
		point, err := roots.At(ctx, label)
		if err != nil {
			return nil, err
		}
		for _, part := range point.Parts {
			r.numbers[part.Root] = part.Number
		}
	}
	for _, path := range paths {
		lake, name, err := r.locate(path)
		if err == nil {
			err = r.add(ctx, lake, name, 0)
		}
		if err != nil {
			return nil, err
		}
	}
	var parts []string
	for _, root := range roots.All() {
		if number, used := r.numbers[root]; used && roots.Named() {
			parts = append(parts, fmt.Sprint(root.Name, "-", number))
		} else if used {
			parts = append(parts, fmt.Sprint(number))
		}
	}
	r.Snapshot = strings.Join(parts, ",")
	return &r.Inputs, nil
}

func (r *resolver) locate(path []string) (*snapshots.Lake, names.Table, error) {
	lake, rest := r.roots.Whole(), path
	if at := slices.IndexFunc(r.roots.All(), func(root *snapshots.Root) bool { return strings.EqualFold(root.Name, path[0]) }); at >= 0 && r.roots.Named() && (len(path) == 3 || len(path) == 2 && lake == nil) {
		lake, rest = r.roots.All()[at].Lake(), path[1:]
		if slices.Contains([]string{engine.DefaultDatabase, "system", "temp", "main"}, names.Fold(path[0])) {
			return nil, names.Table{}, fault.Usage.Errorf("DuckDB keeps the name %s for itself; give the root another, as NAME=ROOT", path[0])
		}
	}
	switch {
	case len(rest) == 3 && r.roots.Named():
		return nil, names.Table{}, fault.NotFound.Errorf("there is no table %s, since no root is named %s", names.Join(path...), path[0])
	case lake == nil && len(r.roots.All()) == 1:
		return nil, names.Table{}, fault.NotFound.Errorf("there is no table %s; the root has a name, so write %s.schema.table", names.Join(path...), names.Join(r.roots.All()[0].Name))
	case lake == nil:
		return nil, names.Table{}, fault.NotFound.Errorf("there is no table %s; with roots side by side, write root.schema.table, or pass ‹union›", names.Join(path...))
	case len(rest) == 1:
		return lake, names.Table{Schema: names.DefaultSchema, Name: rest[0]}, nil
	case len(rest) == 2:
		return lake, names.Table{Schema: rest[0], Name: rest[1]}, nil
	}
	return nil, names.Table{}, fault.NotFound.Errorf("there is no table %s", names.Join(path...))
}

// point returns a lake's point, in which a root that the query has met before keeps its snapshot.
func (r *resolver) point(ctx context.Context, lake *snapshots.Lake, name names.Table) (snapshots.Point, error) {
	if r.label == "" && (lake.IsUnion() || len(r.numbers) == 0 || r.roots.Named()) {
		head, err := lake.HeadFor(ctx, name)
		if err != nil {
			return head, err
		}
		for _, part := range head.Parts {
			if _, met := r.numbers[part.Root]; !met {
				r.numbers[part.Root] = part.Number
			}
		}
	}
	point := snapshots.Point{Lake: lake}
	for _, root := range lake.Roots() {
		if number, ok := r.numbers[root]; ok {
			point.Parts = append(point.Parts, snapshots.Snapshot{Root: root, Number: number})
		}
	}
	if len(point.Parts) == 0 {
		return point, fault.Usage.Errorf("the snapshot %s has no number for the root of table %s", r.label, name)
	}
	return point, nil
}

func (r *resolver) add(ctx context.Context, lake *snapshots.Lake, table names.Table, depth int) error {
	name := Name{DatabaseOf(r.roots, lake), table.Fold()}
	if r.seen[name] {
		return nil
	}
	point, err := r.point(ctx, lake, table)
	if err != nil {
		return err
	}
	bound, err := point.Lookup(ctx, table)
	if err != nil {
		return err
	}
	if bound.View == nil {
		found, err := point.Table(ctx, table)
		if err == nil {
			r.seen[name], r.Tables = true, append(r.Tables, Table{Name{name.Database, found.Name()}, found})
		}
		return err
	}
	if bound.View.Unchecked || depth > schema.MaxDepth {
		return fault.Invalid.Errorf("view %s reads itself, or could not be checked when it was imported; make it again with rlfs view", table)
	}
	for _, input := range bound.View.Inputs {
		if err := r.add(ctx, lake, names.Table{Schema: input.Schema, Name: input.Name}, depth+1); err != nil {
			return fmt.Errorf("view %s: %w", table, err)
		}
	}
	r.seen[name], r.Views = true, append(r.Views, View{Name{name.Database, table}, bound.View})
	return nil
}

// Declare makes a name stand for a query.
func (n Name) Declare(s *engine.Session, query string, columnNames []string) error {
	return s.In(n.Database, func() error { return s.DeclareView(n.Table, query, columnNames) })
}

// Declare makes a view. A catalog is no more trusted than a user, so its query is checked like theirs.
func (v View) Declare(s *engine.Session) error {
	parsed, err := s.Parse(v.Query)
	if err != nil {
		return fmt.Errorf("view %s: %w", v.Name, err)
	}
	for _, path := range parsed.Tables {
		if len(path) > 2 || !slices.ContainsFunc(v.Inputs, func(input *records.ViewInput) bool {
			return strings.EqualFold(input.Name, path[len(path)-1]) && (len(path) == 1 || strings.EqualFold(input.Schema, path[0]))
		}) {
			return fault.Invalid.Errorf("view %s reads %s, which is not among its tables", v.Name, names.Join(path...))
		}
	}
	return v.Name.Declare(s, parsed.SQL, v.ColumnNames)
}
