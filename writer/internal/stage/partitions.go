package stage

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Placed returns a file with its partition on record, or false if its rows may lie in several.
func Placed(f *File, keys []partitioning.Key) (*File, bool) {
	placed := *f
	placed.Partition = nil
	for _, key := range keys {
		value, known := key.OfFile(f.Partition, f.Stats, f.Rows)
		if !known {
			return f, false
		}
		placed.Partition = append(placed.Partition, &records.PartitionValue{Key: key.PartitionKey, Value: value})
	}
	return &placed, true
}

// PartitionName is equal for placed files of one partition.
func PartitionName(f *File) string {
	var name []byte
	for _, value := range f.Partition {
		name = fmt.Appendf(name, "%t%x/", value.Value == nil, value.Value)
	}
	return string(name)
}

// Split gives each partition's rows files of their own. A file that is in one partition stays as it is.
func (j *Job) Split(ctx context.Context, files []*File, definition *schema.Definition) (split []*File, err error) {
	keys := partitioning.KeysOf(definition)
	for _, f := range files {
		placed, err := j.splitOne(ctx, f, definition, keys)
		if err != nil {
			return nil, err
		}

		// The values of a file that was written have been checked, but those of one that stays have not.
		for i, key := range keys {
			if err := key.CheckValue(placed[0].Partition[i].Value); err != nil {
				return nil, err
			}
		}
		split = append(split, placed...)
	}
	return split, nil
}

func (j *Job) splitOne(ctx context.Context, f *File, definition *schema.Definition, keys []partitioning.Key) ([]*File, error) {
	if placed, ok := Placed(f, keys); ok {
		return []*File{placed}, nil
	}

	written, err := j.Merge(ctx, []*File{f}, ShapeOf(definition, f))
	if err != nil {
		return nil, err
	}
	first := PartitionName(written[0])
	isElsewhere := func(other *File) bool { return PartitionName(other) != first }
	if slices.ContainsFunc(written, isElsewhere) {
		return written, nil
	}

	// It was in one partition after all, though its stats could not show that.
	whole := *f
	whole.Partition = written[0].Partition
	return []*File{&whole}, nil
}

// findPartition returns the partition of a local file that is known to have only one.
func findPartition(s *engine.Session, path string, f *File, keys []partitioning.Key) (partition []*records.PartitionValue, err error) {
	for _, key := range keys {
		value, known := key.FromStats(scalar.StatsOf(f.Stats, key.ColumnId), f.Rows)
		if !known {
			value, err = partitionOfFirstRow(s, path, key)
			if err != nil {
				return nil, err
			}
		}

		if err := key.CheckValue(value); err != nil {
			return nil, err
		}
		partition = append(partition, &records.PartitionValue{Key: key.PartitionKey, Value: value})
	}
	return partition, nil
}

func partitionOfFirstRow(s *engine.Session, path string, key partitioning.Key) (scalar.Key, error) {
	var text string
	query := fmt.Sprintf("SELECT %s::VARCHAR FROM %s LIMIT 1", names.Identifier(key.Column.Name), readSQL(path))
	if err := s.Row(query, &text); err != nil {
		return nil, err
	}

	value, err := scalar.ParseValue(key.Column, text)
	if err != nil {
		return nil, err
	}
	return key.Of(value), nil
}
