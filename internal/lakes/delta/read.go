package delta

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// requestBytes is the most that one request reads.
const requestBytes = 4 << 20

// errDamaged marks a file whose bytes are at fault, rather than the store or the budget.
var errDamaged = errors.New("is damaged")

func damaged(file store.Location, cause error) error {
	return fault.Invalid.Errorf("%s %w: %s; put back a sound copy of it", file, errDamaged, cause.Error())
}

// readAt fills a buffer from a file, which must still be as it was listed.
func (t *table) readAt(ctx context.Context, file store.Info, offset int64, buffer []byte) error {
	now, err := t.folder.ReadInto(ctx, file.Key, offset, buffer)
	if store.IsMissing(err) || errors.Is(err, store.ErrSize) {
		return t.changed(file.Key)
	}
	if err != nil {
		return err
	}
	if now.Version != file.Version || now.Size != file.Size {
		return t.changed(file.Key)
	}
	return nil
}

// stream lets parse read a listed file. If the store fails, that is the error, whatever parse has made of it.
func (t *table) stream(ctx context.Context, file store.Info, parse func(io.Reader) error) error {
	reader := &fileReader{table: t, ctx: ctx, file: file}
	whole := io.NewSectionReader(reader, 0, file.Size)
	buffered := bufio.NewReaderSize(whole, int(min(file.Size, requestBytes)))

	err := parse(struct{ io.Reader }{buffered}) // which hides WriteTo, since that would bypass the buffer
	if reader.failure != nil {
		return reader.failure
	}
	return err
}

// fileReader makes a request for each call.
type fileReader struct {
	*table
	ctx     context.Context
	file    store.Info
	failure error
}

func (r *fileReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := r.readAt(r.ctx, r.file, offset, buffer); err != nil {
		r.failure = err
		return 0, err
	}
	return len(buffer), nil
}

// download copies a listed file to a local path, several ranges at once.
func (t *table) download(ctx context.Context, file store.Info, path string) error {
	const parallelRanges = 4

	local, err := os.Create(path)
	if err != nil {
		return err
	}
	defer local.Close()

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRanges)
	for offset := int64(0); offset < file.Size; offset += requestBytes {
		group.Go(func() error {
			buffer := make([]byte, min(requestBytes, file.Size-offset))
			if err := t.readAt(ctx, file, offset, buffer); err != nil {
				return err
			}
			_, err := local.WriteAt(buffer, offset)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return local.Close()
}
