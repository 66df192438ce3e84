// Package vectortest writes deletion vectors for tests.
package vectortest

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// Vector returns one in the portable format.
func Vector(positions ...uint64) []byte {
	const magic = "\xd1\xd3\x39\x64"

	set := roaring64.BitmapOf(positions...)
	set.RunOptimize()
	bitmap, _ := set.ToBytes() // it writes to memory
	return append([]byte(magic), bitmap...)
}

// Record puts a vector between its length and its checksum.
func Record(vector []byte) []byte {
	record := append(binary.BigEndian.AppendUint32(nil, uint32(len(vector))), vector...)
	return binary.BigEndian.AppendUint32(record, crc32.ChecksumIEEE(vector))
}
