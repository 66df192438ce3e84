package query

import (
	"context"
	"fmt"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
)

// Output takes a query's result.
type Output struct {
	// AsJSON asks for each value as JSON rather than as text.
	AsJSON  bool
	Columns func([]engine.ResultColumn) error
	// Row is given nil for NULL.
	Row func([]*string) error
}

// Direct answers one query without a mount or a replica. DuckDB can read only files, so it first plans
// the query, and then copies to a temporary folder just the columns and row groups that the plan needs.
func Direct(ctx context.Context, roots *snapshots.Roots, statement, label string, memory int64, out Output) error {
	dir, err := scratch.New("")
	if err != nil {
		return err
	}
	defer dir.Close()

	d := direct{roots: roots, dir: dir, memory: memory}
	return dir.Hide(d.answer(ctx, statement, label, out))
}

// direct is what the steps of one query share.
type direct struct {
	roots  *snapshots.Roots
	dir    *scratch.Dir
	memory int64
}

func (d direct) newEngine(withoutOptimizers ...string) *engine.Engine {
	return engine.New(engine.Options{
		Dirs:              []string{d.dir.Path},
		Memory:            d.memory,
		MemorySetting:     "‹memory›",
		WithoutOptimizers: withoutOptimizers,
	})
}

func (d direct) answer(ctx context.Context, statement, label string, out Output) error {
	p, err := d.plan(ctx, statement, label)
	if err != nil {
		return err
	}

	sources := make([]string, len(p.inputs.Tables))
	for i, table := range p.inputs.Tables {
		sources[i], err = fetch(ctx, d.dir, table, p.needs[table.key()])
		if err != nil {
			return fmt.Errorf("table %s: %w", table.Name, err)
		}
	}

	runner := d.newEngine()
	defer runner.Close()
	return runner.With(ctx, func(s *engine.Session) error { return p.run(s, sources, out) })
}

// run answers the query, given a query for the rows of each of its tables.
func (p *plan) run(s *engine.Session, sources []string, out Output) error {
	for i, table := range p.inputs.Tables {
		if err := table.Name.Declare(s, sources[i], nil); err != nil {
			return err
		}
	}
	if err := p.inputs.declareViews(s); err != nil {
		return err
	}

	columns, err := s.Describe(p.sql)
	if err != nil {
		return err
	}
	if err := out.Columns(columns); err != nil {
		return err
	}

	const noLimit = -1
	return s.EachRow(p.sql, nil, columns, out.AsJSON, noLimit, out.Row)
}
