package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const compactOperation = "compact"

// merge is some files, and those that are to stand for them.
type merge struct {
	inputs  []*draftFile
	outputs []*stage.File
}

func (p *Plan) compact(ctx context.Context, m *api.Compact) error {
	sortsEveryTable := m.SortBy != "" && m.Table == ""
	if m.TargetSize < 0 || sortsEveryTable {
		return fault.Usage.Errorf("‹target_size› cannot be negative, and ‹sort_by› needs a table")
	}
	tables, err := p.tablesToCompact(ctx, m.Table)
	if err != nil {
		return err
	}

	for _, t := range tables {
		if t.base == nil || t.changesFiles() {
			return fault.Usage.Errorf("table %s: it cannot be compacted after the same request has changed its files", t.name)
		}
		if p.Reserve != nil {
			p.Reserve(t.base.ID, p.catalog.Head.NextFile)
		}
	}

	for _, t := range tables {
		c := &compacting{Plan: p, t: t, target: cmp.Or(m.TargetSize, stage.TargetSize)}
		if err := c.compactAll(ctx, m.SortBy); err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	return nil
}

// tablesToCompact returns the table with a name or, given none, every table.
func (p *Plan) tablesToCompact(ctx context.Context, name string) (tables []*table, err error) {
	if name != "" {
		t, err := p.tableToChange(ctx, name)
		if err != nil {
			return nil, err
		}
		return []*table{t}, nil
	}

	tablesAndViews, err := p.catalog.Members(ctx, p.head)
	if err != nil {
		return nil, err
	}
	for _, named := range tablesAndViews {
		if named.View != nil {
			continue
		}
		t, err := p.tableToChange(ctx, named.Name.String())
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// standing returns the merges whose inputs the table still has, and its files that are in none of those.
func (t *table) standing(merges []merge) (standing []merge, others []catalog.Entry) {
	free := numbersOf(t.stored)
	for _, m := range merges {
		if slices.ContainsFunc(m.inputs, func(input *draftFile) bool { return !free[input.entry.Number] }) {
			continue
		}
		standing = append(standing, m)
		for _, input := range m.inputs {
			delete(free, input.entry.Number)
		}
	}
	return standing, slices.DeleteFunc(slices.Clone(t.stored), func(e catalog.Entry) bool { return !free[e.Number] })
}

// applyMerges does not make the draft rest on the table's other files, so appends may go on.
func (t *table) applyMerges(merges []merge) {
	var inputs []*draftFile
	for _, m := range merges {
		inputs = append(inputs, m.inputs...)
		t.add(records.Origin_ORIGIN_CARRIED, m.outputs...)
		t.did(compactOperation)
	}
	t.supersedeFiles(inputs)
}

// compacting is the work of compacting one table.
type compacting struct {
	*Plan
	t      *table
	target int64
	// order is the SQL by which to sort rows, or empty.
	order string
}

// compactAll keeps what it can of an earlier attempt's work, and does again what another commit has spoiled.
func (c *compacting) compactAll(ctx context.Context, sortBy string) error {
	if err := c.parseOrder(ctx, sortBy); err != nil {
		return err
	}
	if err := c.listFiles(ctx, c.t); err != nil {
		return err
	}

	key := c.workKey(c.t, compactOperation, c.t.base.ID)
	earlier, err := remember(c.memory, key, func() ([]merge, error) { return c.run(ctx, c.t.stored) })
	if err != nil {
		return err
	}

	merges, others := c.t.standing(earlier)
	if len(merges) < len(earlier) {
		again, err := c.run(ctx, others)
		if err != nil {
			return err
		}
		merges = append(merges, again...)
		c.memory.results.Store(key, merges)
	}
	c.t.applyMerges(merges)
	return nil
}

func (c *compacting) parseOrder(ctx context.Context, sortBy string) error {
	if sortBy == "" {
		return nil
	}
	return c.job.Engine.With(ctx, func(s *engine.Session) (err error) {
		c.order, err = s.ParseOrder(sortBy)
		if err != nil {
			return err
		}
		// An unknown column is refused here, before any file is read.
		return s.Exec("SELECT * FROM (" + engine.EmptySQL(c.t.definition.Columns) + ") ORDER BY " + c.order)
	})
}

// run compacts some of the table's files.
func (c *compacting) run(ctx context.Context, entries []catalog.Entry) ([]merge, error) {
	files, err := c.storedFiles(ctx, c.t.base.ID, entries, nil)
	if err != nil {
		return nil, err
	}

	merges, alone := c.choose(files)
	repacked, alone, err := c.repack(ctx, alone)
	if err != nil {
		return nil, err
	}

	// A file that is left is still copied out of an object that has dead bytes, or has lost files to repacking, so that gc can delete that.
	dead := deadBytes{}
	for _, f := range alone {
		dead.count(f.objects())
	}
	for _, m := range merges { // so that merging a partition does not rewrite those that only share its packs
		for _, f := range m.inputs {
			dead.count(f.objects())
		}
	}
	if err := dead.keepFreeable(ctx, c.catalog); err != nil {
		return nil, err
	}

	firstCopy := len(merges)
	for _, f := range alone {
		if dead.inAny(f.objects()) {
			merges = append(merges, merge{inputs: []*draftFile{f}})
		}
	}

	const atOnce = 2 // each needs its inputs and its outputs on the local disk
	c.job.Begin("compacting", int64(len(merges)))
	err = stage.Parallel(ctx, atOnce, len(merges), func(ctx context.Context, i int) (err error) {
		defer c.job.Advance(1)
		if i < firstCopy {
			merges[i].outputs, err = c.mergeFiles(ctx, merges[i].inputs)
		} else {
			merges[i].outputs, err = c.copyOut(ctx, merges[i].inputs[0], dead)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return append(merges, repacked...), nil
}

func (c *compacting) mergeFiles(ctx context.Context, inputs []*draftFile) ([]*stage.File, error) {
	files := filesOf(inputs)
	shape := stage.ShapeOf(c.t.definition, files...)
	shape.Order = c.order
	shape.Target = c.target

	return c.job.Scope(ctx, func(scope *stage.Job) ([]*stage.File, error) {
		merged, err := scope.Merge(ctx, files, shape)
		if err != nil {
			return nil, err
		}
		if rows := stage.ShapeOf(c.t.definition, merged...).Rows; rows != shape.Rows {
			return nil, fmt.Errorf("merging files of %d rows gave %d", shape.Rows, rows)
		}
		return merged, nil
	})
}

// copyOut returns the same file, with its own copy of what it had in objects that have dead bytes.
func (c *compacting) copyOut(ctx context.Context, f *draftFile, dead deadBytes) ([]*stage.File, error) {
	files, err := c.withLayouts(ctx, c.t.base.ID, []*draftFile{f})
	if err != nil {
		return nil, err
	}

	return c.job.Scope(ctx, func(scope *stage.Job) ([]*stage.File, error) {
		detached, err := scope.Detach(ctx, files[0], dead.in)
		if err != nil {
			return nil, err
		}
		return []*stage.File{detached}, nil
	})
}
