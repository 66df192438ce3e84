package plan

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const (
	compactOperation = "compact"
	// straddling stands for the partition of a file that has several. It is no stage.PartitionName.
	straddling = "straddling"
	// One sort takes at most this many times the target size.
	maxSortTargets = 64
)

// IsSmall reports whether a file is worth merging with others toward a target size.
func IsSmall(size, target int64) bool { return size < target*3/4 }

// merge is some files, and those that are to stand for them.
type merge struct {
	inputs  []*member
	outputs []*stage.File
}

func (p *Plan) compact(ctx context.Context, m *api.Compact) error {
	if m.TargetSize < 0 || m.SortBy != "" && m.Table == "" {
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
		t, err := p.table(ctx, name)
		return []*table{t}, err
	}

	members, err := p.catalog.Members(ctx, p.head)
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		if member.View != nil {
			continue
		}
		t, err := p.table(ctx, member.Name.String())
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// standing returns the merges whose inputs the table still has, and its files that are in none of those.
func (t *table) standing(merges []merge) (standing []merge, others []catalog.Entry) {
	free := map[uint64]bool{}
	for _, e := range t.stored {
		free[e.Number] = true
	}

	for _, m := range merges {
		if slices.ContainsFunc(m.inputs, func(input *member) bool { return !free[input.entry.Number] }) {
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
	var inputs []*member
	for _, m := range merges {
		inputs = append(inputs, m.inputs...)
		t.add(records.Origin_ORIGIN_CARRIED, m.outputs...)
		t.did(compactOperation)
	}
	t.take(inputs, false)
}

type compacting struct {
	*Plan
	t      *table
	target int64
	order  string
}

// compactAll keeps what it can of an earlier attempt's work, and does again what another commit has spoiled.
func (c *compacting) compactAll(ctx context.Context, sortBy string) error {
	if err := c.parseOrder(ctx, sortBy); err != nil {
		return err
	}
	if err := c.list(ctx, c.t); err != nil {
		return err
	}

	key := c.key(c.t, compactOperation, c.t.base.ID)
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
		return s.Exec("SELECT * FROM (" + engine.EmptySQL(c.t.definition.Columns) + ") ORDER BY " + c.order)
	})
}

// run compacts some of the table's files.
func (c *compacting) run(ctx context.Context, entries []catalog.Entry) ([]merge, error) {
	members, err := c.storedMembers(ctx, c.t.base.ID, entries, nil)
	if err != nil {
		return nil, err
	}
	dead := deadBytes{}
	for _, m := range members {
		dead.count(m.file.Record(0).Objects)
	}
	if err := dead.keepFreeable(ctx, c.catalog); err != nil {
		return nil, err
	}
	merges, alone := c.choose(members)
	merged := len(merges)
	for _, m := range alone {
		if slices.ContainsFunc(m.file.Record(0).Objects, func(use *records.ObjectUse) bool { return dead[use.Name] > 0 }) {
			merges = append(merges, merge{inputs: []*member{m}})
		}
	}
	c.job.Begin("compacting", int64(len(merges)))
	const atOnce = 2 // each needs its inputs and its outputs on the local disk
	return merges, stage.Parallel(ctx, atOnce, len(merges), func(ctx context.Context, i int) (err error) {
		defer c.job.Advance(1)
		if i < merged {
			merges[i].outputs, err = c.merge(ctx, merges[i].inputs)
			return err
		}
		merges[i].outputs, err = c.job.Step(ctx, func(step *stage.Job) ([]*stage.File, error) {
			files, err := c.withLayouts(ctx, c.t.base.ID, merges[i].inputs)
			if err == nil {
				files[0], err = step.Detach(ctx, files[0], func(object string) bool { return dead[object] > 0 })
			}
			return files, err
		})
		return err
	})
}

func (c *compacting) merge(ctx context.Context, inputs []*member) ([]*stage.File, error) {
	files := make([]*stage.File, len(inputs))
	for i, m := range inputs {
		files[i] = m.file
	}
	shape := stage.ShapeOf(c.t.definition, files...)
	shape.Order, shape.Target = c.order, c.target
	return c.job.Step(ctx, func(step *stage.Job) ([]*stage.File, error) {
		merged, err := step.Merge(ctx, files, shape)
		if rows := stage.ShapeOf(c.t.definition, merged...).Rows; err == nil && rows != shape.Rows {
			err = fmt.Errorf("merging files of %d rows gave %d", shape.Rows, rows)
		}
		return merged, err
	})
}

// choose groups the files that are to be merged, and returns the rest apart.
func (c *compacting) choose(members []*member) (merges []merge, alone []*member) {
	for name, group := range byPartition(members, partitioning.KeysOf(c.t.definition)) {
		limit, rewritesAll := c.target, c.order != "" || name == straddling
		if rewritesAll {
			limit *= maxSortTargets
		}
		var candidates []*member
		for _, m := range group {
			if rewritesAll || IsSmall(m.file.Size, c.target) {
				candidates = append(candidates, m)
			} else {
				alone = append(alone, m)
			}
		}
		for _, bin := range bins(candidates, limit) {
			if len(bin) > 1 || rewritesAll {
				merges = append(merges, merge{inputs: bin})
			} else {
				alone = append(alone, bin...)
			}
		}
	}
	return merges, alone
}

func partitionOf(file *stage.File, partitions []partitioning.Key) string {
	if placed, ok := stage.Placed(file, partitions); ok {
		return stage.PartitionName(placed)
	}
	return straddling
}

// byPartition yields the members of each partition, in the order of their first files.
func byPartition(members []*member, partitions []partitioning.Key) iter.Seq2[string, []*member] {
	groups, order := map[string][]*member{}, []string{}
	for _, m := range members {
		name := partitionOf(m.file, partitions)
		if groups[name] = append(groups[name], m); len(groups[name]) == 1 {
			order = append(order, name)
		}
	}
	return func(yield func(string, []*member) bool) {
		for _, name := range order {
			if !yield(name, groups[name]) {
				return
			}
		}
	}
}

// bins divides files, in order, into runs of up to limit bytes.
func bins(members []*member, limit int64) (all [][]*member) {
	var size int64
	for _, m := range members {
		bytes := m.file.Size - m.file.FooterSize
		size += bytes
		if len(all) == 0 || size > limit {
			all, size = append(all, nil), bytes
		}
		all[len(all)-1] = append(all[len(all)-1], m)
	}
	return all
}
