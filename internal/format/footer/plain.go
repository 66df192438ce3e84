package footer

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"

	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// decodePlain turns a bound into a key, or nil if it is absent, malformed or NaN.
func decodePlain(c *schema.Column, physical int64, plain []byte) scalar.Key {
	if !isWholeValue(c, physical, plain) {
		return nil
	}

	var padded [8]byte
	copy(padded[:], plain)
	bits := binary.LittleEndian.Uint64(padded[:])
	switch {
	case physical == typeFloat:
		return floatKeyUnlessNaN(float64(math.Float32frombits(uint32(bits))))
	case physical == typeDouble:
		return floatKeyUnlessNaN(math.Float64frombits(bits))
	case physical == typeBoolean || schema.IsUnsigned(c):
		return scalar.UintKey(bits)
	case physical == typeInt32:
		return scalar.IntKey(int64(int32(bits)))
	case physical == typeInt64:
		return scalar.IntKey(int64(bits))
	case c.Kind == schema.Decimal:
		return scalar.BigKey(fromTwosComplement(plain))
	}
	return bytes.Clone(plain)
}

// isWholeValue reports whether a bound is present, and has a length that its type allows.
func isWholeValue(c *schema.Column, physical int64, plain []byte) bool {
	switch physical {
	case typeBoolean:
		return len(plain) == 1
	case typeInt32, typeFloat:
		return len(plain) == 4
	case typeInt64, typeDouble:
		return len(plain) == 8
	}
	if c.Kind == schema.Decimal {
		return len(plain) >= 1 && len(plain) <= 16
	}
	return plain != nil
}

func floatKeyUnlessNaN(value float64) scalar.Key {
	if math.IsNaN(value) {
		return nil
	}
	return scalar.FloatKey(value)
}

func fromTwosComplement(bigEndian []byte) *big.Int {
	n := new(big.Int).SetBytes(bigEndian)
	isNegative := bigEndian[0] >= 0x80
	if isNegative {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian))))
	}
	return n
}

// encodePlain undoes decodePlain, for a type's usual form.
func encodePlain(c *schema.Column, value scalar.Key) []byte {
	physical, length := storage(c)
	switch {
	case physical == typeBoolean:
		return []byte{byte(value.Int())}
	case physical == typeInt32:
		return binary.LittleEndian.AppendUint32(nil, uint32(value.Int()))
	case physical == typeInt64:
		return binary.LittleEndian.AppendUint64(nil, uint64(value.Int()))
	case physical == typeFloat:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(value.Float())))
	case physical == typeDouble:
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(value.Float()))
	case c.Kind == schema.Decimal:
		return partitioning.TwosComplement(value.Big(), int(length))
	}
	return value
}
