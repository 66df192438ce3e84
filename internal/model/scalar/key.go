// Package scalar holds single values of a column: as text, as keys that sort like the values, and as the bounds in statistics.
package scalar

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// A Key is a value in an encoding whose bytes sort as the values do.
//
// Booleans, integers, decimals (unscaled), dates (days) and times (in their Parquet unit) are one byte,
// 0x80 plus the length of what follows, and the magnitude, big-endian; a negative number has every bit
// of that flipped. A float is a double's bits, arranged to sort. The rest are their own bytes.
type Key []byte

// IntKey encodes an integer.
func IntKey(n int64) Key {
	if n < 0 {
		return Inverted(UintKey(-uint64(n)))
	}
	return UintKey(uint64(n))
}

// UintKey encodes an unsigned integer.
func UintKey(n uint64) Key {
	// Write all eight bytes after a spare one, and put the header just before the first that counts.
	length := (bits.Len64(n) + 7) / 8
	key := binary.BigEndian.AppendUint64(make(Key, 1, 9), n)[8-length:]
	key[0] = byte(0x80 + length)
	return key
}

// BigKey encodes an integer of up to 127 bytes.
func BigKey(n *big.Int) Key {
	magnitude := n.Bytes()
	key := append(Key{byte(0x80 + len(magnitude))}, magnitude...)
	if n.Sign() < 0 {
		return Inverted(key)
	}
	return key
}

// Inverted flips every bit of a key, in place.
func Inverted(key Key) Key {
	for i := range key {
		key[i] = ^key[i]
	}
	return key
}

// Big decodes an integer.
func (k Key) Big() *big.Int {
	switch {
	case len(k) == 0:
		return new(big.Int)
	case k[0] >= 0x80:
		return new(big.Int).SetBytes(k[1:])
	}
	n := new(big.Int).SetBytes(Inverted(append(Key{}, k[1:]...)))
	return n.Neg(n)
}

// Int decodes the low 64 bits of an integer.
func (k Key) Int() int64 {
	if len(k) == 0 {
		return 0
	}

	var n int64
	if k[0] < 0x80 {
		for _, b := range k[1:] {
			n = n<<8 | int64(^b)
		}
		return -n
	}
	for _, b := range k[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

const floatSign = 1 << 63

// FloatKey encodes a float. NaN sorts last, as in DuckDB.
func FloatKey(f float64) Key {
	if math.IsNaN(f) {
		f = math.NaN() // of its many patterns of bits, one that is positive
	}

	// The bits of negative floats sort backwards, and after those of positive ones.
	b := math.Float64bits(f)
	if b&floatSign != 0 {
		return binary.BigEndian.AppendUint64(nil, ^b)
	}
	return binary.BigEndian.AppendUint64(nil, b|floatSign)
}

// Float decodes a float.
func (k Key) Float() float64 {
	if len(k) != 8 {
		return math.NaN()
	}
	b := binary.BigEndian.Uint64(k)
	if b&floatSign == 0 {
		return math.Float64frombits(^b)
	}
	return math.Float64frombits(b &^ floatSign)
}
