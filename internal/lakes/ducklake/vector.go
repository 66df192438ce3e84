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

	lengthSize = 4
	countSize  = 8
	keySize    = 4
)

var errBadVector = fault.Invalid.Errorf("it is not a sound deletion vector")

// readVector returns the positions in an Iceberg deletion vector, bare or as the only blob of a Puffin
// file: a length, a magic, a 64-bit roaring bitmap, and a CRC-32. All must lie before rows.
func readVector(data []byte, rows int64) ([]int64, error) {
	data, isPuffin := bytes.CutPrefix(data, []byte(puffinMagic))
	if len(data) < lengthSize+len(vectorMagic)+countSize+crc32.Size {
		return nil, errBadVector
	}
	length := int64(binary.BigEndian.Uint32(data))
	if length > int64(len(data)-lengthSize-crc32.Size) || length < int64(len(vectorMagic)+countSize) {
		return nil, errBadVector
	}

	blob := data[lengthSize : lengthSize+length]
	checksum := binary.BigEndian.Uint32(data[lengthSize+length:])
	if !bytes.HasPrefix(blob, []byte(vectorMagic)) || crc32.ChecksumIEEE(blob) != checksum {
		return nil, errBadVector
	}

	rest := data[lengthSize+length+crc32.Size:]
	footerFollows := isPuffin && bytes.HasPrefix(rest, []byte(puffinMagic))
	if len(rest) > 0 && !footerFollows {
		return nil, fault.Invalid.Errorf("it holds more than one deletion vector, which format %s does not describe", Version)
	}
	return readBitmaps(blob[len(vectorMagic):], rows)
}

// readBitmaps reads a count, and so many 32-bit bitmaps, each after the high half of its positions.
func readBitmaps(data []byte, rows int64) (positions []int64, err error) {
	count := binary.LittleEndian.Uint64(data)
	data = data[countSize:]
	for range count {
		if len(data) < keySize {
			return nil, errBadVector
		}
		high := int64(binary.LittleEndian.Uint32(data)) << 32
		low := roaring.New()
		size, err := low.FromBuffer(data[keySize:])
		if err != nil || low.Validate() != nil || high < 0 {
			return nil, errBadVector
		}

		pastTheEnd := !low.IsEmpty() && high+int64(low.Maximum()) >= rows
		tooMany := int64(len(positions))+int64(low.GetCardinality()) > rows
		if pastTheEnd || tooMany {
			return nil, errBadVector
		}
		for _, position := range low.ToArray() {
			positions = append(positions, high+int64(position))
		}
		data = data[keySize+size:]
	}
	return positions, nil
}
