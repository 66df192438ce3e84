package blockcache

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/platform/loan"
)

// Read returns a range of an object, in pieces that the caller must not change.
func (c *Cache) Read(ctx context.Context, object *Object, offset, length int64) ([][]byte, error) {
	return c.readAll(ctx, []Extent{{Object: object, Offset: offset, Length: length}})
}

func (c *Cache) readAll(ctx context.Context, extents []Extent) ([][]byte, error) {
	reads, err := c.lookUp(extents, nil)
	if err != nil {
		return nil, err
	}
	c.start(reads, nil)
	return c.finish(ctx, reads)
}

// pending is the read of an extent: its cached blocks, with nil for the rest, and the flights that bring those.
// It is looked up, started and finished.
type pending struct {
	Extent
	blocks  [][]byte
	flights []*flight
}

// missingFrom returns, for each block that some reads lack, where it lies in a file in which they begin at an offset.
func missingFrom(reads []pending, offset int64) (missing []Chunk) {
	for _, read := range reads {
		for i, block := range read.blocks {
			if block != nil {
				continue
			}
			first, _ := read.blockRange()
			part := read.Object.blockSpan(first + int64(i)).within(Chunk{Offset: read.Offset, Length: read.Length})
			missing = append(missing, Chunk{Offset: offset + part.Offset - read.Offset, Length: part.Length})
		}
		offset += read.Length
	}
	return missing
}

// lookUp finds what is cached of some extents. With a loan, blocks from the disk are read into its
// buffers and not kept: the disk's own cache has them, and so will the kernel's cache of the mount.
func (c *Cache) lookUp(extents []Extent, lent *loan.Loan) ([]pending, error) {
	reads := make([]pending, len(extents))
	for i, extent := range extents {
		reads[i].Extent = extent
		if extent.Object == nil {
			continue
		}

		if err := extent.Object.checkRange(extent.Offset, extent.Length); err != nil {
			return nil, err
		}
		reads[i].blocks = c.cachedBlocks(extent, lent)
	}
	return reads, nil
}

func (c *Cache) cachedBlocks(extent Extent, lent *loan.Loan) [][]byte {
	first, end := extent.blockRange()
	blocks := make([][]byte, end-first)
	for i := range blocks {
		blocks[i] = c.readMemory(extent.Object.block(first + int64(i)))
	}
	if !hasGaps(blocks) {
		return blocks
	}

	found := func(id blockID, data []byte) {
		c.fromDisk.Add(1)
		if lent == nil {
			c.offerHot(id, data)
		}
	}
	damaged := c.disk.read(diskRead{Extent: extent, blocks: blocks, lent: lent, found: found})
	c.damaged.Add(damaged)
	return blocks
}

// start begins every fetch that some reads need, and waits for none.
func (c *Cache) start(reads []pending, account *account) {
	for i, read := range reads {
		if hasGaps(read.blocks) {
			first, _ := read.blockRange()
			reads[i].flights = c.fetchGaps(read.Object, first, read.blocks, account)
		}
	}
}

func hasGaps(blocks [][]byte) bool {
	return slices.ContainsFunc(blocks, func(block []byte) bool { return block == nil })
}

// fetchGaps returns the flights that bring what is missing from blocks, which start at block first.
func (c *Cache) fetchGaps(object *Object, first int64, blocks [][]byte, account *account) []*flight {
	// A flight may have landed since memory was searched. This runs under c.mu, so a block that it misses is either
	// still in flight or has yet to be asked for.
	fillOrWant := func(index int64) bool {
		if blocks[index-first] != nil {
			return false
		}
		block, hasLanded := c.fresh.Get(object.block(index))
		if !hasLanded {
			return true
		}

		c.fromStore.Add(1)
		block.markRead()
		blocks[index-first] = block.data
		return false
	}
	joined, mine := c.claim(object, first, first+int64(len(blocks)), account, fillOrWant)

	c.launch(mine)
	return append(joined, mine...)
}

// finish waits for reads, and returns their bytes.
func (c *Cache) finish(ctx context.Context, reads []pending) ([][]byte, error) {
	var pieces [][]byte
	for _, read := range reads {
		if read.Object == nil {
			pieces = append(pieces, make([]byte, read.Length))
			continue
		}

		for _, f := range read.flights {
			if err := c.await(ctx, f, read.Offset/read.Object.blockSize(), read.blocks); err != nil {
				return nil, err
			}
		}
		pieces = append(pieces, read.trim(read.blocks)...)
	}
	return pieces, nil
}

// await fills the gaps in blocks, which start at block first, from a flight.
func (c *Cache) await(ctx context.Context, f *flight, first int64, blocks [][]byte) error {
	select {
	case <-f.done:
	case <-ctx.Done():
		return fmt.Errorf("read %s: %w", f.object, context.Cause(ctx))
	}

	from := max(first, f.first)
	end := min(first+int64(len(blocks)), f.first+f.count)
	if errors.Is(f.err, ErrDamaged) && end-from < f.count { // the damage may be in blocks that only came along
		own, err := f.object.download(ctx, from, end-from)
		copy(blocks[from-first:], own)
		return err
	}
	if f.err != nil {
		return f.err
	}

	for index := from; index < end; index++ {
		if blocks[index-first] != nil {
			continue
		}

		block := f.blocks[index-f.first]
		blocks[index-first] = block.data
		c.fromStore.Add(1)
		isFirst := block.markRead()
		if isFirst {
			c.offerHot(f.object.block(index), block.data)
		}
	}
	return nil
}
