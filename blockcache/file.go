package blockcache

import (
	"context"
	"fmt"
	"sort"

	"github.com/rlfs/rlfs/internal/platform/loan"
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
	first := sort.Search(len(f.ends), func(i int) bool { return f.ends[i] > offset })

	var parts []Extent
	for i := first; i < len(f.ends) && length > 0; i++ {
		extent := f.extents[i]
		rest := f.ends[i] - offset
		part := Extent{Object: extent.Object, Offset: extent.end() - rest, Length: min(length, rest)}
		parts = append(parts, part)
		offset += part.Length
		length -= part.Length
	}
	return parts
}

// Read returns as much of a range as lies in the file, in pieces that the caller must not change.
func (f *File) Read(ctx context.Context, offset, length int64) ([][]byte, error) {
	reads, err := f.lookUp(offset, length, nil)
	if err != nil {
		return nil, err
	}
	f.cache.start(reads, nil)
	return f.cache.finish(ctx, reads)
}

// lookUp finds what is cached of a range. What lies before a file's first extent belongs to other files, or has been removed.
func (f *File) lookUp(offset, length int64, lent *loan.Loan) ([]pending, error) {
	if offset < 0 {
		return nil, f.outsideError(offset, length)
	}
	return f.cache.lookUp(f.slice(offset, length), lent)
}

func (f *File) outsideError(offset, length int64) error {
	return fmt.Errorf("%w: %d bytes at %d lie outside a file of %d", ErrDamaged, length, offset, f.Size())
}
