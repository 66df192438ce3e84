package export

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// lakeKey is one of DuckLake's partition keys, with the key of ours that decides it.
type lakeKey struct {
	ours      partitioning.Key
	transform string
}

func (k lakeKey) isBucket() bool { return k.ours.Transform == partitioning.Bucket }

// lakeKeys spells a period as DuckLake does, by its parts: a day is a year, a month and a day of the month.
func lakeKeys(partitions []partitioning.Key) (keys []lakeKey) {
	for _, p := range partitions {
		var transforms []string
		switch p.Transform {
		case partitioning.Identity:
			transforms = []string{"identity"}
		case partitioning.Bucket:
			transforms = []string{fmt.Sprintf("bucket(%d)", p.Buckets)}
		default:
			transforms = []string{"year", "month", "day", "hour"}[:p.Transform-partitioning.Year+1]
		}

		for _, transform := range transforms {
			if !slices.ContainsFunc(keys, func(k lakeKey) bool { return k.transform == transform && k.ours.ColumnId == p.ColumnId }) {
				keys = append(keys, lakeKey{p, transform})
			}
		}
	}
	return keys
}

// valueOf returns a file's value for the key, or false if that is not certain.
func (k lakeKey) valueOf(file snapshots.Detail) (*string, bool) {
	value, known := k.ours.OfFile(file.Partition, file.Stats, file.Rows)
	if !known || value == nil {
		return nil, known
	}

	text := k.ours.Format(value)
	if k.ours.Transform == partitioning.Identity || k.isBucket() {
		return &text, true
	}
	if text == "infinity" || text == "-infinity" { // in DuckDB, their year and the rest are NULL
		return nil, true
	}

	start := scalar.TimeOf(k.ours.Column, value.Int())
	part := map[string]int{"year": start.Year(), "month": int(start.Month()), "day": start.Day(), "hour": start.Hour()}[k.transform]
	return new(strconv.Itoa(part)), true
}

// partitionOf returns a file's value for each key, or false if its rows may lie in several partitions.
func (t *tableExport) partitionOf(file snapshots.Detail) ([]*string, bool) {
	values := make([]*string, len(t.keys))
	for i, key := range t.keys {
		value, known := key.valueOf(file)
		if !known {
			return nil, false
		}
		values[i] = value
	}
	return values, true
}

func (t *tableExport) writePartitioning(ctx context.Context, entries []catalog.Entry) error {
	t.keys = lakeKeys(partitioning.KeysOf(t.part.Definition))
	if err := t.dropMisleadingBuckets(ctx, entries); err != nil {
		return err
	}
	if len(t.keys) == 0 {
		return nil
	}

	t.partitioning = new(t.newID())
	t.out.Add("partition_info", t.partitioning, t.id, contents)
	for i, key := range t.keys {
		t.out.Add("partition_column", t.partitioning, t.id, i, t.leaves[t.leafOf(key)].Column().Id, key.transform)
	}

	// DuckLake fails to compact files of one partition that lie in different folders, so its own must lie with these.
	t.setOption("hive_file_pattern", "false")
	return nil
}

// leafOf returns the position of a key's column among the leaves.
func (t *tableExport) leafOf(key lakeKey) int {
	return slices.IndexFunc(t.leaves, func(leaf schema.Path) bool { return len(leaf) == 1 && leaf.Column().Name == key.ours.Column.Name })
}

// dropMisleadingBuckets leaves out the bucket keys unless every file has its bucket. For "column = value",
// DuckLake reads only the files that are on record as being in the value's bucket.
func (t *tableExport) dropMisleadingBuckets(ctx context.Context, entries []catalog.Entry) error {
	t.keys = slices.DeleteFunc(t.keys, func(key lakeKey) bool {
		differs := key.isBucket() && !ducklake.HashesAlike(key.ours.Column)
		if differs {
			t.notice("table %s: the partition key %s is left out, since DuckLake hashes %s in another way", t.name, key.ours, schema.TypeSQL(key.ours.Column))
		}
		return differs
	})
	if !slices.ContainsFunc(t.keys, lakeKey.isBucket) {
		return nil
	}

	allPlaced := true
	err := t.part.EachDetail(ctx, entries, func(file snapshots.Detail) error {
		_, placed := t.partitionOf(file)
		allPlaced = allPlaced && placed
		return nil
	})
	if err != nil || allPlaced {
		return err
	}

	t.keys = slices.DeleteFunc(t.keys, func(key lakeKey) bool {
		if key.isBucket() {
			t.notice("table %s: the partition key %s is left out, since some files hold several partitions; to keep it, run rlfs compact and export the snapshot that it makes", t.name, key.ours)
		}
		return key.isBucket()
	})
	return nil
}

// writePartitionValues records a file's partition, if it has just one, and returns its partition_id.
func (t *tableExport) writePartitionValues(id int64, file *copiedFile) *int64 {
	values, placed := t.partitionOf(file.Detail)
	if !placed {
		return nil
	}

	for i, key := range t.keys {
		value := values[i]
		// DuckLake merges files whose values are the same text, so take DuckDB's: 1.0 for 1, and (BC) for a minus.
		isNumberOrTime := schema.FamilyOf(key.ours.Column) != schema.Other
		least := file.stats[t.leafOf(key)].least
		if key.ours.Transform == partitioning.Identity && isNumberOrTime && least != nil {
			value = &least.text
		}
		t.out.Add("file_partition_value", id, t.id, i, value)
	}
	return t.partitioning
}
