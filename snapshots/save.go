package snapshots

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
)

func create(path string, fill func(*os.File) error) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(fill(out), out.Close())
}

// Save copies a file to a new local one.
func (d *TableData) Save(ctx context.Context, number uint64, path string) error {
	file, err := d.file(ctx, number)
	if err != nil {
		return err
	}
	return d.explain(ctx, number, create(path, func(out *os.File) error { return file.Copy(ctx, out, 0, 0, file.Size()) }))
}

// Footer reads a file's footer. Its columns have no ids yet.
func (d *TableData) Footer(ctx context.Context, number uint64) (*footer.Footer, error) {
	file, err := d.file(ctx, number)
	if err != nil {
		return nil, err
	}
	parsed, err := footer.Read(fileReader{ctx, file.File}, file.Size())
	return parsed, d.explain(ctx, number, err)
}

// Copy writes a range of a file to out, starting there at the offset to.
func (d *TableData) Copy(ctx context.Context, number uint64, out io.WriterAt, to, offset, length int64) error {
	file, err := d.file(ctx, number)
	if err != nil {
		return err
	}
	return d.explain(ctx, number, file.Copy(ctx, out, to, offset, length))
}

// fileReader reads a file through the cache.
type fileReader struct {
	ctx  context.Context
	file *blockcache.File
}

func (r fileReader) ReadAt(p []byte, offset int64) (n int, err error) {
	pieces, err := r.file.Read(r.ctx, offset, int64(len(p)))
	for _, piece := range pieces {
		n += copy(p[n:], piece)
	}
	return n, err
}

// SaveEdited copies a file of the part to a new local one, with an edit of its footer, and returns the
// new footer. If the edit leaves no row group, it makes no file, and returns nil.
func (p Part) SaveEdited(ctx context.Context, number uint64, path string, change func(*footer.Edit)) (made *footer.Footer, err error) {
	data := p.Data()
	defer func() { err = data.explain(ctx, number, err) }()
	file, err := data.file(ctx, number)
	if err != nil {
		return nil, err
	}
	original, err := footer.Read(fileReader{ctx, file.File}, file.Size())
	if err == nil {
		err = original.Label(p.Definition.Columns)
	}
	if err != nil {
		return nil, err
	}
	edit := footer.Edit{From: original, Groups: original.Groups, Columns: p.Definition.Columns}
	if change(&edit); len(edit.Groups) == 0 {
		return nil, nil
	}
	pieces, made, err := edit.Apply()
	if err != nil {
		return nil, err
	}
	return made, create(path, func(out *os.File) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(4)
		var end int64
		for _, piece := range pieces {
			at := end
			end += piece.Length
			group.Go(func() error {
				if piece.From != nil {
					return file.Copy(ctx, out, at, piece.Offset, piece.Length)
				}
				_, err := out.WriteAt(piece.Bytes, at)
				return err
			})
		}
		return group.Wait()
	})
}

// SaveSome copies the columns at some positions, of the row groups whose stats allow a condition, and returns how many rows that is.
func (p Part) SaveSome(ctx context.Context, file catalog.Entry, columns map[int]bool, condition *scalar.Condition, path string) (int64, error) {
	made, err := p.SaveEdited(ctx, file.Number, path, func(edit *footer.Edit) {
		edit.Groups = slices.DeleteFunc(slices.Clone(edit.Groups), func(g footer.Group) bool { return !condition.MayHold(edit.From.Stats(g), g.Rows) })
		edit.Columns = nil
		for at, c := range p.Definition.Columns {
			if columns[at] {
				edit.Columns = append(edit.Columns, c)
			}
		}
	})
	if made == nil {
		return 0, err
	}
	return made.Rows, err
}
