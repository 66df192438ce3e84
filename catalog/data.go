package catalog

import (
	"context"
	"strings"

	"github.com/rlfs/rlfs/blockcache"
)

// Data opens the objects and files that a root's catalog names.
type Data struct {
	Places *Places
	Cache  *blockcache.Cache
	Lake   []byte
	// Checksums is Catalog.Checksums, on whatever state of the root is current.
	Checksums func(ctx context.Context, object string, first, count int64) ([]uint32, error)
	// read is nil unless objects may be read in the smaller blocks that their records offer.
	read ReadFunc
}

// PackExtension ends the name of an object that is not one whole Parquet file.
const PackExtension = ".pack"

// NewData opens the objects of a lake, whose checksums it looks up through read.
func NewData(places *Places, cache *blockcache.Cache, lake []byte, read ReadFunc) Data {
	checksums := func(ctx context.Context, object string, first, count int64) ([]uint32, error) {
		return Ask(ctx, read, func(c *Catalog) ([]uint32, error) { return c.Checksums(ctx, object, first, count) })
	}
	return Data{Places: places, Cache: cache, Lake: lake, Checksums: checksums, read: read}
}

// WithPending returns a Data that can also open objects which are stored but not yet committed. For
// such an object, pending returns the checksums of all its blocks.
func (d Data) WithPending(pending func(object string) (checksums []uint32, found bool)) Data {
	d.read = nil
	committed := d.Checksums
	d.Checksums = func(ctx context.Context, object string, first, count int64) ([]uint32, error) {
		if checksums, found := pending(object); found {
			return checksums[first : first+count], nil
		}
		return committed(ctx, object, first, count)
	}
	return d
}

// Object opens an object. What is read is checked against its version if it has one, and otherwise against its checksums.
func (d Data) Object(name string, size int64, version string) (*blockcache.Object, error) {
	return d.open(&ObjectUse{Name: name, Size: size, Version: version})
}

// FineObject is Object for one that rlfs wrote, in the smaller blocks in which some file reads it.
func (d Data) FineObject(name string, size, blockSize int64) (*blockcache.Object, error) {
	if !blockcache.IsBlockSize(blockSize) {
		return nil, damaged("%s has blocks of %d bytes", name, blockSize)
	}
	return d.open(&ObjectUse{Name: name, Size: size, BlockSize: blockSize})
}

func (d Data) open(use *ObjectUse) (*blockcache.Object, error) {
	objects, key, err := d.Places.Find(use.Name)
	if err != nil {
		return nil, err
	}
	source := blockcache.Source{Store: objects, Key: key, Size: use.Size, Lake: string(d.Lake), Version: use.Version}
	source.IsPack = use.Version == "" && strings.HasSuffix(use.Name, PackExtension)

	switch {
	case use.Version != "": // with no checksums, its blocks can have any size
		source.BlockSize = blockcache.FineBlockSize(use.Size)
	case use.BlockSize != 0 && d.read != nil:
		source.BlockSize = use.BlockSize
		source.Checksums = func(ctx context.Context, first, count int64) ([]uint32, error) {
			return Ask(ctx, d.read, func(c *Catalog) ([]uint32, error) { return c.checksums(ctx, use.Name, use.BlockSize, first, count) })
		}
	default:
		source.Checksums = func(ctx context.Context, first, count int64) ([]uint32, error) {
			return d.Checksums(ctx, use.Name, first, count)
		}
	}
	return blockcache.NewObject(source), nil
}

// File opens a file.
func (d Data) File(file *FileRecord) (*blockcache.File, error) {
	if err := checkExtents(file); err != nil {
		return nil, err
	}

	objects := make([]*blockcache.Object, len(file.Objects))
	for i, use := range file.Objects {
		object, err := d.open(use)
		if err != nil {
			return nil, err
		}
		objects[i] = object
	}

	extents := make([]blockcache.Extent, len(file.Extents))
	for i, extent := range file.Extents {
		extents[i] = blockcache.Extent{Offset: extent.Offset, Length: extent.Length}
		if !isZeros(extent) {
			extents[i].Object = objects[extent.Object]
		}
	}
	return d.Cache.NewFile(extents), nil
}

func isZeros(extent *Extent) bool { return extent.Object < 0 }

// checkExtents fails unless a file's extents lie within their objects, and add up to its size.
func checkExtents(file *FileRecord) error {
	for _, use := range file.Objects {
		if use.BlockSize != 0 && !blockcache.IsBlockSize(use.BlockSize) {
			return damaged("%s has blocks of %d bytes", use.Name, use.BlockSize)
		}
	}

	left := file.Size
	for _, extent := range file.Extents {
		fitsFile := extent.Length > 0 && extent.Length <= left
		if !fitsFile || !fitsObject(extent, file.Objects) {
			return damaged("a file has an extent outside its object or itself")
		}
		left -= extent.Length
	}
	if left != 0 {
		return damaged("a file's extents do not add up to its size")
	}
	return nil
}

func fitsObject(extent *Extent, objects []*ObjectUse) bool {
	if extent.Offset < 0 || int(extent.Object) >= len(objects) {
		return false
	}
	// It subtracts, since the sum of a damaged offset and a length could overflow.
	return isZeros(extent) || extent.Offset <= objects[extent.Object].Size-extent.Length
}

// ChunksOf returns a layout's chunks, so many columns to a row group. They are searched by offset, so it returns
// nothing unless they are in order.
func ChunksOf(layout *LayoutRecord) (chunks []blockcache.Chunk, columns int) {
	if layout.GetLeaves() <= 0 {
		return nil, 0
	}

	var end int64
	for i := 0; i+1 < len(layout.Chunks); i += 2 {
		gap := layout.Chunks[i]
		length := layout.Chunks[i+1]
		if gap < 0 || length < 0 {
			return nil, 0
		}
		chunks = append(chunks, blockcache.Chunk{Offset: end + gap, Length: length})
		end += gap + length
	}
	return chunks, int(layout.Leaves)
}
