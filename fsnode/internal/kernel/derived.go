package kernel

import (
	"context"
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// derivedSource marks the Source of Derived files.
type derivedSource struct{ Source }

// askSource is patient, except with a source that bounds its own waits.
func askSource[T any](ctx context.Context, timeout time.Duration, source Source, work func(context.Context) (T, error)) (T, error) {
	if _, isDerived := source.(derivedSource); isDerived {
		return work(ctx)
	}
	return patient(ctx, timeout, work)
}

// fillDerived makes a file, to learn its size.
//
// If that fails, the lookup still succeeds, with a file that cannot be read. Globs, DuckDB's among
// them, pass over a name that they cannot stat, and would give the other files' rows without a word.
func (c call) fillDerived(ctx context.Context, out *fuse.EntryOut, file Derived) error {
	data, err := file.Source.Stat(ctx, file.Number)
	if err == nil {
		data.Source = derivedSource{file.Source}
		return c.fillData(out, &data)
	}
	if ctx.Err() != nil {
		return err
	}

	_ = c.options.Errno(c.path(), err) // which puts it on record
	standIn := unmadeSource{file.Source}.standIn(file.Number)
	err = c.fillData(out, &standIn)
	out.SetEntryTimeout(0) // the next lookup tries again
	return err
}

// unmadeSource has a stand-in for each file that its Source could not make.
type unmadeSource struct{ Source }

// standInSize is enough for a reader to look for a footer, rather than take the file for an empty one.
const standInSize = 4096

var errMadeSince = errors.New("the file could not be made when it was opened; open it again")

func (s unmadeSource) standIn(number uint64) Data {
	return Data{Source: s, Number: number, Size: standInSize, ModTime: time.Unix(0, 0)}
}

func (s unmadeSource) Stat(_ context.Context, number uint64) (Data, error) {
	return s.standIn(number), nil
}

func (s unmadeSource) Read(ctx context.Context, number uint64, _, _ int64) ([][]byte, error) {
	if _, err := s.Source.Stat(ctx, number); err != nil {
		return nil, err
	}
	return nil, errMadeSince
}
