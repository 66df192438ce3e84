package blockcache

import (
	"encoding/binary"
	"hash/crc32"
)

const (
	// BlockSize is the unit of caching and of checksums, unless an object's Source names a smaller one.
	BlockSize = 64 << 10
	// PageSize is the unit in which the kernel reads files, and the smallest size of a block.
	PageSize = 4 << 10
)

// FineBlockSize is the size of block that suits a Parquet file which lies in an object in its own order. A reader of one
// column gets up to a block too many at each end of each chunk, and the chunks of a small file are short.
func FineBlockSize(objectSize int64) int64 {
	switch {
	case objectSize <= BlockSize:
		return BlockSize
	case objectSize <= 1<<20:
		return PageSize
	default:
		return 4 * PageSize
	}
}

// IsBlockSize reports whether an object can be read in blocks of some size.
func IsBlockSize(size int64) bool { return size >= PageSize && BlockSize%size == 0 }

// blockID names one block of one object.
type blockID struct {
	object objectID
	index  int64
}

// String is the id as a key. It is not text.
func (b blockID) String() string {
	return string(binary.BigEndian.AppendUint64(b.object[:], uint64(b.index)))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is the checksum of one block.
func Checksum(block []byte) uint32 { return crc32.Checksum(block, castagnoli) }

// unitsOf returns the first unit of some size that a range touches, and the one after its last.
func unitsOf(offset, length, unit int64) (first, end int64) {
	if length == 0 {
		return 0, 0
	}
	return offset / unit, (offset+length-1)/unit + 1
}

// blockRange returns the first block of an extent and the one after its last.
func (e Extent) blockRange() (first, end int64) {
	return unitsOf(e.Offset, e.Length, e.Object.blockSize())
}

// trim cuts an extent's whole blocks down to its bytes.
func (e Extent) trim(blocks [][]byte) [][]byte {
	if len(blocks) == 0 {
		return blocks
	}

	// The end is cut first, since the first block may be the last too.
	size := e.Object.blockSize()
	last := len(blocks) - 1
	blocks[last] = blocks[last][:(e.end()-1)%size+1]
	blocks[0] = blocks[0][e.Offset%size:]
	return blocks
}
