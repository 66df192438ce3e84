package stage

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Write runs a query in a session of its own, and returns its rows as files.
func (j *Job) Write(ctx context.Context, query Query, shape Shape) (files []*File, err error) {
	err = j.Engine.With(ctx, func(s *engine.Session) (err error) {
		files, err = j.write(ctx, s, query, shape)
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// Merge writes the rows of some of a table's files again.
func (j *Job) Merge(ctx context.Context, files []*File, shape Shape) ([]*File, error) {
	source, err := j.Source(ctx, files)
	if err != nil {
		return nil, err
	}
	return j.Write(ctx, Query{From: source}, shape)
}

// write is Write in a session that the caller has.
func (j *Job) write(ctx context.Context, s *engine.Session, query Query, shape Shape) (files []*File, err error) {
	paths, err := j.writeAsFits(ctx, s, query, shape)
	if err != nil {
		return nil, err
	}

	for _, path := range paths {
		f, parsed, err := j.openWritten(ctx, path, shape.Columns)
		if err != nil {
			return nil, err
		}
		if f.Rows == 0 {
			continue
		}

		f.Partition, err = findPartition(s, path, f, shape.Partitions)
		if err != nil {
			return nil, err
		}
		if !parsed.Fits(shape.Columns) { // DuckDB has not given a column the form that the table's files have
			f, err = j.edit(f, footer.Edit{From: parsed, Groups: parsed.Groups, Columns: shape.Columns}, nil)
			if err != nil {
				return nil, err
			}
		}
		files = append(files, f)
	}
	return files, nil
}

// writeAsFits writes rows in one query if it can, and otherwise piecewise.
func (j *Job) writeAsFits(ctx context.Context, s *engine.Session, query Query, shape Shape) ([]string, error) {
	isTooWide := len(schema.Leaves(shape.Columns...)) > 2*engine.BandLeaves
	if isTooWide {
		return j.writePiecewise(ctx, s, query, shape)
	}

	paths, err := j.copyScattered(ctx, s, query.sql(), shape)
	if errors.Is(err, engine.ErrMemory) && s.Alone { // if it was not alone, the engine will try again when it is
		return j.writePiecewise(ctx, s, query, shape)
	}
	return paths, err
}

// copyTo has the engine write a query's rows as temporary files, and returns their paths.
func (j *Job) copyTo(ctx context.Context, s *engine.Session, query string, out engine.Output) ([]string, error) {
	path, err := j.TempPath()
	if err != nil {
		return nil, err
	}

	if err := j.writing.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer j.writing.Release(1)
	if j.Repeatable {
		return writeRepeatably(s, query, path, out)
	}
	return s.Write(query, path, out)
}

// writeRepeatably writes as a session does that has run out of memory and is tried again, so that it does not matter
// whether this one has. With several threads, the ends of row groups and files would depend on which was quicker.
func writeRepeatably(s *engine.Session, query, path string, out engine.Output) ([]string, error) {
	if err := s.Exec("SET GLOBAL threads = 1"); err != nil { // each time, since a retry or a restart undoes it
		return nil, err
	}

	wasAlone := s.Alone
	s.Alone = true
	defer func() { s.Alone = wasAlone }()
	return s.Write(query, path, out)
}

// writeOneGroup writes a query's rows, whose number is known, as a file of one row group.
func (j *Job) writeOneGroup(ctx context.Context, s *engine.Session, query string, columns []*schema.Column, rows int64) (*File, *footer.Footer, error) {
	paths, err := j.copyTo(ctx, s, query, engine.Output{Columns: columns, GroupRows: rows, OneGroup: true})
	if err != nil {
		return nil, nil, err
	}
	f, parsed, err := j.openWritten(ctx, paths[0], columns)
	if err != nil {
		return nil, nil, err
	}

	if len(parsed.Groups) != 1 || f.Rows != rows {
		return nil, nil, fmt.Errorf("writing a row group of %d rows gave %d in %d groups", rows, f.Rows, len(parsed.Groups))
	}
	return f, parsed, nil
}

// openWritten reads the footer of a file that the engine wrote with the given columns.
func (j *Job) openWritten(ctx context.Context, path string, columns []*schema.Column) (*File, *footer.Footer, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	f := Local(path, info.Size())
	parsed, err := j.labelled(ctx, f, columns)
	if err != nil {
		return nil, nil, err
	}

	// DuckDB gives no bounds for a column that has a NaN. So a float has none, unless it has values and no bounds.
	hasNaN := map[int64]bool{}
	for _, leaf := range schema.Leaves(columns...) {
		if schema.FamilyOf(leaf.Column()) == schema.Floats {
			hasNaN[leaf.Column().Id] = false
		}
	}
	f = f.described(parsed, hasNaN)
	for _, column := range f.Stats.Columns {
		if column.Min == nil && column.GetNulls() < f.Rows {
			column.HasNan = nil
		}
	}
	return f, parsed, nil
}
