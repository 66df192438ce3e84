package describe

import (
	"bytes"
	"context"
	"sync"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
)

// Range is what the stats of all a table's files say of one leaf column. What is nil is not known.
type Range struct {
	Column   *schema.Column
	Min, Max scalar.Key
	Nulls    *int64
}

// Ranges works out those of a table's first leaves, a batch of files at a time. It is safe for concurrent use.
type Ranges struct {
	table   *snapshots.Table
	batches []batch

	// mu guards the rest.
	mu      sync.Mutex
	taken   int
	tallies []tally
}

// batch is some of one part's files, by position.
type batch struct{ part, start, end int }

// NewRanges reads nothing yet.
func NewRanges(table *snapshots.Table, leaves int) *Ranges {
	const statsABatch = 1 << 18
	all := schema.Leaves(table.Columns()...)
	filesABatch := max(statsABatch/max(len(all), 1), 1)

	r := &Ranges{table: table}
	for i, part := range table.Parts {
		files := int(part.State.Files)
		for start := 0; start < files; start += filesABatch {
			r.batches = append(r.batches, batch{part: i, start: start, end: min(start+filesABatch, files)})
		}
	}
	for _, leaf := range all[:leaves] {
		r.tallies = append(r.tallies, tally{leaf: leaf})
	}
	return r
}

// Batches is how many there are to take in.
func (r *Ranges) Batches() int { return len(r.batches) }

// TakeIn adds a batch of files, unless it has been added. They are given in order, from zero.
func (r *Ranges) TakeIn(ctx context.Context, number int) error {
	b := r.batches[number]
	part := r.table.Parts[b.part]
	files, err := part.Files(ctx)
	if err != nil {
		return err
	}
	var details []snapshots.Detail
	err = part.EachDetail(ctx, files[b.start:b.end], func(file snapshots.Detail) error {
		details = append(details, file)
		return nil
	})
	if err != nil {
		return err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if number == r.taken {
		r.add(schema.Leaves(part.Definition.Columns...), details)
		r.taken++
	}
	return nil
}

// add takes the leaves of the files' own part, since each root of a union has other ids for them.
func (r *Ranges) add(leaves []schema.Path, files []snapshots.Detail) {
	byID := map[int64]*records.ColumnStats{}
	for _, file := range files {
		clear(byID)
		for _, stats := range file.Stats.GetColumns() {
			byID[stats.ColumnId] = stats
		}
		for i := range r.tallies {
			r.tallies[i].add(byID[leaves[i].Column().Id], file.Rows)
		}
	}
}

// Of returns the range of the leaf at a position, once every batch has been taken in.
func (r *Ranges) Of(leaf int) Range {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tallies[leaf].result()
}

// tally sums up the stats of one leaf.
type tally struct {
	leaf        schema.Path
	least, most scalar.Key
	nulls       int64
	// Each of these is set once a file has lacked that figure.
	lacksLeast, lacksMost, lacksNulls bool
}

func (t *tally) add(stats *records.ColumnStats, rows int64) {
	t.nulls += stats.GetNulls()
	t.lacksNulls = t.lacksNulls || stats == nil || stats.Nulls == nil

	hasNoBounds := stats.GetMin() == nil && stats.GetMax() == nil
	hasNoValues := hasNoBounds && stats.GetNulls() >= rows
	if hasNoValues {
		return
	}
	t.lacksLeast = t.lacksLeast || stats.GetMin() == nil
	t.lacksMost = t.lacksMost || stats.GetMax() == nil
	if t.least == nil || bytes.Compare(stats.GetMin(), t.least) < 0 {
		t.least = stats.GetMin()
	}
	if t.most == nil || bytes.Compare(stats.GetMax(), t.most) > 0 {
		t.most = stats.GetMax()
	}
}

func (t *tally) result() Range {
	known := Range{Column: t.leaf.Column()}
	if !t.lacksNulls && !t.leaf.Repeats() { // Parquet counts an empty list as a null
		known.Nulls = new(t.nulls)
	}
	if !t.lacksLeast {
		known.Min = plainZero(known.Column, t.least)
	}
	if !t.lacksMost {
		known.Max = plainZero(known.Column, t.most)
	}
	return known
}

// plainZero undoes the widening of a float's bound of 0 to -0.
func plainZero(c *schema.Column, bound scalar.Key) scalar.Key {
	if bound != nil && schema.FamilyOf(c) == schema.Floats && bound.Float() == 0 {
		return scalar.FloatKey(0)
	}
	return bound
}
