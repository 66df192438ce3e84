package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// A crowd is the small files of one partition. A stream adds to it with every commit, so the writer merges
// them in the background: Crowds finds them, Thin chooses among them, and Merge plans the commit.

// Crowds tracks, from one look at a table to the next, which partition each of its small files is in.
type Crowds struct {
	// partition holds while the table's definition is the one of this snapshot.
	definition int64
	partition  map[uint64]string
}

// Look returns, by partition, a table's small files from some number on. It reads the records of new files only,
// and no stats, so it leaves out a file that was written before the table had its partition keys.
func (c *Crowds) Look(ctx context.Context, from *catalog.Catalog, state *catalog.Table, firstFile uint64) (map[string][]catalog.Entry, error) {
	entries, err := from.Files(ctx, state)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e catalog.Entry) bool { return e.Number < firstFile || !IsSmall(e.Size, stage.TargetSize) })
	if err := c.place(ctx, from, state, entries); err != nil {
		return nil, err
	}

	crowds := map[string][]catalog.Entry{}
	for _, e := range entries {
		if name := c.partition[e.Number]; name != straddling {
			crowds[name] = append(crowds[name], e)
		}
	}
	return crowds, nil
}

// place finds the partition of each of some files, and forgets all others.
func (c *Crowds) place(ctx context.Context, from *catalog.Catalog, state *catalog.Table, entries []catalog.Entry) error {
	definition, err := from.Definition(ctx, state.ID, state.Definition)
	if err != nil {
		return err
	}

	known := make(map[uint64]string, len(entries))
	var unknown []catalog.Entry
	for _, e := range entries {
		if name, ok := c.partition[e.Number]; ok && c.definition == state.Definition {
			known[e.Number] = name
		} else {
			unknown = append(unknown, e)
		}
	}

	keys := partitioning.KeysOf(definition)
	err = from.EachFile(ctx, state.ID, unknown, func(i int, record *records.File) error {
		known[unknown[i].Number] = partitionOf(stage.Stored(record, nil), keys)
		return nil
	})
	if err != nil {
		return err
	}

	c.definition = state.Definition
	c.partition = known
	return nil
}

// Thin chooses which of a crowd's files to merge so that at most keep are left. It starts with the smallest, and
// goes on while the next has at most half as many rows as those before it together. A row is then rewritten a
// number of times that grows only with the logarithm of the partition's size.
func Thin(crowd []catalog.Entry, keep int) []catalog.Entry {
	const minMergeFiles, maxMergeFiles = 2, 4096
	byRows := func(a, b catalog.Entry) int { return cmp.Compare(a.Rows, b.Rows) }
	crowd = slices.SortedFunc(slices.Values(crowd), byRows)

	var rows, size int64
	for i, e := range crowd {
		leavesFew := len(crowd)-i < keep
		canSpare := leavesFew && e.Rows*2 > rows
		isFull := size > stage.TargetSize || i == maxMergeFiles
		shouldStop := canSpare || isFull
		if shouldStop && i >= minMergeFiles {
			return crowd[:i]
		}
		rows += e.Rows
		size += e.Size
	}
	return crowd
}

// Merge adds to the plan the merging of some of a table's files, each within its own partition. Nobody has
// asked for it, so a merge whose inputs another commit changes is dropped, and not done again.
func (p *Plan) Merge(ctx context.Context, id uint64, entries []catalog.Entry) error {
	t, err := p.streamedTable(ctx, id)
	if err != nil {
		return err
	}
	if err := p.listFiles(ctx, t); err != nil {
		return err
	}

	merges, err := remember(p.memory, p.workKey(t, compactOperation, id), func() ([]merge, error) { return p.mergeSome(ctx, t, entries) })
	if err != nil {
		return err
	}
	merges, _ = t.standing(merges)
	t.applyMerges(merges)
	return nil
}

func (p *Plan) mergeSome(ctx context.Context, t *table, entries []catalog.Entry) ([]merge, error) {
	chosen := numbersOf(entries)
	live := slices.DeleteFunc(slices.Clone(t.stored), func(e catalog.Entry) bool { return !chosen[e.Number] })
	files, err := p.storedFiles(ctx, t.base.ID, live, nil)
	if err != nil {
		return nil, err
	}

	merges := shareQueries(files, partitioning.KeysOf(t.definition))
	c := &compacting{Plan: p, t: t, target: 2 * stage.TargetSize}
	for i := range merges {
		merges[i].outputs, err = c.mergeFiles(ctx, merges[i].inputs)
		if err != nil {
			return nil, err
		}
	}
	return merges, nil
}

// shareQueries lets small partitions share a query, but not so many that the rows which DuckDB holds
// for each of them add up to much.
func shareQueries(files []*draftFile, keys []partitioning.Key) (merges []merge) {
	const sharedBytes = 2 << 20
	var size int64
	for _, group := range byPartition(files, keys) {
		if len(merges) == 0 || size >= sharedBytes {
			merges = append(merges, merge{})
			size = 0
		}

		last := &merges[len(merges)-1]
		for _, f := range group {
			last.inputs = append(last.inputs, f)
			size += f.file.Size
		}
	}
	return merges
}
