package ducklake

import (
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/format/deletions/vectortest"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

const (
	manyRows = 1 << 33
	someRoom = 1 << 10
)

func TestReadVector(t *testing.T) {
	record := vectortest.Record(vectortest.Vector(1, 5, 1<<32))
	inPuffin := slices.Concat([]byte(puffinMagic), record, []byte(puffinMagic+"{}"))
	assert.Equal(t, "bare", assert.Must(readVector(record, manyRows, someRoom)), []int64{1, 5, 1 << 32})
	assert.Equal(t, "in Puffin", assert.Must(readVector(inPuffin, manyRows, someRoom)), []int64{1, 5, 1 << 32})

	flipped := slices.Clone(record)
	flipped[20] ^= 1
	for words, err := range map[string]error{
		"past the end":       assert.ErrOf(readVector(record, 1<<32, someRoom)),
		"too many rows":      assert.ErrOf(readVector(record, 2, someRoom)),
		"raise ‹memory›":     assert.ErrOf(readVector(record, manyRows, 16)),
		"fails its checksum": assert.ErrOf(readVector(flipped, manyRows, someRoom)),
		"cut short":          assert.ErrOf(readVector(record[:len(record)-1], manyRows, someRoom)),
		"more than one":      assert.ErrOf(readVector(slices.Concat(record, record), manyRows, someRoom)),
	} {
		assert.FailsAs(t, err, fault.ErrInvalid, words)
	}
}

func TestAVectorThatCouldBeSmallerIsSound(t *testing.T) {
	const oneBitmap = "\xd1\xd3\x39\x64" + "\x01\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	const twoRunsThatTouch = "\x3b\x30\x00\x00\x01" + "\x00\x00\x01\x00" + "\x02\x00" + "\x03\x00\x00\x00" + "\x04\x00\x00\x00"

	record := vectortest.Record([]byte(oneBitmap + twoRunsThatTouch))
	assert.Equal(t, "the positions", assert.Must(readVector(record, 10, someRoom)), []int64{3, 4})
}
