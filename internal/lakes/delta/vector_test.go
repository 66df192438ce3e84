package delta

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/internal/format/deletions/vectortest"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

// The examples of Delta's protocol.
const (
	exampleUUID   = "ab^-aqEH.-t@S}K{vb[*k^"
	exampleKey    = "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"
	exampleInline = "wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L"
)

// encodeZ85 pads with zeros, as Spark does.
func encodeZ85(data []byte) string {
	padded := append(bytes.Clone(data), make([]byte, -len(data)&3)...)
	var text []byte
	for ; len(padded) > 0; padded = padded[z85Bytes:] {
		value := binary.BigEndian.Uint32(padded)
		for weight := uint32(85 * 85 * 85 * 85); weight > 0; weight /= 85 {
			text = append(text, z85Digits[value/weight%85])
		}
	}
	return string(text)
}

// vectorMember is the member of an add or a remove that describes a vector.
func vectorMember(storage, text string, offset, size, cardinality int) string {
	return fmt.Sprintf(`"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"offset":%d,"sizeInBytes":%d,"cardinality":%d}`,
		storage, text, offset, size, cardinality)
}

func inline(positions ...uint64) string {
	data := vectortest.Vector(positions...)
	return vectorMember("i", encodeZ85(data), 0, len(data), len(positions))
}

// deletedBy returns the positions of a table whose only file has a vector.
func (l *handLog) deletedBy(member string) ([]int64, error) {
	l.commit(0, protocolWith("deletionVectors"), plainMetadata, add("f", member))
	l.forget()
	deletes, err := l.newestPieces()[0].Deleted(l.t.Context(), nil)
	return deletes.Positions, err
}

func TestVectorsInEachPlace(t *testing.T) {
	first := vectortest.Vector(0)
	second := vectortest.Vector(1, 2, 3, 4, 70_000, 1<<32+5)
	want := []int64{1, 2, 3, 4, 70_000, 1<<32 + 5}
	offset := 1 + len(vectortest.Record(first))
	l := newLog(t)
	l.write(exampleKey, "\x01"+string(vectortest.Record(first))+string(vectortest.Record(second)))

	assert.Equal(t, "inline", assert.Must(l.deletedBy(inline(1, 2, 3, 4, 70_000, 1<<32+5))), want)
	assert.Equal(t, "padded", assert.Must(l.deletedBy(inline(7))), []int64{7})
	assert.Equal(t, "the example", assert.Must(l.deletedBy(vectorMember("i", exampleInline, 0, 40, 6))), []int64{3, 4, 7, 11, 18, 29})
	assert.Equal(t, "relative", assert.Must(l.deletedBy(vectorMember("u", exampleUUID, offset, len(second), 6))), want)
	assert.Equal(t, "with no offset", assert.Must(l.deletedBy(vectorMember("u", exampleUUID, 0, len(first), 1))), []int64{0})
	assert.Equal(t, "absolute", assert.Must(l.deletedBy(vectorMember("p", "file:"+l.path(exampleKey), offset, len(second), 6))), want)
}

func TestAVectorElsewhereMustBeAllowed(t *testing.T) {
	data := vectortest.Vector(3)
	elsewhere := t.TempDir()
	assert.NoError(t, os.WriteFile(filepath.Join(elsewhere, "a b.bin"), append([]byte{1}, vectortest.Record(data)...), 0o600))
	member := vectorMember("p", "file://"+elsewhere+"/a%20b.bin", 1, len(data), 1)
	l := newLog(t)

	assert.FailsAs(t, assert.ErrOf(l.deletedBy(member)), store.ErrNotAllowed, "‹allow_data›")

	assert.NoError(t, l.access.Places.AllowAll(t.Context(), []string{elsewhere}))
	assert.Equal(t, "the positions", assert.Must(l.deletedBy(member)), []int64{3})
}

func TestDamagedVectors(t *testing.T) {
	data := vectortest.Vector(3, 4)
	size := len(data)
	flipped := vectortest.Record(data)
	flipped[size] ^= 1
	unsorted := bytes.Clone(data)
	unsorted[size-2] = 2

	l := newLog(t)
	l.write(exampleKey, "\x01"+string(vectortest.Record(data))+string(flipped))
	for words, member := range map[string]string{
		"fails its checksum":   vectorMember("u", exampleUUID, 1+len(flipped), size, 2),
		"bytes, not the":       vectorMember("u", exampleUUID, 1, size+1, 2),
		"2 rows, not the 3":    vectorMember("u", exampleUUID, 1, size, 3),
		"more than the 1 rows": vectorMember("u", exampleUUID, 1, size, 1),
		"too short":            vectorMember("u", exampleUUID, 1000, size, 2),
		"past any file's end":  vectorMember("u", exampleUUID, 1<<63-1, size, 2),
		"negative":             vectorMember("u", exampleUUID, 1, -8, 2),
		"1099511627776 bytes":  vectorMember("u", exampleUUID, 1, 1<<40, 2),
		"1099511627776 rows":   vectorMember("u", exampleUUID, 1, size, 1<<40),
		"invalid UUID":         vectorMember("u", "abcde", 1, size, 2),
		"plain relative path":  vectorMember("u", "../"+exampleUUID, 1, size, 2),
		`storage type is "x"`:  vectorMember("x", exampleUUID, 1, size, 2),
		"not Z85":              vectorMember("i", "#####", 0, 4, 2),
		"36 bytes, not 40":     vectorMember("i", encodeZ85(data), 0, 40, 2),
		"no magic number":      vectorMember("i", encodeZ85(data[4:]), 0, size-4, 2),
		"not a sound roaring":  vectorMember("i", encodeZ85(unsorted), 0, size, 2),
		"sound roaring bitmap": vectorMember("i", encodeZ85(data[:size-4]), 0, size-4, 2),
	} {
		assert.FailsAs(t, assert.ErrOf(l.deletedBy(member)), fault.ErrInvalid, words)
	}
}
