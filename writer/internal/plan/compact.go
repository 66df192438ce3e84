package plan

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/schema"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const (
	compactOperation = "compact"
	// straddling stands for the partition of a file that has several. It is no stage.PartitionName.
	straddling = "straddling"
	// One merge takes at most this many files, and a sort at most this many times the target size.
	maxMergeFiles  = 4096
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
		return fault.Usage.Errorf("--target-size cannot be negative, and --sort-by needs a table")
	}
	tables := []string{m.Table}
	if m.Table == "" {
		members, err := p.catalog.Members(ctx, p.head)
		if tables = nil; err != nil {
			return err
		}
		for _, member := range members {
			if member.View == nil {
				tables = append(tables, member.Name.String())
			}
		}
	}
	for _, name := range tables {
		t, err := p.table(ctx, name)
		if err != nil {
			return err
		}
		err = p.compactOnce(ctx, t, func() ([]merge, error) {
			return (&compacting{Plan: p, t: t, target: cmp.Or(m.TargetSize, stage.TargetSize)}).run(ctx, m.SortBy)
		})
		if err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	return nil
}

// compactOnce applies merges. It does not rest on the table's other files, so appends may go on. If a
// commit has changed some inputs meanwhile, the next attempt drops those merges and keeps the rest.
func (p *Plan) compactOnce(ctx context.Context, t *table, work func() ([]merge, error)) error {
	if t.base == nil || t.changesFiles() {
		return fault.Usage.Errorf("it cannot be compacted after the same request has changed its files")
	}
	if err := p.list(ctx, t); err != nil {
		return err
	}
	merges, err := remember(p.memory, p.key(t, compactOperation, t.base.ID), work)
	live := map[uint64]bool{}
	for _, e := range t.stored {
		live[e.Number] = true
	}
	var inputs []*member
	for _, m := range merges {
		if !slices.ContainsFunc(m.inputs, func(input *member) bool { return !live[input.entry.Number] }) {
			inputs = append(inputs, m.inputs...)
			t.add(records.Origin_ORIGIN_CARRIED, m.outputs...)
			t.did(compactOperation)
		}
	}
	t.take(inputs, false)
	return err
}

type compacting struct {
	*Plan
	t      *table
	target int64
	order  string
}

func (c *compacting) run(ctx context.Context, sortBy string) ([]merge, error) {
	if sortBy != "" {
		err := c.job.Engine.With(ctx, func(s *engine.Session) (err error) {
			if c.order, err = s.ParseOrder(sortBy); err == nil {
				err = s.Exec("SELECT * FROM (" + engine.EmptySQL(c.t.definition.Columns) + ") ORDER BY " + c.order)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	members, err := c.storedMembers(ctx, c.t.base.ID, c.t.stored, nil)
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
	for name, group := range byPartition(members, schema.Partitions(c.t.definition)) {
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

func partitionOf(file *stage.File, partitions []schema.Partition) string {
	if placed, ok := stage.Placed(file, partitions); ok {
		return stage.PartitionName(placed)
	}
	return straddling
}

// byPartition yields the members of each partition, in the order of their first files.
func byPartition(members []*member, partitions []schema.Partition) iter.Seq2[string, []*member] {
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
		if size += bytes; len(all) == 0 || size > limit || len(all[len(all)-1]) == maxMergeFiles {
			all, size = append(all, nil), bytes
		}
		all[len(all)-1] = append(all[len(all)-1], m)
	}
	return all
}
