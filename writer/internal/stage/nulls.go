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
		for _, f := range files {
			if !c.NotNull {
				break
			}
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
	if stats := scalar.StatsOf(f.Stats, columns[position].Id); stats != nil && stats.Nulls != nil {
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
	err = j.Engine.With(ctx, func(s *engine.Session) error {
		return s.Row("SELECT count(*) - count("+footer.SubsetName(0)+") FROM "+engine.ReadSQL([]string{path}), &nulls)
	})
	return nulls, err
}

// HasValues reports whether a file of a table has anything but NULL in a column, or in a part of one.
func (j *Job) HasValues(ctx context.Context, f *File, columns []*schema.Column, part schema.Path) (has bool, err error) {
	stats := scalar.StatsOf(f.Stats, part.Column().Id)
	if stats != nil && stats.Nulls != nil {
		return *stats.Nulls < f.Rows, nil
	}

	parsed, err := j.labelled(ctx, f, columns)
	if err != nil {
		return false, err
	}
	inFile := schema.ByID(parsed.Columns, part.Column().Id)
	path, err := j.Subset(ctx, f, parsed, parsed.Groups, inFile[:1])
	if err != nil {
		return false, err
	}
	defer os.Remove(path)

	query := "SELECT EXISTS (FROM " + engine.ReadSQL([]string{path}) + " WHERE " + engine.HasValue(footer.SubsetName(0), inFile) + ")"
	err = j.Engine.With(ctx, func(s *engine.Session) error { return s.Row(query, &has) })
	return has, err
}

// isPlaceholder reports whether a top-level column has only NULL, in a type that writers choose for want of
// a value: INTEGER in DuckDB, and DOUBLE in pandas.
func (r *reading) isPlaceholder(path schema.Path) bool {
	c := path.Column()
	isDefault := c.Kind == schema.Int32 || c.Kind == schema.Float64
	return len(path) == 1 && isDefault && r.meant.Columns[c].Sort == 0 && r.parsed.IsAllNull(c)
}
