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
	// shortCopy is the longest range whose blocks are likely to hold something else that is wanted.
	shortCopy = 4 * BlockSize
	// packRegions is about how many places of a pack one file has bytes in.
	packRegions = 32
)

// Copy writes a range to out, starting there at the offset to. It fetches in parallel. Its bytes are needed
// only once, so a long range is kept out of memory, unless it lies in a pack or there is a disk cache to fill.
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
		for _, extent := range request {
			to += extent.Length
		}
		group.Go(func() error {
			pieces, err := f.cache.readToCopy(ctx, request)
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

// copyRequests groups extents into what is read at once: part of a long one, or some of a pack's. It cuts at the edges
// of blocks, so that no block is fetched for both sides of a cut.
func copyRequests(extents []Extent) (requests [][]Extent) {
	var room int64 // in the last request, for more from packs
	for _, extent := range extents {
		for offset := extent.Offset; offset < extent.end(); {
			part := Extent{Object: extent.Object, Offset: offset, Length: min(extent.end()-offset, copyRequest-offset%BlockSize)}
			offset += part.Length

			if !part.isInPack() || part.Length > room {
				requests = append(requests, nil)
				room = copyRequest
			}
			requests[len(requests)-1] = append(requests[len(requests)-1], part)
			room -= part.Length
			if !part.isInPack() {
				room = 0
			}
		}
	}
	return requests
}

func (e Extent) isInPack() bool { return e.Object != nil && e.Object.source.IsPack }

func writePieces(out io.WriterAt, at int64, pieces [][]byte) error {
	for _, piece := range pieces {
		if _, err := out.WriteAt(piece, at); err != nil {
			return err
		}
		at += int64(len(piece))
	}
	return nil
}

func (c *Cache) readToCopy(ctx context.Context, request []Extent) ([][]byte, error) {
	if !request[0].isInPack() {
		return c.readOnce(ctx, request[0])
	}
	for _, extent := range request {
		c.fetchNow(c.withNeighbours(extent), nil)
	}
	return c.readAll(ctx, request)
}

// withNeighbours lengthens an extent of a pack that has yet to be fetched, by as much as has been fetched just before it.
// So a job that goes through a pack's files in order makes ever longer requests, and one that takes a single file does not.
func (c *Cache) withNeighbours(extent Extent) Extent {
	object := extent.Object
	first, end := extent.blockRange()
	if c.isAtHand(object.block(end - 1)) {
		return extent
	}

	most := min(c.ahead.window/packRegions, c.maxRequest/2) / object.blockSize()
	var before int64
	for before < min(first, most) && c.isAtHand(object.block(first-before-1)) {
		before++
	}
	extent.Length = min(extent.Length+before*object.blockSize(), object.source.Size-extent.Offset)
	return extent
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
