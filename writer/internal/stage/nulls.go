package stage

import (
	"context"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/footer"
	"github.com/rlfs/rlfs/internal/schema"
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
	if stats := schema.StatsOf(f.Stats, columns[position].Id); stats != nil && stats.Nulls != nil {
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
