package catalog

import (
	"context"
	"fmt"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/records"
)

// checksumPage is how many blocks of the usual size one Checksums record covers.
const checksumPage = 4096

// blocksInPage is checksumPage for blocks of any size.
func blocksInPage(blockSize int64) int64 { return checksumPage * blockcache.BlockSize / blockSize }

// FineChecksums are those of an object's blocks of a smaller size than the usual one. There may be none.
type FineChecksums struct {
	BlockSize int64
	Sums      []uint32
}

func (f FineChecksums) inPage(page int64) []uint32 {
	if len(f.Sums) == 0 {
		return nil
	}
	count := blocksInPage(f.BlockSize)
	rest := f.Sums[page*count:]
	return rest[:min(count, int64(len(rest)))]
}

// Checksums returns those of count blocks of an object that rlfs wrote.
func (c *Catalog) Checksums(ctx context.Context, object string, first, count int64) ([]uint32, error) {
	return c.checksums(ctx, object, blockcache.BlockSize, first, count)
}

// checksums is Checksums for blocks of the usual size, or of that of the object's fine checksums.
func (c *Catalog) checksums(ctx context.Context, object string, blockSize, first, count int64) ([]uint32, error) {
	var sums []uint32
	for int64(len(sums)) < count {
		block := first + int64(len(sums))
		page, err := get[records.Checksums](ctx, c.kv, checksumsKey(object, block/blocksInPage(blockSize)))
		if err != nil {
			return nil, err
		}
		if page == nil {
			return nil, fmt.Errorf("%s: %w", object, ErrGone)
		}

		known := page.Blocks
		if blockSize != blockcache.BlockSize {
			known = page.Fine
		}
		from := block % blocksInPage(blockSize)
		if from >= int64(len(known)) {
			return nil, damaged("%s has no checksum for block %d", object, block)
		}

		wanted := count - int64(len(sums))
		to := min(from+wanted, int64(len(known)))
		sums = append(sums, known[from:to]...)
	}
	return sums, nil
}
