package catalog

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// checksumPage is how many blocks one Checksums record covers.
const checksumPage = 4096

// Object returns an object's record, or nil.
func (c *Catalog) Object(ctx context.Context, name string) (*records.Object, error) {
	return get[records.Object](ctx, c.kv, objectKey(name, objectPart))
}

// NamedObject is an object's record with its name.
type NamedObject struct {
	Name string
	*records.Object
}

// Objects yields the objects whose names start with prefix, in the order of a store's listing.
func (c *Catalog) Objects(ctx context.Context, prefix string) iter.Seq2[NamedObject, error] {
	return func(yield func(NamedObject, error) bool) {
		it := c.kv.Scan(ctx, objectPrefix+prefix, lsm.PrefixEnd(objectPrefix+prefix))
		for it.Next() {
			if name, part, _ := strings.Cut(it.Key()[len(objectPrefix):], "\x00"); part == objectPart {
				object, err := decode[records.Object](it.Key(), it.Value())
				if !yield(NamedObject{strings.Clone(name), object}, err) {
					return
				}
			}
		}
		if it.Err() != nil {
			yield(NamedObject{}, it.Err())
		}
	}
}

// Use is a file that has extents in an object.
type Use struct{ Table, File uint64 }

func useKey(object string, use Use) string {
	return objectKey(object, usePart) + ascending(use.Table) + ascending(use.File)
}

// Uses returns up to limit of the files that use an object.
func (c *Catalog) Uses(ctx context.Context, object string, limit int) (uses []Use, err error) {
	prefix := objectKey(object, usePart)
	it := c.kv.Scan(ctx, prefix, lsm.PrefixEnd(prefix))
	for len(uses) < limit && it.Next() {
		uses = append(uses, Use{uint64(readAscending(it.Key()[len(prefix):])), uint64(readAscending(lastNumber(it.Key())))})
	}
	return uses, it.Err()
}

// Checksums returns those of count blocks of an object that rlfs wrote.
func (c *Catalog) Checksums(ctx context.Context, object string, first, count int64) (sums []uint32, err error) {
	for at, end := first, first+count; at < end; at = first + int64(len(sums)) {
		page, err := get[records.Checksums](ctx, c.kv, objectKey(object, checksumsPart)+ascending(at/checksumPage))
		if err != nil {
			return nil, err
		}
		if page == nil {
			return nil, fmt.Errorf("%s: %w", object, ErrGone)
		}
		from := at % checksumPage
		if from >= int64(len(page.Blocks)) {
			return nil, broken("%s has no checksum for block %d", object, at)
		}
		sums = append(sums, page.Blocks[from:min(int64(len(page.Blocks)), from+end-at)]...)
	}
	return sums, nil
}

// Data opens the objects and files that a root's catalog names.
type Data struct {
	Places *store.Places
	Cache  *blockcache.Cache
	Lake   []byte
	// Checksums is Catalog.Checksums, on whatever state of the root is current.
	Checksums func(ctx context.Context, object string, first, count int64) ([]uint32, error)
}

// Object opens an object. It is pinned by its version if it has one, and otherwise by its checksums.
func (d Data) Object(name string, size int64, version string) (*blockcache.Object, error) {
	objects, key, err := d.Places.Find(name)
	if err != nil {
		return nil, err
	}
	source := blockcache.Source{Store: objects, Key: key, Size: size, Lake: string(d.Lake), Version: version}
	if version == "" {
		source.Checksums = func(ctx context.Context, first, count int64) ([]uint32, error) {
			return d.Checksums(ctx, name, first, count)
		}
	}
	return blockcache.NewObject(source), nil
}

// File opens a file.
func (d Data) File(file *records.File) (*blockcache.File, error) {
	if err := checkExtents(file); err != nil {
		return nil, err
	}
	objects := make([]*blockcache.Object, len(file.Objects))
	for i, use := range file.Objects {
		var err error
		if objects[i], err = d.Object(use.Name, use.Size, use.Version); err != nil {
			return nil, err
		}
	}
	extents := make([]blockcache.Extent, len(file.Extents))
	for i, extent := range file.Extents {
		if extents[i] = (blockcache.Extent{Offset: extent.Offset, Length: extent.Length}); extent.Object >= 0 {
			extents[i].Object = objects[extent.Object]
		}
	}
	return d.Cache.NewFile(extents), nil
}

func checkExtents(file *records.File) error {
	left := file.Size
	for _, e := range file.Extents {
		if e.Length <= 0 || e.Length > left || e.Offset < 0 || int(e.Object) >= len(file.Objects) || e.Object >= 0 && e.Offset > file.Objects[e.Object].Size-e.Length {
			return broken("a file has an extent outside its object or itself")
		}
		left -= e.Length
	}
	if left != 0 {
		return broken("a file's extents do not add up to its size")
	}
	return nil
}

// ReadFunc runs work on whatever state of a root is current. It may run it again on a newer one.
type ReadFunc func(ctx context.Context, work func(*Catalog) error) error

// NewData opens the objects of a lake, whose checksums it looks up through read.
func NewData(places *store.Places, cache *blockcache.Cache, lake []byte, read ReadFunc) Data {
	checksums := func(ctx context.Context, object string, first, count int64) ([]uint32, error) {
		return Ask(ctx, read, func(c *Catalog) ([]uint32, error) { return c.Checksums(ctx, object, first, count) })
	}
	return Data{Places: places, Cache: cache, Lake: lake, Checksums: checksums}
}

// WithPending returns a Data that can also open objects which are stored but not yet committed. For
// such an object, pending returns the checksums of all its blocks.
func (d Data) WithPending(pending func(object string) (checksums []uint32, found bool)) Data {
	committed := d.Checksums
	d.Checksums = func(ctx context.Context, object string, first, count int64) ([]uint32, error) {
		if checksums, found := pending(object); found {
			return checksums[first : first+count], nil
		}
		return committed(ctx, object, first, count)
	}
	return d
}

// Ask returns the answer to a question about the state that read gives.
func Ask[T any](ctx context.Context, read ReadFunc, question func(*Catalog) (T, error)) (T, error) {
	var answer T
	err := read(ctx, func(c *Catalog) (err error) {
		answer, err = question(c)
		return err
	})
	if err != nil {
		var none T
		return none, err
	}
	return answer, nil
}
