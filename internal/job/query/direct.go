package query

import (
	"context"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/engine/tableset"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
)

// Direct answers one query without a mount or a replica. It plans the query, and then feeds DuckDB just the
// columns and row groups that the plan needs. Rows are put out as they come, so some may precede a failure.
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

// plan is a query that binds, with what it needs of each table.
type plan struct {
	sql    string
	inputs *tableset.Set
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
	p, err := d.prepare(ctx, statement, label, out)
	if err != nil || p == nil {
		return err
	}

	runner := d.newEngine()
	defer runner.Close()
	return runner.With(ctx, func(s *engine.Session) error {
		if s.Generation > 1 { // the engine is repeating the work, which would put out its rows again
			return engine.ErrRestarted
		}
		if err := p.inputs.Declare(ctx, s, d.dir, d.memory/8); err != nil {
			return err
		}
		return out(s, p.sql)
	})
}

// prepare returns a query's plan. One that asks about the catalog needs none, so it answers that, and returns nil.
func (d direct) prepare(ctx context.Context, statement, label string, out Output) (p *plan, err error) {
	planner := d.newEngine(engine.MisleadingOptimizers...)
	defer planner.Close()

	err = planner.With(ctx, func(s *engine.Session) error {
		r, err := newResolver(ctx, d.roots, label)
		if err != nil {
			return err
		}
		parsed, err := s.Rewrite(statement, engine.Rewriter{
			At:     func(path []string, version string) ([]string, error) { return r.addAt(ctx, path, version) },
			Tables: func(from []string) ([][]string, error) { return r.tableNames(ctx, from) },
		})
		if err != nil {
			return err
		}

		if asksOfCatalog(parsed) {
			return r.answerOfCatalog(ctx, s, parsed, out)
		}
		p, err = r.plan(ctx, s, parsed)
		return err
	})
	return p, err
}

func (r *resolver) plan(ctx context.Context, s *engine.Session, parsed *engine.Query) (*plan, error) {
	inputs, err := r.resolve(ctx, parsed.Tables)
	if err != nil {
		return nil, err
	}

	p := &plan{sql: parsed.SQL, inputs: inputs.set()}
	if err := p.inputs.Plan(s, p.sql); err != nil {
		return nil, err
	}
	return p, nil
}
