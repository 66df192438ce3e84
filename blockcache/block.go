package blockcache

import (
	"encoding/binary"
	"hash/crc32"
)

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

// blockSpan returns the first block of a range and the one after its last.
func blockSpan(offset, length int64) (first, end int64) {
	if length == 0 {
		return 0, 0
	}
	return offset / BlockSize, (offset+length-1)/BlockSize + 1
}

// trim cuts whole blocks down to the range that they were read for.
func trim(blocks [][]byte, offset, length int64) [][]byte {
	if len(blocks) == 0 {
		return blocks
	}

	// The end is cut first, since the first block may be the last too.
	last := len(blocks) - 1
	blocks[last] = blocks[last][:(offset+length-1)%BlockSize+1]
	blocks[0] = blocks[0][offset%BlockSize:]
	return blocks
}
