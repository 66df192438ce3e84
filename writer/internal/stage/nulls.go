package stage

import (
	"context"
	"os"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// CheckNotNull fails if a table's files have a NULL where it allows none. It reads a column only if
// the stats leave that open.
func (j *Job) CheckNotNull(ctx context.Context, files []*File, columns []*schema.Column) error {
	for i, c := range columns {
		if !c.NotNull {
			continue
		}

		for _, f := range files {
			nulls, err := j.countNulls(ctx, f, columns, i)
			if err != nil {
				return err
			}
			if nulls > 0 {
				return fault.Invalid.Errorf("column %s is NOT NULL, but would have no value in %d rows", c.Name, nulls)
			}
		}
	}
	return nil
}

func (j *Job) countNulls(ctx context.Context, f *File, columns []*schema.Column, position int) (nulls int64, err error) {
	stats := scalar.StatsOf(f.Stats, columns[position].Id)
	if stats != nil && stats.Nulls != nil {
		return *stats.Nulls, nil
	}

	parsed, err := j.Footer(ctx, f)
	if err != nil {
		return 0, err
	}
	path, err := j.Subset(ctx, f, parsed, parsed.Groups, parsed.Columns[position:position+1])
	if err != nil {
		return 0, err
	}

	err = j.queryRow(ctx, "SELECT count(*) - count("+footer.SubsetName(0)+") FROM "+readSQL(path), &nulls)
	return nulls, err
}

// HasValues reports whether a file of a table has anything but NULL in a column, or in a field of one.
func (j *Job) HasValues(ctx context.Context, f *File, columns []*schema.Column, field schema.Path) (bool, error) {
	stats := scalar.StatsOf(f.Stats, field.Column().Id)
	if stats != nil && stats.Nulls != nil {
		return *stats.Nulls < f.Rows, nil
	}

	parsed, err := j.labelled(ctx, f, columns)
	if err != nil {
		return false, err
	}
	inFile := schema.ByID(parsed.Columns, field.Column().Id)
	path, err := j.Subset(ctx, f, parsed, parsed.Groups, inFile[:1])
	if err != nil {
		return false, err
	}
	defer os.Remove(path)

	return j.hasRowWhere(ctx, path, engine.HasValue(footer.SubsetName(0), inFile))
}
