package blockcache

import "github.com/rlfs/rlfs/internal/platform/loan"

// diskRead fills the gaps in an extent's blocks from the disk.
type diskRead struct {
	Extent
	blocks [][]byte
	// lent, if set, has the buffers. They are not kept, so only the extent's own pages are read into them.
	lent  *loan.Loan
	found func(blockID, []byte)

	damaged int64
}

// read fills the gaps that it can, and returns how many blocks were damaged.
func (d *disk) read(r diskRead) (damaged int64) {
	if d == nil {
		return 0
	}

	first, end := r.blockRange()
	eachSegment(r.Object, first, end, func(from, to int64) {
		d.withSegment(segmentOf(r.Object, from*r.Object.blockSize()), r.lent != nil, func(fd int) {
			s := readSums(fd, r.Object, from, to)
			r.readRuns(&s, from, to)
		})
	})
	return r.damaged
}

// readRuns reads the missing blocks of a span that a segment has, neighbours together.
func (r *diskRead) readRuns(s *segment, from, to int64) {
	first, _ := r.blockRange()
	runStart := from
	for index := from; index <= to; index++ {
		isWanted := index < to && r.blocks[index-first] == nil && s.has(index)
		if isWanted {
			continue
		}

		if runStart < index {
			r.readRun(s, runStart, r.blocks[runStart-first:index-first])
		}
		runStart = index + 1
	}
}

// readRun sets blocks, which begin with the one at an index. It leaves nil those that are damaged.
func (r *diskRead) readRun(s *segment, index int64, blocks [][]byte) {
	parts := make([][]byte, len(blocks))
	for i := range blocks {
		block := r.Object.blockSpan(index + int64(i))
		needed := r.needed(block)
		blocks[i] = r.lent.Take(block.Length)
		parts[i] = blocks[i][needed.Offset-block.Offset:][:needed.Length]
	}

	offset := r.needed(r.Object.blockSpan(index)).Offset
	s.fill(offset, parts)

	for i, part := range parts {
		if s.isSound(offset, part) {
			r.found(r.Object.block(index+int64(i)), blocks[i])
		} else {
			blocks[i] = nil
			r.damaged++
		}
		offset += int64(len(part))
	}
}

// needed is the pages of a block that must be read.
func (r *diskRead) needed(block Chunk) Chunk {
	if r.lent == nil {
		return block
	}
	return block.within(Chunk{Offset: r.Offset, Length: r.Length}.pages())
}

// held reports, for each block of a span, whether the disk claims to have it.
func (d *disk) held(object *Object, first, end int64) []bool {
	held := make([]bool, end-first)
	if d == nil {
		return held
	}

	eachSegment(object, first, end, func(from, to int64) {
		d.withSegment(segmentOf(object, from*object.blockSize()), false, func(fd int) {
			s := readSums(fd, object, from, to)
			for index := from; index < to; index++ {
				held[index-first] = s.has(index)
			}
		})
	})
	return held
}
