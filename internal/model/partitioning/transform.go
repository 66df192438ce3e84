package partitioning

import (
	"encoding/binary"
	"math"
	"math/big"
	"time"

	"github.com/twmb/murmur3"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Of returns the partition that a value falls in. NULL is nil, and is a partition of its own.
func (p Key) Of(value scalar.Key) scalar.Key {
	switch {
	case value == nil:
		return nil
	case p.Transform == Bucket:
		hash := murmur3.Sum32(bucketBytes(p.Column, value)) & math.MaxInt32
		return scalar.IntKey(int64(hash) % int64(max(p.Buckets, 1)))
	case p.Transform == Identity && schema.FamilyOf(p.Column) == schema.Floats:
		return scalar.FloatBound(value.Float(), true) // the two zeros share a partition
	case p.Transform == Identity, p.isInfinite(value):
		return value
	}

	start := periodStart(p.Transform, scalar.TimeOf(p.Column, value.Int())).Unix()
	if p.Column.Kind == schema.Date {
		return scalar.IntKey(start / scalar.SecondsADay)
	}
	// A period can start before the earliest time that 64 bits of nanoseconds hold.
	return scalar.BigKey(new(big.Int).Mul(big.NewInt(start), big.NewInt(scalar.UnitsPerSecond(p.Column))))
}

// isInfinite reports whether a date or a timestamp is 'infinity' or '-infinity', which lie in no period.
func (p Key) isInfinite(value scalar.Key) bool {
	count, infinity := value.Int(), scalar.Infinity(p.Column)
	return count == infinity || count == -infinity
}

func periodStart(period records.Transform, t time.Time) time.Time {
	year, month, day := t.Date()
	switch period {
	case Year:
		return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
	case Month:
		return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	case Day:
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	default:
		return time.Date(year, month, day, t.Hour(), 0, 0, 0, time.UTC)
	}
}

// bucketBytes are what Iceberg's bucket transform hashes.
func bucketBytes(c *schema.Column, value scalar.Key) []byte {
	if c.Kind == schema.Decimal {
		return TwosComplement(value.Big(), 0)
	}
	if schema.FamilyOf(c) == schema.Other && c.Kind != schema.TimeTZ {
		return value
	}

	n := value.Int()
	switch scalar.UnitsPerSecond(c) { // times are hashed as microseconds
	case 1e9:
		n, _ = scalar.FloorDiv(n, 1e3)
	case 1e3:
		n *= 1e3
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(n))
}

// TwosComplement is an integer's big-endian bytes: as few as will hold it, or size if that is more.
func TwosComplement(n *big.Int, size int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, max(size, n.BitLen()/8+1)))
	}
	// A negative n has the bits of -n-1, flipped.
	return scalar.Inverted(TwosComplement(new(big.Int).Not(n), size))
}
