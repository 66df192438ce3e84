package deletions

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

const lengthBytes = 4

// RecordOverhead is how many bytes a record has beside its vector.
const RecordOverhead = lengthBytes + crc32.Size

var errCutShort = errors.New("it is cut short")

// Unwrap returns the vector in a record whose size is known.
func Unwrap(record []byte) ([]byte, error) {
	if len(record) < RecordOverhead {
		return nil, errCutShort
	}

	vector := record[lengthBytes : len(record)-crc32.Size]
	length := binary.BigEndian.Uint32(record)
	if int64(length) != int64(len(vector)) {
		return nil, fmt.Errorf("it has %d bytes, not the %d on record", length, len(vector))
	}
	if crc32.ChecksumIEEE(vector) != binary.BigEndian.Uint32(record[len(record)-crc32.Size:]) {
		return nil, errors.New("it fails its checksum")
	}
	return vector, nil
}

// UnwrapFirst returns the vector in the record that some bytes start with, and what follows that record.
func UnwrapFirst(data []byte) (vector, rest []byte, err error) {
	if len(data) < RecordOverhead {
		return nil, nil, errCutShort
	}
	size := RecordOverhead + int64(binary.BigEndian.Uint32(data))
	if size > int64(len(data)) {
		return nil, nil, errCutShort
	}

	vector, err = Unwrap(data[:size])
	if err != nil {
		return nil, nil, err
	}
	return vector, data[size:], nil
}
