package deletions_test

import (
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/format/deletions"
	"github.com/rlfs/rlfs/internal/format/deletions/vectortest"
	"github.com/rlfs/rlfs/test/assert"
)

// native is the example in Delta's protocol.
const native = "\x64\x39\xd3\xd0\x00\x00\x00\x01\x00\x00\x00\x1c" +
	"\x3a\x30\x00\x00\x01\x00\x00\x00\x00\x00\x05\x00\x10\x00\x00\x00\x03\x00\x04\x00\x07\x00\x0b\x00\x12\x00\x1d\x00"

func TestBothFormats(t *testing.T) {
	portable := vectortest.Vector(1, 2, 3, 4, 70_000, 1<<32+5)
	assert.Equal(t, "portable", assert.Must(deletions.Exactly(portable, 6)), []int64{1, 2, 3, 4, 70_000, 1<<32 + 5})
	assert.Equal(t, "native", assert.Must(deletions.Exactly([]byte(native), 6)), []int64{3, 4, 7, 11, 18, 29})
}

func TestTheCountIsChecked(t *testing.T) {
	vector := vectortest.Vector(3, 1<<32)
	assert.Fails(t, assert.ErrOf(deletions.Exactly(vector, 1)), "more than the 1 rows on record")
	assert.Fails(t, assert.ErrOf(deletions.Exactly(vector, 3)), "2 rows, not the 3 on record")
	assert.FailsAs(t, assert.ErrOf(deletions.AtMost(vector, 1)), deletions.ErrTooMany, "")
	assert.Equal(t, "fewer than the limit", assert.Must(deletions.AtMost(vector, 3)), []int64{3, 1 << 32})
}

func TestRecords(t *testing.T) {
	vector := vectortest.Vector(3)
	record := vectortest.Record(vector)
	followed := slices.Concat(record, []byte("more"))
	flipped := slices.Clone(record)
	flipped[20] ^= 1

	assert.Equal(t, "the vector", assert.Must(deletions.Unwrap(record)), vector)
	assert.Fails(t, assert.ErrOf(deletions.Unwrap(followed)), "bytes, not the")
	assert.Fails(t, assert.ErrOf(deletions.Unwrap(flipped)), "fails its checksum")

	first, rest, err := deletions.UnwrapFirst(followed)
	assert.NoError(t, err)
	assert.Equal(t, "the parts", [][]byte{first, rest}, [][]byte{vector, []byte("more")})
	for size := range record {
		_, _, err := deletions.UnwrapFirst(record[:size])
		assert.Fails(t, err, "cut short")
	}
}

func FuzzVector(f *testing.F) {
	dense := make([]uint64, 5000)
	for i := range dense {
		dense[i] = uint64(2 * i)
	}
	f.Add(vectortest.Vector(1, 2, 3, 4, 70_000, 1<<32+5), uint16(6))
	f.Add(vectortest.Vector(dense...), uint16(len(dense)))
	f.Add([]byte(native), uint16(6))

	f.Fuzz(func(t *testing.T, data []byte, count uint16) {
		positions, err := deletions.Exactly(data, int64(count))
		if err != nil {
			return
		}

		assert.Equal(t, "in order", slices.IsSorted(positions), true)
		assert.Equal(t, "some are negative", len(positions) > 0 && positions[0] < 0, false)
		assert.Equal(t, "the count of distinct positions", len(slices.Compact(positions)), int(count))
	})
}
