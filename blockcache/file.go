package blockcache

import (
	"context"
	"fmt"
	"io"
	"sort"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Extent is a range of an object, or a run of zeros if Object is nil.
type Extent struct {
	Object         *Object
	Offset, Length int64
}

func (e Extent) end() int64 { return e.Offset + e.Length }

// File is a concatenation of extents.
type File struct {
	cache   *Cache
	extents []Extent
	ends    []int64
}

// NewFile joins extents.
func (c *Cache) NewFile(extents []Extent) *File {
	f := &File{cache: c, extents: extents, ends: make([]int64, len(extents))}
	var end int64
	for i, extent := range extents {
		end += extent.Length
		f.ends[i] = end
	}
	return f
}

// Size is the file's length.
func (f *File) Size() int64 {
	if len(f.ends) == 0 {
		return 0
	}
	return f.ends[len(f.ends)-1]
}

// slice returns the extents of as much of a range as lies in the file.
func (f *File) slice(offset, length int64) []Extent {
	var parts []Extent
	for i := sort.Search(len(f.ends), func(i int) bool { return f.ends[i] > offset }); i < len(f.ends) && length > 0; i++ {
		extent := f.extents[i]
		take := min(length, f.ends[i]-offset)
		parts = append(parts, Extent{extent.Object, extent.end() - (f.ends[i] - offset), take})
		offset, length = offset+take, length-take
	}
	return parts
}

// Read returns as much of a range as lies in the file, in pieces that the caller must not change.
func (f *File) Read(ctx context.Context, offset, length int64) ([][]byte, error) {
	return f.cache.readAll(ctx, f.slice(offset, length))
}

const (
	copyRequest = 4 << 20
	copyStreams = 8
)

// Copy writes a range to out, starting there at the offset to. It fetches in parallel and, being
// for bytes that are needed once, past the cache; a short range goes through it, since its blocks
// may hold the next small file too.
func (f *File) Copy(ctx context.Context, out io.WriterAt, to, offset, length int64) error {
	if offset < 0 || length < 0 || offset > f.Size()-length {
		return fmt.Errorf("%w: %d bytes at %d lie outside a file of %d", ErrDamaged, length, offset, f.Size())
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copyStreams)
	var writing sync.Mutex
	for _, extent := range f.slice(offset, length) {
		for end := extent.end(); extent.Offset < end && ctx.Err() == nil; {
			part, at := Extent{extent.Object, extent.Offset, min(end-extent.Offset, copyRequest-extent.Offset%BlockSize)}, to
			extent.Offset, to = part.end(), to+part.Length
			group.Go(func() error {
				pieces, err := f.cache.readOnce(ctx, part)
				writing.Lock()
				defer writing.Unlock()
				for i := 0; err == nil && i < len(pieces); i++ {
					_, err = out.WriteAt(pieces[i], at)
					at += int64(len(pieces[i]))
				}
				return err
			})
		}
	}
	stopped := context.Cause(ctx)
	if err := group.Wait(); err != nil {
		return err
	}
	return stopped
}

func (c *Cache) readOnce(ctx context.Context, extent Extent) ([][]byte, error) {
	if extent.Object == nil || c.disk != nil || extent.Length <= 4*BlockSize && extent.Object.source.Checksums != nil {
		return c.readAll(ctx, []Extent{extent})
	}
	if err := extent.Object.checkRange(extent.Offset, extent.Length); err != nil {
		return nil, err
	}
	if extent.Object.source.Checksums == nil { // so there is no need for whole blocks
		data := make([]byte, extent.Length)
		return [][]byte{data}, extent.Object.readInto(ctx, extent.Offset, data)
	}
	first, end := blockSpan(extent.Offset, extent.Length)
	blocks, err := extent.Object.download(ctx, first, end-first)
	return trim(blocks, extent.Offset, extent.Length), err
}

// CheckPresent sees that an object is in the store, with the size and the version that are on record.
func (o *Object) CheckPresent(ctx context.Context) error { return o.readInto(ctx, 0, make([]byte, 1)) }

// Check reads a whole object from the store, past the cache, and compares it with what is on record.
func (o *Object) Check(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copyStreams)
	_, end := blockSpan(0, o.source.Size)
	for first := int64(0); first < end; first += segmentBlocks {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			_, err := o.download(ctx, first, min(segmentBlocks, end-first))
			return err
		})
	}
	return group.Wait()
}
