package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// readVector returns the positions in a deletion vector for a file of some rows. Its entry says where
// it lies in its Puffin file, so that file's own footer is not needed.
func (s *state) readVector(ctx context.Context, e *entry, rows int64) ([]int64, error) {
	if err := s.checkPositionCount(e.rows); err != nil {
		return nil, err
	}
	objects, key, err := s.home.find(e.path)
	if err != nil {
		return nil, err
	}
	location := objects.Location.Join(key)
	blob, err := s.readBlob(ctx, objects, key, e)
	if err != nil {
		return nil, readFailure(err, location)
	}

	positions, err := parseVector(blob, e.rows, rows)
	if err != nil {
		return nil, fault.Invalid.Errorf("the deletion vector at byte %d of %s is damaged: %s", e.offset, location, err.Error())
	}
	return positions, nil
}

// readBlob reads a Puffin file whole and once, unless it is large, since it may have the vectors of many data files.
func (s *state) readBlob(ctx context.Context, objects *store.Store, key string, e *entry) ([]byte, error) {
	limit := largestFile(s.access.Memory)
	if e.length > limit || e.offset > 1<<60 {
		return nil, fault.Invalid.Errorf("a deletion vector in %s is recorded as %d bytes from byte %d; if that is right, raise ‹memory›", e.path, e.length, e.offset)
	}
	if e.size > s.access.Memory/32 {
		blob := make([]byte, e.length)
		_, err := objects.ReadInto(ctx, key, e.offset, blob)
		return blob, err
	}

	whole, err := s.memory.puffins.Load(ctx, e.path, func() ([]byte, int64, error) {
		data, err := objects.ReadAll(ctx, key, limit)
		return data, int64(len(data)), err
	})
	if err != nil {
		return nil, err
	}
	size := int64(len(whole))
	return whole[min(e.offset, size):min(e.offset+e.length, size)], nil
}

const vectorMagic = "\xd1\xd3\x39\x64"

var errCutShort = errors.New("it is cut short")

// parseVector reads a length, a magic, a bitmap and a checksum. The bitmap must have count positions,
// and all must lie before rows, if that is known.
func parseVector(blob []byte, count, rows int64) ([]int64, error) {
	const lengthSize = 4
	if len(blob) < lengthSize+crc32.Size {
		return nil, errCutShort
	}
	body := blob[lengthSize : len(blob)-crc32.Size]
	if int64(binary.BigEndian.Uint32(blob)) != int64(len(body)) {
		return nil, errors.New("its length is not the one on record")
	}
	if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(blob[len(blob)-crc32.Size:]) {
		return nil, errors.New("its checksum is wrong")
	}
	bitmap, hasMagic := bytes.CutPrefix(body, []byte(vectorMagic))
	if !hasMagic {
		return nil, errors.New("it does not start as one")
	}

	positions, err := parseBitmap(bitmap, count)
	if err != nil {
		return nil, err
	}
	if int64(len(positions)) != count {
		return nil, fmt.Errorf("it has %d positions, not the %d on record", len(positions), count)
	}
	if rows >= 0 && count > 0 && positions[count-1] >= rows {
		return nil, fmt.Errorf("it deletes row %d of a file of %d", positions[count-1], rows)
	}
	return positions, nil
}

// parseBitmap reads a count, and so many 32-bit bitmaps, each after the high half of its positions. The library's
// 64-bit reader would take the count on trust, and its Validate refuses sound bitmaps that could be smaller.
func parseBitmap(data []byte, most int64) (positions []int64, err error) {
	const countSize, halfSize = 8, 4
	if len(data) < countSize {
		return nil, errCutShort
	}
	count := binary.LittleEndian.Uint64(data)
	data = data[countSize:]

	var previous int64 = -1
	for range count {
		if len(data) < halfSize {
			return nil, errCutShort
		}
		high := int64(binary.LittleEndian.Uint32(data)) << 32
		lows := roaring.New()
		size, err := lows.FromBuffer(data[halfSize:])
		if err != nil {
			return nil, err
		}
		data = data[halfSize+size:]

		isSound := true
		lows.Iterate(func(low uint32) bool {
			position := high | int64(low)
			isSound = position > previous && int64(len(positions)) < most
			positions = append(positions, position)
			previous = position
			return isSound
		})
		if !isSound {
			return nil, errors.New("its positions are out of order, or more than are on record")
		}
	}
	return positions, nil
}
