package render

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/spec"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// renderedKey is one of DuckLake's partition keys.
type renderedKey struct {
	transform string
	// ours is the key of the description that decides it, and position is where that stands among the table's.
	ours     partitioning.Key
	position int
}

func (k renderedKey) isBucket() bool { return k.ours.Transform == partitioning.Bucket }

// transformsOf spells a period as DuckLake does, by its parts: a day is a year, a month and a day of the month.
func transformsOf(key partitioning.Key) []string {
	switch key.Transform {
	case partitioning.Bucket:
		return []string{fmt.Sprintf("bucket(%d)", key.Buckets)}
	case partitioning.Year:
		return []string{"year"}
	case partitioning.Month:
		return []string{"year", "month"}
	case partitioning.Day:
		return []string{"year", "month", "day"}
	case partitioning.Hour:
		return []string{"year", "month", "day", "hour"}
	default:
		return []string{"identity"}
	}
}

// renderedKeys names a part that two periods of one column share only once.
func renderedKeys(ours []partitioning.Key) []renderedKey {
	var keys []renderedKey
	for position, key := range ours {
		for _, transform := range transformsOf(key) {
			isSame := func(k renderedKey) bool { return k.transform == transform && k.ours.ColumnId == key.ColumnId }
			if !slices.ContainsFunc(keys, isSame) {
				keys = append(keys, renderedKey{transform: transform, ours: key, position: position})
			}
		}
	}
	return keys
}

// spell returns DuckLake's value for the key, given that of ours. NULL is nil.
func (k renderedKey) spell(value scalar.Key) *string {
	if value == nil {
		return nil
	}

	text := k.ours.Format(value)
	if k.ours.Transform == partitioning.Identity || k.isBucket() {
		return &text
	}
	if text == "infinity" || text == "-infinity" { // in DuckDB, their year and the rest are NULL
		return nil
	}

	start := scalar.TimeOf(k.ours.Column, value.Int())
	parts := map[string]int{"year": start.Year(), "month": int(start.Month()), "day": start.Day(), "hour": start.Hour()}
	return new(strconv.Itoa(parts[k.transform]))
}

func (t *tableRenderer) addPartitioning() error {
	t.keys = renderedKeys(t.table.Partitioning)
	if err := t.dropMisleadingBuckets(); err != nil {
		return err
	}
	if len(t.keys) == 0 {
		return nil
	}

	t.partitionID = new(t.newID())
	t.out.add("partition_info", t.partitionID, t.id, t.last)
	for i, key := range t.keys {
		t.out.add("partition_column", t.partitionID, t.id, i, t.leaves[t.leafOf(key)].Column().Id, key.transform)
	}

	// DuckLake fails to compact files of one partition that lie in different folders, so its own must lie with these.
	t.setOption("hive_file_pattern", "false")
	return nil
}

// leafOf returns the position of a key's column among the leaves.
func (t *tableRenderer) leafOf(key renderedKey) int {
	return slices.IndexFunc(t.leaves, func(leaf schema.Path) bool {
		return len(leaf) == 1 && leaf.Column().Name == key.ours.Column.Name
	})
}

// straddles reports whether a file's rows may lie in several of DuckLake's partitions.
func (t *tableRenderer) straddles(file description.File) bool {
	return slices.ContainsFunc(t.keys, func(key renderedKey) bool { return !file.Partition[key.position].Known })
}

// dropMisleadingBuckets leaves out the bucket keys unless every file has its bucket. For "column = value",
// DuckLake reads only the files that are on record as being in the value's bucket.
func (t *tableRenderer) dropMisleadingBuckets() error {
	var alike []renderedKey
	for _, key := range t.keys {
		if key.isBucket() && !spec.HashesAlike(key.ours.Column) {
			t.notice("table %s: the partition key %s is left out, since DuckLake hashes %s in another way",
				t.table.Name, key.ours, schema.TypeSQL(key.ours.Column))
			continue
		}
		alike = append(alike, key)
	}
	t.keys = alike
	if !slices.ContainsFunc(t.keys, renderedKey.isBucket) {
		return nil
	}

	anyStraddles := false
	err := t.eachDescribedFile(func(file description.File) error {
		anyStraddles = anyStraddles || t.straddles(file)
		return nil
	})
	if err != nil {
		return err
	}
	if !anyStraddles {
		return nil
	}

	for _, key := range t.keys {
		if key.isBucket() {
			t.notice("table %s: the partition key %s is left out, since some files hold several partitions; to keep it, run rlfs compact and export the snapshot that it makes",
				t.table.Name, key.ours)
		}
	}
	t.keys = slices.DeleteFunc(t.keys, renderedKey.isBucket)
	return nil
}

// addPartitionValues records a file's partition, if it has just one, and returns its partition_id.
func (t *tableRenderer) addPartitionValues(id int64, file description.File) *int64 {
	if t.straddles(file) {
		return nil
	}

	for i, key := range t.keys {
		t.out.add("file_partition_value", id, t.id, i, t.partitionValue(key, file))
	}
	return t.partitionID
}

func (t *tableRenderer) partitionValue(key renderedKey, file description.File) *string {
	// DuckLake merges files whose values are the same text, so take DuckDB's own if it is at hand: 1.0 for 1, and (BC) for a minus.
	isNumberOrTime := schema.FamilyOf(key.ours.Column) != schema.Other
	if key.ours.Transform == partitioning.Identity && isNumberOrTime {
		if stats := file.StatsOf(t.leafOf(key)); stats.Exact && stats.Least != nil {
			return &stats.Least.Text
		}
	}
	return key.spell(file.Partition[key.position].Value)
}
