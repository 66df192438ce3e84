package kernel

import (
	"context"
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

// enterDerived makes a file, to learn its size.
//
// If that fails, the lookup still succeeds, with a file that cannot be read. Globs, DuckDB's among
// them, pass over a name that they cannot stat, and would give the other files' rows without a word.
func (r request) enterDerived(ctx context.Context, file vfs.Derived, out *fuse.EntryOut) error {
	data, err := r.fs.tree.Make(ctx, file)
	if err != nil && ctx.Err() != nil {
		return err
	}
	if err != nil {
		r.fs.tree.Report(r.path(), err)
		return r.fs.enterStandIn(file, out)
	}
	return r.fs.enterData(&data, out)
}

func (f *fileSystem) enterStandIn(file vfs.Derived, out *fuse.EntryOut) error {
	standIn := unmadeProvider{Provider: file.Provider}.standIn(file.Number)
	if err := f.enterData(&standIn, out); err != nil {
		return err
	}
	out.SetEntryTimeout(0) // the next lookup tries again
	return nil
}

// unmadeProvider has a stand-in for each file that its Provider could not make.
type unmadeProvider struct{ vfs.Provider }

// standInSize is enough for a reader to look for a footer, rather than take the file for an empty one.
const standInSize = 4096

var errMadeSince = errors.New("the file could not be made when it was opened; open it again")

func (s unmadeProvider) standIn(number uint64) vfs.Data {
	return vfs.Data{Provider: s, Number: number, Size: standInSize, ModTime: time.Unix(0, 0)}
}

func (s unmadeProvider) Stat(_ context.Context, number uint64) (vfs.Data, error) {
	return s.standIn(number), nil
}

// Read always fails: with the cause, while the file still cannot be made.
func (s unmadeProvider) Read(ctx context.Context, number uint64, _, _ int64) ([][]byte, error) {
	if _, err := s.Provider.Stat(ctx, number); err != nil {
		return nil, err
	}
	return nil, errMadeSince
}
