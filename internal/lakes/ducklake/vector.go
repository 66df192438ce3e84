package ducklake

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

const (
	vectorMagic = "\xd1\xd3\x39\x64"
	puffinMagic = "PFA1"
)

var errBadVector = fault.Invalid.Errorf("it is not a sound deletion vector")

// ReadVector returns the positions in an Iceberg deletion vector, bare or as the only blob of a Puffin
// file: a length, a magic, a 64-bit roaring bitmap, and a CRC-32. All must lie before rows.
func ReadVector(data []byte, rows int64) (positions []int64, err error) {
	data, contained := bytes.CutPrefix(data, []byte(puffinMagic))
	const lengthSize, countSize, keySize = 4, 8, 4
	if len(data) < lengthSize+len(vectorMagic)+countSize+crc32.Size {
		return nil, errBadVector
	}
	length := int64(binary.BigEndian.Uint32(data))
	if length > int64(len(data)-lengthSize-crc32.Size) || length < int64(len(vectorMagic)+countSize) {
		return nil, errBadVector
	}
	blob, rest := data[lengthSize:lengthSize+length], data[lengthSize+length:]
	if !bytes.HasPrefix(blob, []byte(vectorMagic)) || crc32.ChecksumIEEE(blob) != binary.BigEndian.Uint32(rest) {
		return nil, errBadVector
	}
	if rest = rest[crc32.Size:]; len(rest) > 0 && (!contained || !bytes.HasPrefix(rest, []byte(puffinMagic))) {
		return nil, fault.Invalid.Errorf("it holds more than one deletion vector, which format %s does not describe", Version)
	}
	count, bitmaps := binary.LittleEndian.Uint64(blob[len(vectorMagic):]), blob[len(vectorMagic)+countSize:]
	for ; count > 0; count-- {
		if len(bitmaps) < keySize {
			return nil, errBadVector
		}
		high, low := int64(binary.LittleEndian.Uint32(bitmaps))<<32, roaring.New()
		read, err := low.FromBuffer(bitmaps[keySize:])
		if err != nil || low.Validate() != nil || high < 0 || !low.IsEmpty() && high+int64(low.Maximum()) >= rows || int64(len(positions))+int64(low.GetCardinality()) > rows {
			return nil, errBadVector
		}
		for _, position := range low.ToArray() {
			positions = append(positions, high+int64(position))
		}
		bitmaps = bitmaps[keySize+read:]
	}
	return positions, nil
}
