package blockcache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// Source says where an immutable object is, and how to tell that its bytes are the right ones.
type Source struct {
	Store *store.Store
	Key   string
	Size  int64
	// Lake tells apart two lakes that were made, one after the other, at one URL.
	Lake string
	// Version, if set, is what the store must report for the object.
	Version string
	// Checksums, if set, returns the CRC-32C of count blocks.
	Checksums func(ctx context.Context, first, count int64) ([]uint32, error)
}

// Object is a Source with its name in the cache.
type Object struct {
	source Source
	id     objectID
}

type objectID [16]byte

// ErrDamaged means that the store returned other bytes than those on record.
var ErrDamaged = errors.New("the object is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is the checksum of one block.
func Checksum(block []byte) uint32 { return crc32.Checksum(block, castagnoli) }

// NewObject names a source.
func NewObject(source Source) *Object {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %q", source.Lake, source.Store.Location.Join(source.Key), source.Size, source.Version))
	return &Object{source, objectID(sum[:])}
}

func (o *Object) String() string { return o.source.Store.Location.Join(o.source.Key).String() }

func (o *Object) blockLength(index int64) int64 {
	return min(BlockSize, o.source.Size-index*BlockSize)
}

func (o *Object) checkRange(offset, length int64) error {
	if offset < 0 || length < 0 || offset > o.source.Size-length {
		return fmt.Errorf("%s: %w: %d bytes at %d lie outside its %d bytes", o, ErrDamaged, length, offset, o.source.Size)
	}
	return nil
}

// blockSpan returns the first block of a range and the one after its last.
func blockSpan(offset, length int64) (first, end int64) {
	if length == 0 {
		return 0, 0
	}
	return offset / BlockSize, (offset+length-1)/BlockSize + 1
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
	var sums []uint32
	var group errgroup.Group
	if o.source.Checksums != nil {
		group.Go(func() (err error) {
			sums, err = o.source.Checksums(ctx, first, count)
			return err
		})
	}
	blocks := make([][]byte, count) // allocated apart, so that evicting one frees it
	for i := range blocks {
		blocks[i] = make([]byte, o.blockLength(first+int64(i)))
	}
	err := o.readInto(ctx, first*BlockSize, blocks...)
	if sumsErr := group.Wait(); err == nil {
		err = sumsErr
	}
	if err != nil {
		return nil, err
	}
	for i, sum := range sums {
		if Checksum(blocks[i]) != sum {
			return nil, fmt.Errorf("%s: %w: the block at byte %d fails its checksum", o, ErrDamaged, (first+int64(i))*BlockSize)
		}
	}
	return blocks, nil
}

func (o *Object) readInto(ctx context.Context, offset int64, buffers ...[]byte) error {
	info, err := o.source.Store.ReadInto(ctx, o.source.Key, offset, buffers...)
	if err != nil {
		return err
	}
	if info.Size != o.source.Size || o.source.Version != "" && info.Version != o.source.Version {
		return fmt.Errorf("%s: %w: it has changed since it was recorded (%d bytes, version %s; recorded: %d bytes, version %s)",
			o, ErrDamaged, info.Size, info.Version, o.source.Size, o.source.Version)
	}
	return nil
}

// trim cuts whole blocks down to the range that they were read for.
func trim(blocks [][]byte, offset, length int64) [][]byte {
	if last := len(blocks) - 1; last >= 0 {
		blocks[last] = blocks[last][:(offset+length-1)%BlockSize+1]
		blocks[0] = blocks[0][offset%BlockSize:]
	}
	return blocks
}
