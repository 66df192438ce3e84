// Package deletions reads deletion vectors, which Delta, Iceberg and DuckLake all write in one format.
//
// A vector is the set of the positions of a data file's deleted rows. It is a magic number and some 32-bit roaring
// bitmaps, each for the positions that share a high half. In a file it lies in a record, between a length and a CRC-32.
package deletions

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	// In the portable format, a 64-bit count follows, and each bitmap has its high half before it.
	portableMagic = 1681511377
	// In Spark's older format, a 32-bit count follows, and each bitmap has its length before it. The high halves
	// count from zero. The example in Delta's protocol is in this format, and is big-endian.
	nativeMagic = 1681511376

	wordBytes = 4
)

// PositionBytes is the memory that one position takes. A few bytes of a vector can stand for very many of them.
const PositionBytes = 8

// ErrTooMany means that a vector has more positions than its reader allowed for.
var ErrTooMany = errors.New("it has too many rows")

var errBadBitmap = errors.New("it is not a sound roaring bitmap")

// Exactly returns a vector's positions in ascending order. There must be as many as its lake has on record.
func Exactly(vector []byte, count int64) ([]int64, error) {
	positions, err := AtMost(vector, count)
	if errors.Is(err, ErrTooMany) {
		return nil, fmt.Errorf("it has more than the %d rows on record", count)
	}
	if err != nil {
		return nil, err
	}

	if int64(len(positions)) != count {
		return nil, fmt.Errorf("it has %d rows, not the %d on record", len(positions), count)
	}
	return positions, nil
}

// AtMost returns a vector's positions in ascending order, unless there are more than some limit.
func AtMost(vector []byte, limit int64) ([]int64, error) {
	if len(vector) < 2*wordBytes {
		return nil, errBadBitmap
	}

	r := reader{rest: vector[wordBytes:], limit: limit}
	var err error
	switch {
	case binary.LittleEndian.Uint32(vector) == portableMagic:
		err = r.readPortable()
	case binary.LittleEndian.Uint32(vector) == nativeMagic:
		err = r.readNative(binary.LittleEndian)
	case binary.BigEndian.Uint32(vector) == nativeMagic:
		err = r.readNative(binary.BigEndian)
	default:
		err = errors.New("it has no magic number that this rlfs knows")
	}
	if err != nil {
		return nil, err
	}

	if len(r.rest) > 0 {
		return nil, errBadBitmap
	}
	return r.positions, nil
}

// reader stands in for the library's 64-bit reader, which takes the count of bitmaps on trust.
type reader struct {
	rest      []byte
	limit     int64
	positions []int64
}

func (r *reader) readPortable() error {
	const countBytes = 8
	if len(r.rest) < countBytes {
		return errBadBitmap
	}
	count := binary.LittleEndian.Uint64(r.rest)
	r.rest = r.rest[countBytes:]

	for range count {
		high, err := r.readWord(binary.LittleEndian)
		if err != nil {
			return err
		}
		if err := r.readLowHalves(high); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readNative(order binary.ByteOrder) error {
	count, err := r.readWord(order)
	if err != nil {
		return err
	}

	for high := range count {
		if _, err := r.readWord(order); err != nil { // the length, which the bitmap tells too
			return err
		}
		if err := r.readLowHalves(high); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readWord(order binary.ByteOrder) (uint32, error) {
	if len(r.rest) < wordBytes {
		return 0, errBadBitmap
	}
	word := order.Uint32(r.rest)
	r.rest = r.rest[wordBytes:]
	return word, nil
}

// readLowHalves checks the order itself. The library's Validate also refuses sound bitmaps that could be smaller.
func (r *reader) readLowHalves(high uint32) error {
	low := roaring.New()
	size, err := low.FromBuffer(r.rest)
	if err != nil || high > math.MaxInt32 {
		return errBadBitmap
	}
	r.rest = r.rest[size:]

	low.Iterate(func(half uint32) bool {
		err = r.add(int64(high)<<32 | int64(half))
		return err == nil
	})
	return err
}

func (r *reader) add(position int64) error {
	count := len(r.positions)
	if int64(count) >= r.limit {
		return ErrTooMany
	}
	if count > 0 && position <= r.positions[count-1] {
		return errBadBitmap
	}
	r.positions = append(r.positions, position)
	return nil
}
