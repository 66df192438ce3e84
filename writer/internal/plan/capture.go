package plan

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Batch is rows of a stream, as files of its table.
type Batch struct {
	Table uint64
	// Definition is the table's, as it was when the rows were checked.
	Definition *schema.Definition
	Files      []*stage.File
	// Producer, if set, moves from position From to To.
	Producer string
	From, To int64
	// SealBefore, if set, is the value of the first partition key that the stream has reached.
	SealBefore scalar.Key
}

func (p *Plan) streamed(ctx context.Context, id uint64) (*table, error) {
	t, err := p.load(ctx, id)
	if err == nil && t.dropped {
		err = fault.NotFound.Errorf("table %s has been dropped", t.name)
	}
	return t, err
}

// Capture adds a batch to the plan.
func (p *Plan) Capture(ctx context.Context, batch Batch) error {
	t, err := p.streamed(ctx, batch.Table)
	if err != nil {
		return err
	}
	if path := replacedColumn(batch.Definition.Columns, t.definition.Columns); path != nil {
		return fault.Conflict.Errorf("column %s of table %s was replaced while rows for it were on their way; start the stream again", path, t.name)
	}

	t.did("capture")
	if batch.Producer != "" {
		t.producer = &producer{batch.Producer, batch.From, batch.To}
	}
	files, err := remember(p.memory, p.key(t, "catch up", nil), func() ([]*stage.File, error) {
		return p.catchUp(ctx, batch.Files, batch.Definition, t.definition, true)
	})
	if t.add(records.Origin_ORIGIN_INSERTED, files...); err != nil || batch.SealBefore == nil {
		return err
	}
	key, err := SealKey(t.name, t.definition)
	then := partitioning.KeysOf(batch.Definition)[0]
	if err != nil || !partitioning.SameKey(key.PartitionKey, then.PartitionKey) {
		return err
	}
	boundary, err := scalar.Widen(then.Column, key.Column, batch.SealBefore)
	if err != nil || t.openFrom != nil && bytes.Compare(boundary, t.openFrom) <= 0 {
		return err
	}
	return p.sealBefore(ctx, t, key, boundary)
}

// Crowds tracks, from one look at a table to the next, which partition each of its small files is in.
type Crowds struct {
	definition int64
	partition  map[uint64]string
}

// Look returns, by partition, a table's small files from some number on. It reads the records of new files only.
func (c *Crowds) Look(ctx context.Context, from *catalog.Catalog, state *catalog.Table, firstFile uint64) (map[string][]catalog.Entry, error) {
	entries, err := from.Files(ctx, state)
	if err != nil {
		return nil, err
	}
	definition, err := from.Definition(ctx, state.ID, state.Definition)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e catalog.Entry) bool { return e.Number < firstFile || !IsSmall(e.Size, stage.TargetSize) })
	known := make(map[uint64]string, len(entries))
	var unknown []catalog.Entry
	for _, e := range entries {
		if name, ok := c.partition[e.Number]; ok && c.definition == state.Definition {
			known[e.Number] = name
		} else {
			unknown = append(unknown, e)
		}
	}
	partitions := partitioning.KeysOf(definition)
	err = from.EachFile(ctx, state.ID, unknown, func(i int, record *records.File) error {
		known[unknown[i].Number] = partitionOf(stage.Stored(record, nil), partitions)
		return nil
	})
	c.definition, c.partition = state.Definition, known
	crowds := map[string][]catalog.Entry{}
	for _, e := range entries {
		if name := known[e.Number]; name != straddling {
			crowds[name] = append(crowds[name], e)
		}
	}
	return crowds, err
}

// Thin chooses which of a partition's small files to merge so that at most keep are left: the
// smallest, and each next one while it is no more than they are together. A row is then rewritten a
// number of times that grows only with the logarithm of the partition's size.
func Thin(crowd []catalog.Entry, keep int) []catalog.Entry {
	const maxMergeFiles = 4096
	crowd = slices.SortedFunc(slices.Values(crowd), func(a, b catalog.Entry) int { return cmp.Compare(a.Rows, b.Rows) })
	var rows, size int64
	for i, e := range crowd {
		if i >= 2 && (len(crowd)-i < keep && e.Rows*2 > rows || size > stage.TargetSize || i == maxMergeFiles) {
			return crowd[:i]
		}
		rows, size = rows+e.Rows, size+e.Size
	}
	return crowd
}

// Merge adds to the plan the merging of some of a table's files, each within its own partition. Nobody has
// asked for it, so a merge whose inputs another commit changes is dropped, and not done again.
func (p *Plan) Merge(ctx context.Context, id uint64, entries []catalog.Entry) error {
	t, err := p.streamed(ctx, id)
	if err != nil {
		return err
	}
	if err := p.list(ctx, t); err != nil {
		return err
	}

	merges, err := remember(p.memory, p.key(t, compactOperation, id), func() ([]merge, error) { return p.mergeSome(ctx, t, entries) })
	if err != nil {
		return err
	}
	merges, _ = t.standing(merges)
	t.applyMerges(merges)
	return nil
}

func (p *Plan) mergeSome(ctx context.Context, t *table, entries []catalog.Entry) ([]merge, error) {
	chosen := map[uint64]bool{}
	for _, e := range entries {
		chosen[e.Number] = true
	}
	live := slices.DeleteFunc(slices.Clone(t.stored), func(e catalog.Entry) bool { return !chosen[e.Number] })
	members, err := p.storedMembers(ctx, t.base.ID, live, nil)
	if err != nil {
		return nil, err
	}

	merges := shareQueries(members, partitioning.KeysOf(t.definition))
	c := &compacting{Plan: p, t: t, target: 2 * stage.TargetSize}
	for i := range merges {
		merges[i].outputs, err = c.merge(ctx, merges[i].inputs)
		if err != nil {
			return nil, err
		}
	}
	return merges, nil
}

// shareQueries lets small partitions share a query, but not so many that the rows which DuckDB holds
// for each of them add up to much.
func shareQueries(members []*member, partitions []partitioning.Key) (merges []merge) {
	const sharedBytes = 2 << 20
	size := int64(sharedBytes)
	for _, group := range byPartition(members, partitions) {
		if size >= sharedBytes {
			merges, size = append(merges, merge{}), 0
		}
		last := &merges[len(merges)-1]
		for _, m := range group {
			last.inputs, size = append(last.inputs, m), size+m.file.Size
		}
	}
	return merges
}
