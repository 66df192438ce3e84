package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
)

// Output takes a query's result.
type Output struct {
	// AsJSON asks for each value as JSON rather than as text.
	AsJSON  bool
	Columns func([]engine.ResultColumn) error
	Row     func([]*string) error
}

// Direct answers one query without a mount or a replica. DuckDB can read only files, so it first plans
// the query, and then copies to a temporary folder just the columns and row groups that the plan needs.
func Direct(ctx context.Context, roots *snapshots.Roots, statement, label string, memory int64, out Output) error {
	dir, err := scratch.New("")
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Hide(answer(ctx, dir, roots, statement, label, memory, out))
}

func answer(ctx context.Context, dir *scratch.Dir, roots *snapshots.Roots, statement, label string, memory int64, out Output) error {
	planner := engine.New(engine.Options{Dirs: []string{dir.Path}, Memory: memory, MemorySetting: "‹memory›", WithoutOptimizers: []string{"statistics_propagation"}})
	defer planner.Close()
	var parsed *engine.Query
	var inputs *Inputs
	var needs map[[3]string]*engine.Needs
	err := planner.With(ctx, func(s *engine.Session) (err error) {
		if parsed, err = s.Parse(statement); err == nil {
			inputs, err = Resolve(ctx, roots, parsed.Tables, label)
		}
		if err == nil {
			needs, err = plan(s, parsed.SQL, inputs)
		}
		return err
	})
	if err != nil {
		return err
	}
	sources := make([]string, len(inputs.Tables))
	for i, table := range inputs.Tables {
		if sources[i], err = fetch(ctx, dir, table, needs[table.key()]); err != nil {
			return fmt.Errorf("table %s: %w", table.Name, err)
		}
	}
	runner := engine.New(engine.Options{Dirs: []string{dir.Path}, Memory: memory, MemorySetting: "‹memory›"})
	defer runner.Close()
	return runner.With(ctx, func(s *engine.Session) error {
		if err := inputs.declare(s, func(i int, table Table) error { return table.Name.Declare(s, sources[i], nil) }); err != nil {
			return err
		}
		columns, err := s.Describe(parsed.SQL)
		if err == nil {
			err = out.Columns(columns)
		}
		if err != nil {
			return err
		}
		return s.EachRow(parsed.SQL, nil, len(columns), out.AsJSON, -1, out.Row)
	})
}

func (t Table) key() [3]string {
	return [3]string{names.Fold(t.Name.Database), names.Fold(t.Name.Schema), names.Fold(t.Name.Name)}
}

func (in *Inputs) declare(s *engine.Session, table func(int, Table) error) (err error) {
	for i := 0; err == nil && i < len(in.Tables); i++ {
		err = table(i, in.Tables[i])
	}
	for i := 0; err == nil && i < len(in.Views); i++ {
		err = in.Views[i].Declare(s)
	}
	return err
}

func plan(s *engine.Session, statement string, inputs *Inputs) (map[[3]string]*engine.Needs, error) {
	err := inputs.declare(s, func(_ int, t Table) error {
		return s.In(t.Name.Database, func() error {
			return s.Exec("CREATE SCHEMA IF NOT EXISTS " + names.Identifier(t.Name.Schema) + "; CREATE TABLE " + t.Name.SQL() + " " + engine.ColumnsSQL(t.Columns()))
		})
	})
	if err == nil {
		_, err = s.Describe(statement)
	}
	if err != nil {
		return nil, err
	}
	fold := func(name [3]string) [3]string {
		return [3]string{names.Fold(name[0]), names.Fold(name[1]), names.Fold(name[2])}
	}
	found, err := s.Needs(statement, func(name [3]string) []*schema.Column {
		if at := slices.IndexFunc(inputs.Tables, func(t Table) bool { return t.key() == fold(name) }); at >= 0 {
			return inputs.Tables[at].Columns()
		}
		return nil
	})
	needs := map[[3]string]*engine.Needs{}
	for name, need := range found {
		needs[fold(name)] = need
	}
	for i := 0; err != nil && i < len(inputs.Tables); i++ { // it binds, but its plan cannot be shown, so it gets everything
		everything := &engine.Needs{Columns: map[int]bool{}}
		for at := range inputs.Tables[i].Columns() {
			everything.Columns[at] = true
		}
		needs[inputs.Tables[i].key()] = everything
	}
	return needs, nil
}

// fetch copies what is needed of a table, and returns a query for it in which the other columns are NULL.
func fetch(ctx context.Context, dir *scratch.Dir, table Table, needs *engine.Needs) (string, error) {
	columns := table.Columns()
	if needs == nil {
		return engine.EmptySQL(columns), nil
	}
	if len(needs.Columns) == 0 { // rows are counted, and a file needs a column
		needs.Columns[max(slices.IndexFunc(columns, func(c *schema.Column) bool { return schema.FamilyOf(c) != schema.Other && !schema.IsNested(c) }), 0)] = true
	}
	var mu sync.Mutex
	saved := map[int]string{}
	count := 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for _, part := range table.Parts {
		entries, err := part.Files(ctx)
		if err == nil {
			condition := needs.Condition.For(columns, part.Definition.Columns)
			err = part.EachDetail(ctx, entries, func(file snapshots.Detail) error {
				if position := count; condition.MayHold(file.Stats, file.Rows) {
					count++
					group.Go(func() error {
						path := dir.Name()
						rows, err := part.SaveSome(ctx, file.Entry, needs.Columns, condition, path)
						if mu.Lock(); rows > 0 {
							saved[position] = path
						}
						mu.Unlock()
						return err
					})
				}
				return ctx.Err()
			})
		}
		if err != nil {
			return "", cmp.Or(group.Wait(), err)
		}
	}
	if err := group.Wait(); err != nil || len(saved) == 0 {
		return engine.EmptySQL(columns), err
	}
	var paths []string
	for _, position := range slices.Sorted(maps.Keys(saved)) {
		paths = append(paths, saved[position])
	}
	list := make([]string, len(columns))
	for at, c := range columns {
		if list[at] = names.Identifier(c.Name); !needs.Columns[at] {
			list[at] = "CAST(NULL AS " + engine.ReadType(c) + ") AS " + list[at]
		}
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + engine.ReadSQL(paths), nil
}
