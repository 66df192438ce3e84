package stage

import (
	"context"
	"os"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/engine/feed"
	"github.com/rlfs/rlfs/internal/engine/tableset"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/scratch"
)

// FeedFile describes one of a table's files to a query that reads the table.
func (j *Job) FeedFile(f *File, columns []*schema.Column) feed.File {
	return feed.File{
		Columns: columns,
		Size:    f.Size,
		Rows:    f.Rows,
		Stats:   f.Stats,
		Footer:  func(ctx context.Context) (*footer.Footer, error) { return j.Footer(ctx, f) },
		Save: func(ctx context.Context, segments []footer.Segment, path string) error {
			return writeFile(path, func(out *os.File) error { return j.copySegments(ctx, out, segments, f) })
		},
	}
}

// copySegments writes segments that are bytes, or ranges of one file.
func (j *Job) copySegments(ctx context.Context, out *os.File, segments []footer.Segment, f *File) error {
	var run []fragment
	var at int64
	for _, segment := range segments {
		if segment.From != nil {
			run = append(run, f.slice(segment.Offset, segment.Length)...)
			continue
		}

		if err := j.copyFragments(ctx, out, at, run); err != nil {
			return err
		}
		at += lengthOf(run)
		run = nil
		if _, err := out.WriteAt(segment.Bytes, at); err != nil {
			return err
		}
		at += segment.Length
	}
	return j.copyFragments(ctx, out, at, run)
}

// PlanOver binds a statement to some tables and views, which notes what it needs of them.
func (j *Job) PlanOver(ctx context.Context, tables *tableset.Set, statement string) error {
	planner := engine.New(engine.Options{Dirs: []string{j.Scratch.Path}, WithoutOptimizers: engine.MisleadingOptimizers})
	defer planner.Close()
	return planner.With(ctx, func(s *engine.Session) error { return tables.Plan(s, statement) })
}

// WithTables runs work in a session that has some tables and views, once PlanOver has seen its statement. No other
// session sees them. With nil, it has none.
func (j *Job) WithTables(ctx context.Context, tables *tableset.Set, work func(*engine.Session) error) error {
	if tables == nil {
		return j.Engine.With(ctx, work)
	}

	return j.Engine.With(ctx, func(s *engine.Session) error {
		copies, err := scratch.New(j.Scratch.Path)
		if err != nil {
			return err
		}
		defer copies.Close()
		defer tables.Detach(s)

		return s.InTemporary(func() error {
			if err := tables.Declare(ctx, s, copies, j.memory/8); err != nil {
				return err
			}
			return work(s)
		})
	})
}

// Select returns the rows of a user's query as local Parquet files, of which there is always one.
func (j *Job) Select(ctx context.Context, tables *tableset.Set, query *engine.Query) (files []*File, err error) {
	fileSize := int64(TargetSize)
	if query.IsOrdered() { // which takes one file
		fileSize = 0
	}

	var paths []string
	err = j.WithTables(ctx, tables, func(s *engine.Session) error {
		path, err := j.TempPath()
		if err != nil {
			return err
		}
		paths, err = s.SaveParquet(query.SQL, path, fileSize)
		return err
	})
	if err != nil {
		return nil, err
	}

	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		files = append(files, Local(path, info.Size()))
	}
	return files, nil
}
