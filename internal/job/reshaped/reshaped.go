// Package reshaped joins a stored file of a change feed to the work that gives it the feed's columns.
package reshaped

import (
	"context"
	"io"

	"github.com/rlfs/rlfs/internal/engine/reshape"
	"github.com/rlfs/rlfs/snapshots"
)

// Job reads a file's footer, and returns what a reshape.Reshaper is to do with that file.
func Job(ctx context.Context, data *snapshots.TableData, number uint64, reshaping snapshots.Reshaping) (reshape.Job, error) {
	parsed, err := data.Footer(ctx, number)
	if err != nil {
		return reshape.Job{}, err
	}
	from, to, err := reshaping.Columns(ctx)
	if err != nil {
		return reshape.Job{}, err
	}

	original := storedFile{data: data, number: number}
	return reshape.Job{Original: original, Footer: parsed, From: from, To: to, OmitMisfits: reshaping.OmitMisfits}, nil
}

// storedFile is a reshape.Original.
type storedFile struct {
	data   *snapshots.TableData
	number uint64
}

func (f storedFile) Read(ctx context.Context, offset, length int64) ([][]byte, error) {
	return f.data.Read(ctx, f.number, offset, length)
}

func (f storedFile) Copy(ctx context.Context, out io.WriterAt, to, offset, length int64) error {
	return f.data.Copy(ctx, f.number, out, to, offset, length)
}
