package describe

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
)

// Table describes a table, with its files as a mount serves them. In a union, the files come root by root, and the table is
// partitioned only if every root has the same keys.
func Table(ctx context.Context, table *snapshots.Table, options Options) (*description.Table, error) {
	_, count, _ := table.Totals()
	files, err := Files(ctx, table, 0, int(count), options)
	if err != nil {
		return nil, err
	}

	described := WithoutFiles(table)
	described.Files = files
	return described, nil
}

// WithoutFiles is Table without its Files. It reads nothing.
func WithoutFiles(table *snapshots.Table) *description.Table {
	return &description.Table{
		Name:         table.Name(),
		Comment:      table.Parts[0].Definition.Comment,
		Columns:      table.Columns(),
		Partitioning: sharedKeys(table.Parts),
	}
}

// Files returns those of Table's files that lie from one position up to another, so that a large table can be described
// a little at a time.
func Files(ctx context.Context, table *snapshots.Table, start, end int, options Options) ([]description.File, error) {
	isPartitioned := len(sharedKeys(table.Parts)) > 0
	files := make([]description.File, 0, end-start)

	for _, part := range table.Parts {
		count := int(part.State.Files)
		from := max(start, 0)
		to := min(end, count)
		start -= count
		end -= count
		if from >= to {
			continue
		}

		entries, err := part.Files(ctx)
		if err != nil {
			return nil, err
		}
		describeFile := fileDescriber(part, isPartitioned, options)
		err = part.EachDetail(ctx, part.Data().InNameOrder(entries)[from:to], func(detail snapshots.Detail) error {
			files = append(files, describeFile(detail))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// sharedKeys returns the first part's partition keys, or none if another part's differ.
func sharedKeys(parts []snapshots.Part) []partitioning.Key {
	keys := partitioning.KeysOf(parts[0].Definition)
	spelledAlike := func(a, b partitioning.Key) bool { return a.String() == b.String() }
	for _, part := range parts[1:] {
		if !slices.EqualFunc(keys, partitioning.KeysOf(part.Definition), spelledAlike) {
			return nil
		}
	}
	return keys
}

func fileDescriber(part snapshots.Part, isPartitioned bool, options Options) func(snapshots.Detail) description.File {
	// The keys and the leaves are the part's own, since each root gives the columns other ids.
	var keys []partitioning.Key
	if isPartitioned {
		keys = partitioning.KeysOf(part.Definition)
	}
	leaves := schema.Leaves(part.Definition.Columns...)
	data := part.Data()

	return func(detail snapshots.Detail) description.File {
		file := description.File{Name: data.NameOf(detail.Entry).String(), Rows: detail.Rows, Size: detail.Size}
		for _, key := range keys {
			file.Partition = append(file.Partition, partitionValue(key, detail))
		}
		if !options.WithoutStats {
			file.Stats = fileStats(leaves, detail)
		}
		return file
	}
}

func partitionValue(key partitioning.Key, file snapshots.Detail) description.PartitionValue {
	value, known := key.OfFile(file.Partition, file.Stats, file.Rows)
	if !known {
		return description.PartitionValue{}
	}
	return description.PartitionValue{Known: true, Value: value}
}

// fileStats leaves unknown the leaves that the catalog has nothing on, such as those inside a list or a map.
func fileStats(leaves []schema.Path, file snapshots.Detail) []description.Stats {
	byID := make(map[int64]*records.ColumnStats, len(leaves))
	for _, recorded := range file.Stats.GetColumns() {
		byID[recorded.ColumnId] = recorded
	}

	stats := make([]description.Stats, len(leaves))
	for i, leaf := range leaves {
		if recorded, ok := byID[leaf.Column().Id]; ok {
			stats[i] = columnStats(leaf.Column(), recorded, file.Rows)
		}
	}
	return stats
}

func columnStats(c *schema.Column, recorded *records.ColumnStats, rows int64) description.Stats {
	stats := description.Stats{
		Nulls:  recorded.Nulls,
		HasNaN: recorded.HasNan,
		Least:  recordedBound(c, recorded.Min),
		Most:   recordedBound(c, recorded.Max),
	}
	if recorded.Nulls != nil {
		stats.Values = new(rows - *recorded.Nulls)
	}
	return stats
}

// recordedBound is nil if the catalog has no bound.
func recordedBound(c *schema.Column, key scalar.Key) *description.Bound {
	if key == nil {
		return nil
	}
	return description.NewBound(c, scalar.Format(c, key), key)
}
