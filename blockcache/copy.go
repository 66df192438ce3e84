package blockcache

import (
	"context"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	copyRequest = 4 << 20
	copyStreams = 8
	// shortCopy is the longest range whose blocks are likely to hold the next small file too.
	shortCopy = 4 * BlockSize
)

// Copy writes a range to out, starting there at the offset to. It fetches in parallel. Its bytes are needed
// only once, so a long range is kept out of memory, unless there is a disk cache to fill.
func (f *File) Copy(ctx context.Context, out io.WriterAt, to, offset, length int64) error {
	if offset < 0 || length < 0 || offset > f.Size()-length {
		return f.outsideError(offset, length)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copyStreams)
	var writing sync.Mutex // held for each write to out
	for _, request := range copyRequests(f.slice(offset, length)) {
		if ctx.Err() != nil {
			break
		}

		at := to
		to += request.Length
		group.Go(func() error {
			pieces, err := f.cache.readOnce(ctx, request)
			if err != nil {
				return err
			}
			writing.Lock()
			defer writing.Unlock()
			return writePieces(out, at, pieces)
		})
	}

	stopped := context.Cause(ctx) // asked now, since Wait ends the context
	if err := group.Wait(); err != nil {
		return err
	}
	return stopped
}

// copyRequests cuts long extents at the edges of blocks, so that no block is fetched for both sides of a cut.
func copyRequests(extents []Extent) []Extent {
	var requests []Extent
	for _, extent := range extents {
		for offset := extent.Offset; offset < extent.end(); {
			length := min(extent.end()-offset, copyRequest-offset%BlockSize)
			requests = append(requests, Extent{Object: extent.Object, Offset: offset, Length: length})
			offset += length
		}
	}
	return requests
}

func writePieces(out io.WriterAt, at int64, pieces [][]byte) error {
	for _, piece := range pieces {
		if _, err := out.WriteAt(piece, at); err != nil {
			return err
		}
		at += int64(len(piece))
	}
	return nil
}

// readOnce reads an extent that will not be needed again.
func (c *Cache) readOnce(ctx context.Context, extent Extent) ([][]byte, error) {
	object := extent.Object
	if object == nil || c.disk != nil {
		return c.readAll(ctx, []Extent{extent})
	}
	if err := object.checkRange(extent.Offset, extent.Length); err != nil {
		return nil, err
	}

	if object.source.Checksums == nil { // so there is no need for whole blocks
		data := make([]byte, extent.Length)
		if err := object.readInto(ctx, extent.Offset, data); err != nil {
			return nil, err
		}
		return [][]byte{data}, nil
	}
	if extent.Length <= shortCopy {
		return c.readAll(ctx, []Extent{extent})
	}

	first, end := extent.blockRange()
	blocks, err := object.download(ctx, first, end-first)
	if err != nil {
		return nil, err
	}
	return extent.trim(blocks), nil
}
