package delta

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/RoaringBitmap/roaring/v2"
)

// A vector is a magic number and some 32-bit roaring bitmaps, each for the positions that share a high half.
const (
	// In the portable format, a 64-bit count follows, and each bitmap has its high half before it.
	portableMagic = 1681511377
	// In Spark's older format, a 32-bit count follows, and each bitmap has its length before it. The high halves
	// count from zero. The protocol's own example of an inline vector is in this format, and is big-endian.
	nativeMagic = 1681511376

	wordBytes = 4
)

var errBadBitmap = errors.New("it is not a sound roaring bitmap")

// parseBitmap returns the positions of a vector in ascending order. There must be as many as the log says.
func parseBitmap(data []byte, cardinality int64) ([]int64, error) {
	if len(data) < 2*wordBytes {
		return nil, errBadBitmap
	}

	r := bitmapReader{rest: data[wordBytes:], cardinality: cardinality}
	var err error
	switch {
	case binary.LittleEndian.Uint32(data) == portableMagic:
		err = r.readPortable()
	case binary.LittleEndian.Uint32(data) == nativeMagic:
		err = r.readNative(binary.LittleEndian)
	case binary.BigEndian.Uint32(data) == nativeMagic:
		err = r.readNative(binary.BigEndian)
	default:
		err = errors.New("it has no magic number that this rlfs knows")
	}

	switch {
	case err != nil:
		return nil, err
	case len(r.rest) > 0:
		return nil, errBadBitmap
	case int64(len(r.positions)) != cardinality:
		return nil, fmt.Errorf("it has %d rows, not the %d in the log", len(r.positions), cardinality)
	}
	return r.positions, nil
}

type bitmapReader struct {
	rest        []byte
	cardinality int64
	positions   []int64
}

func (r *bitmapReader) readPortable() error {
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

func (r *bitmapReader) readNative(order binary.ByteOrder) error {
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

func (r *bitmapReader) readWord(order binary.ByteOrder) (uint32, error) {
	if len(r.rest) < wordBytes {
		return 0, errBadBitmap
	}
	word := order.Uint32(r.rest)
	r.rest = r.rest[wordBytes:]
	return word, nil
}

// readLowHalves checks the order itself. The library's Validate also refuses sound bitmaps that could be smaller.
func (r *bitmapReader) readLowHalves(high uint32) error {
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

func (r *bitmapReader) add(position int64) error {
	count := len(r.positions)
	if int64(count) >= r.cardinality {
		return fmt.Errorf("it has more than the %d rows in the log", r.cardinality)
	}
	if count > 0 && position <= r.positions[count-1] {
		return errBadBitmap
	}
	r.positions = append(r.positions, position)
	return nil
}
