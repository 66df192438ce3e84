// Package save copies stored Parquet files to new local ones: whole, or with some row groups and columns left out.
package save

import (
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Whole copies a file to a path at which there is nothing yet.
func Whole(ctx context.Context, file *blockcache.File, path string) error {
	return create(path, func(out *os.File) error { return file.Copy(ctx, out, 0, 0, file.Size()) })
}

func create(path string, fill func(*os.File) error) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	err = fill(out)
	return errors.Join(err, out.Close())
}

// Footer reads a file's footer. Its columns have no ids yet.
func Footer(ctx context.Context, file *blockcache.File) (*footer.Footer, error) {
	return footer.Read(fileReader{ctx: ctx, file: file}, file.Size())
}

// fileReader reads a file through the cache.
type fileReader struct {
	ctx  context.Context
	file *blockcache.File
}

func (r fileReader) ReadAt(p []byte, offset int64) (int, error) {
	pieces, err := r.file.Read(r.ctx, offset, int64(len(p)))
	if err != nil {
		return 0, err
	}

	n := 0
	for _, piece := range pieces {
		n += copy(p[n:], piece)
	}
	return n, nil
}

// Edited copies a file that has some columns, with an edit of its footer, and returns the new footer. The edit
// that change gets keeps everything. If change leaves no row group, Edited makes no file, and returns nil.
func Edited(ctx context.Context, file *blockcache.File, columns []*schema.Column, path string, change func(*footer.Edit)) (*footer.Footer, error) {
	original, err := Footer(ctx, file)
	if err != nil {
		return nil, err
	}
	if err := original.Label(columns); err != nil {
		return nil, err
	}

	edit := footer.Edit{From: original, Groups: original.Groups, Columns: columns}
	change(&edit)
	if len(edit.Groups) == 0 {
		return nil, nil
	}
	segments, made, err := edit.Apply()
	if err != nil {
		return nil, err
	}

	if err := Segments(ctx, file, segments, path); err != nil {
		return nil, err
	}
	return made, nil
}

// Segments makes a file, at a path at which there is nothing yet, out of the segments of an edit of another.
func Segments(ctx context.Context, original *blockcache.File, segments []footer.Segment, path string) error {
	return create(path, func(out *os.File) error { return writeSegments(ctx, out, original, segments) })
}

const (
	// bytesAtOnce bounds what one copy has on its way. It is about what File.Copy has for a long range.
	bytesAtOnce    = 32 << 20
	segmentsAtOnce = 16
)

// writeSegments writes segments end to end. Each is a range of the original, or new bytes.
func writeSegments(ctx context.Context, out *os.File, original *blockcache.File, segments []footer.Segment) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(segmentsAtOnce)
	inFlight := semaphore.NewWeighted(bytesAtOnce)

	var end int64
	for _, segment := range segments {
		at := end
		end += segment.Length
		group.Go(func() error {
			if segment.From == nil {
				_, err := out.WriteAt(segment.Bytes, at)
				return err
			}

			weight := min(segment.Length, bytesAtOnce)
			if err := inFlight.Acquire(ctx, weight); err != nil {
				return context.Cause(ctx)
			}
			defer inFlight.Release(weight)
			return original.Copy(ctx, out, at, segment.Offset, segment.Length)
		})
	}
	return group.Wait()
}

// Only is a change for Edited. It keeps the columns at some positions, of the row groups whose stats allow a condition.
func Only(positions map[int]bool, condition *scalar.Condition) func(*footer.Edit) {
	return func(edit *footer.Edit) {
		edit.Groups = slices.DeleteFunc(slices.Clone(edit.Groups), func(group footer.Group) bool {
			return !condition.MayHold(edit.From.Stats(group), group.Rows)
		})

		var kept []*schema.Column
		for at, column := range edit.Columns {
			if positions[at] {
				kept = append(kept, column)
			}
		}
		edit.Columns = kept
	}
}
