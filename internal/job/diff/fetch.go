package diff

import (
	"context"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/engine/reshape"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/job/reshaped"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// copies are local files in the same columns: first those of the deleted rows, and then those of the inserted.
type copies struct {
	paths []string
	// deletedRows is how many of their rows are of the first kind.
	deletedRows int64
	// misfits counts the deleted rows that they leave out.
	misfits int64
	// sample is set if there are rows of only one kind. Nothing can cancel them, so the catalog has counted them, and only
	// the first are copied.
	sample *counts
}

type counts struct{ inserted, deleted int64 }

func fetch(ctx context.Context, feed *snapshots.Difference, dir *scratch.Dir, request Request) (copies, error) {
	var made copies
	files := slices.Concat(feed.Deleted, feed.Inserted)
	f := &fetcher{columns: feed.Columns, reshaper: reshape.New(request.Memory), progress: request.Progress, mostRows: math.MaxInt64}
	defer f.reshaper.Close()

	isOfOneKind := len(feed.Deleted) == 0 || len(feed.Inserted) == 0
	if isOfOneKind && !feed.MayMisfit {
		made.sample = &counts{inserted: rowsOf(feed.Inserted), deleted: rowsOf(feed.Deleted)}
		f.mostRows = request.Limit
		files = files[:leadingWith(request.Limit, files, func(file snapshots.FeedFile) int64 { return file.Rows })]
	}
	for range files {
		made.paths = append(made.paths, dir.Name())
	}

	rows, err := f.saveAll(ctx, files, made.paths)
	if err != nil {
		return copies{}, err
	}
	for _, count := range rows[:min(len(feed.Deleted), len(rows))] {
		made.deletedRows += count
	}
	if feed.MayMisfit {
		made.misfits = rowsOf(feed.Deleted) - made.deletedRows
	}
	return made, nil
}

func rowsOf(files snapshots.FeedFiles) (rows int64) {
	for _, file := range files {
		rows += file.Rows
	}
	return rows
}

// leadingWith is how many of some files or row groups it takes to have so many rows, or all if they have fewer.
func leadingWith[T any](rows int64, all []T, rowsOf func(T) int64) (count int) {
	for ; count < len(all) && rows > 0; count++ {
		rows -= rowsOf(all[count])
	}
	return count
}

type fetcher struct {
	columns  []*schema.Column
	reshaper *reshape.Reshaper
	progress func(step string, done, total int64)
	// mostRows is how many of a file's rows are needed.
	mostRows int64
}

// saveAll returns how many rows each copy has.
func (f *fetcher) saveAll(ctx context.Context, files snapshots.FeedFiles, paths []string) ([]int64, error) {
	const atOnce = 8
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)

	rows := make([]int64, len(files))
	var done atomic.Int64
	for i, file := range files {
		group.Go(func() (err error) {
			rows[i], err = f.save(ctx, file, paths[i])
			f.progress("reading the files that differ", done.Add(1), int64(len(files)))
			return err
		})
	}
	return rows, group.Wait()
}

func (f *fetcher) save(ctx context.Context, file snapshots.FeedFile, path string) (rows int64, err error) {
	switch {
	case file.Reshaping != nil:
		return f.saveReshaped(ctx, file, path)
	case file.Rows > f.mostRows:
		return f.saveStart(ctx, file, path)
	default:
		return file.Rows, file.Data.Save(ctx, file.Number, path)
	}
}

func (f *fetcher) neededOf(groups []footer.Group) []footer.Group {
	return groups[:leadingWith(f.mostRows, groups, func(group footer.Group) int64 { return group.Rows })]
}

func (f *fetcher) saveStart(ctx context.Context, file snapshots.FeedFile, path string) (rows int64, err error) {
	parsed, err := file.Data.Footer(ctx, file.Number)
	if err != nil {
		return 0, err
	}
	if err := parsed.Label(f.columns); err != nil {
		return 0, err
	}
	segments, made, err := footer.Edit{From: parsed, Groups: f.neededOf(parsed.Groups), Columns: f.columns}.Apply()
	if err != nil {
		return 0, err
	}
	return made.Rows, file.Data.SaveSegments(ctx, file.Number, segments, path)
}

func (f *fetcher) saveReshaped(ctx context.Context, file snapshots.FeedFile, path string) (rows int64, err error) {
	job, err := reshaped.Job(ctx, file.Data, file.Number, *file.Reshaping)
	if err != nil {
		return 0, err
	}
	job.Footer.Groups = f.neededOf(job.Footer.Groups)
	made, err := f.reshaper.Reshape(ctx, job)
	if err != nil {
		return 0, err
	}
	if err := write(ctx, made, path); err != nil {
		return 0, err
	}

	saved, err := footer.ReadFile(path) // a reshaping may leave rows out
	if err != nil {
		return 0, err
	}
	return saved.Rows, nil
}

func write(ctx context.Context, file *reshape.File, path string) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer out.Close()

	const step = 4 << 20
	if err := (vfs.Content{Read: file.Read}).Copy(ctx, out, vfs.Range{Length: file.Size()}, step); err != nil {
		return err
	}
	return out.Close()
}
