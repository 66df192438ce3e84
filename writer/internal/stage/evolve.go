package stage

import (
	"context"

	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Evolve gives files of a table the columns that the table has later.
func (j *Job) Evolve(ctx context.Context, files []*File, from, to []*schema.Column) (evolved []*File, err error) {
	for _, f := range files {
		more, err := j.evolve(ctx, f, from, to)
		if err != nil {
			return nil, err
		}
		evolved = append(evolved, more...)
	}
	return evolved, nil
}

func (j *Job) evolve(ctx context.Context, f *File, from, to []*schema.Column) ([]*File, error) {
	parsed, err := j.labelled(ctx, f, from)
	if err != nil {
		return nil, err
	}

	evolving := *f
	evolving.Partition = nil
	for _, value := range f.Partition {
		if evolved := evolvePartitionValue(value, from, to); evolved != nil {
			evolving.Partition = append(evolving.Partition, evolved)
		}
	}
	return j.Reshape(ctx, &evolving, parsed, to, InitialDefaults)
}

// evolvePartitionValue returns a file's value for a partition key as the later columns have it, or nil if that is not known.
func evolvePartitionValue(value *records.PartitionValue, from, to []*schema.Column) *records.PartitionValue {
	oldPath := schema.ByID(from, value.Key.GetColumnId())
	newPath := schema.ByID(to, value.Key.GetColumnId())
	if oldPath == nil || newPath == nil {
		return nil
	}
	before, after := oldPath.Column(), newPath.Column()

	if value.Key.Transform == partitioning.Bucket {
		hashesAlike := schema.FamilyOf(before) == schema.FamilyOf(after) && before.Scale == after.Scale
		if !hashesAlike {
			return nil
		}
		return &records.PartitionValue{Key: value.Key, Value: value.Value}
	}

	widened, err := scalar.Widen(before, after, value.Value)
	if err != nil {
		return nil
	}
	return &records.PartitionValue{Key: value.Key, Value: widened}
}
