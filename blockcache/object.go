package blockcache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// Store is a folder or a bucket's prefix that holds objects.
type Store = store.Store

// Source says where an immutable object is, and how to tell that its bytes are the right ones.
type Source struct {
	Store *Store
	Key   string
	Size  int64
	// Lake tells apart two lakes that were made, one after the other, at one URL.
	Lake string
	// Version, if set, is what the store must report for the object.
	Version string
	// Checksums, if set, returns the CRC-32C of count blocks.
	Checksums func(ctx context.Context, first, count int64) ([]uint32, error)
	// BlockSize, if set, replaces the usual one. It must pass IsBlockSize.
	BlockSize int64
	// IsPack says that the object has parts of many files, and that those of neighbouring files lie side by side.
	IsPack bool
}

// Object is a Source with its name in the cache.
type Object struct {
	source Source
	id     objectID
}

type objectID [16]byte

// NewObject names a source.
func NewObject(source Source) *Object {
	source.BlockSize = cmp.Or(source.BlockSize, BlockSize)
	location := source.Store.Location.Join(source.Key)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %q %d", source.Lake, location, source.Size, source.Version, source.BlockSize))
	return &Object{source: source, id: objectID(sum[:])}
}

// String is the object's path or URL.
func (o *Object) String() string { return o.source.Store.Location.Join(o.source.Key).String() }

func (o *Object) block(index int64) blockID { return blockID{object: o.id, index: index} }

func (o *Object) blockSize() int64 { return o.source.BlockSize }

// blockSpan is where a block lies. The last one may be short.
func (o *Object) blockSpan(index int64) Chunk {
	return between(index*o.blockSize(), min((index+1)*o.blockSize(), o.source.Size))
}

// whole is all of the object.
func (o *Object) whole() Extent { return Extent{Object: o, Length: o.source.Size} }

func (o *Object) checkRange(offset, length int64) error {
	if offset < 0 || length < 0 || offset > o.source.Size-length {
		return fmt.Errorf("%s: %w: %d bytes at %d lie outside its %d bytes", o, ErrDamaged, length, offset, o.source.Size)
	}
	return nil
}

// download reads blocks from the store and checks them. A bad reply gets one more try, since the
// fault may have been on the way.
func (o *Object) download(ctx context.Context, first, count int64) ([][]byte, error) {
	blocks, err := o.downloadOnce(ctx, first, count)
	if errors.Is(err, ErrDamaged) {
		return o.downloadOnce(ctx, first, count)
	}
	return blocks, err
}

func (o *Object) downloadOnce(ctx context.Context, first, count int64) ([][]byte, error) {
	// The checksums may need a request too, so they are fetched meanwhile.
	var sums []uint32
	var fetchingSums errgroup.Group
	if o.source.Checksums != nil {
		fetchingSums.Go(func() (err error) {
			sums, err = o.source.Checksums(ctx, first, count)
			return err
		})
	}

	blocks := make([][]byte, count) // allocated apart, so that evicting one frees it
	for i := range blocks {
		blocks[i] = make([]byte, o.blockSpan(first+int64(i)).Length)
	}
	readErr := o.readInto(ctx, first*o.blockSize(), blocks...)
	sumsErr := fetchingSums.Wait()
	if readErr != nil {
		return nil, readErr
	}
	if sumsErr != nil {
		return nil, sumsErr
	}

	for i, sum := range sums {
		if Checksum(blocks[i]) != sum {
			return nil, fmt.Errorf("%s: %w: the block at byte %d fails its checksum", o, ErrDamaged, o.blockSpan(first+int64(i)).Offset)
		}
	}
	return blocks, nil
}

// readInto reads from the store, and fails if the object has another size or version than that on record.
func (o *Object) readInto(ctx context.Context, offset int64, buffers ...[]byte) error {
	info, err := o.source.Store.ReadInto(ctx, o.source.Key, offset, buffers...)
	if err != nil {
		return err
	}

	hasOtherVersion := o.source.Version != "" && info.Version != o.source.Version
	if info.Size != o.source.Size || hasOtherVersion {
		return fmt.Errorf("%s: %w: it has changed since it was recorded (%d bytes, version %s; recorded: %d bytes, version %s)",
			o, ErrDamaged, info.Size, info.Version, o.source.Size, o.source.Version)
	}
	return nil
}

// CheckPresent sees that an object is in the store, with the size and the version that are on record.
func (o *Object) CheckPresent(ctx context.Context) error { return o.readInto(ctx, 0, make([]byte, 1)) }

// ErrChecksumsDisagree means that bytes pass an object's checksums, and fail those of its smaller blocks.
var ErrChecksumsDisagree = errors.New("its checksums on record contradict each other")

// Check reads a whole object from the store, past the cache, and compares it with what is on record.
func (o *Object) Check(ctx context.Context) error { return o.CheckWith(ctx) }

// CheckWith is Check. Each of finer is the same object in smaller blocks, and the same bytes must pass its checksums too.
func (o *Object) CheckWith(ctx context.Context, finer ...*Object) error {
	requestBlocks := copyRequest / o.blockSize()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copyStreams)

	_, end := o.whole().blockRange()
	for first := int64(0); first < end; first += requestBlocks {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			blocks, err := o.download(ctx, first, min(requestBlocks, end-first))
			if err != nil {
				return err
			}

			for _, fine := range finer {
				if err := fine.checkSoundBytes(ctx, first*o.blockSize(), blocks); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// checkSoundBytes compares an object's checksums with larger blocks that start at an offset, and have passed their own.
func (o *Object) checkSoundBytes(ctx context.Context, offset int64, larger [][]byte) error {
	var blocks [][]byte
	for _, data := range larger {
		blocks = slices.AppendSeq(blocks, slices.Chunk(data, int(o.blockSize())))
	}

	first := offset / o.blockSize()
	sums, err := o.source.Checksums(ctx, first, int64(len(blocks)))
	if err != nil {
		return err
	}
	for i, sum := range sums {
		if Checksum(blocks[i]) != sum {
			return fmt.Errorf("%s: %w at byte %d", o, ErrChecksumsDisagree, o.blockSpan(first+int64(i)).Offset)
		}
	}
	return nil
}
