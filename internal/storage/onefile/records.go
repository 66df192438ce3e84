package onefile

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"os"
)

// A record is a header, a key and a body. The header is written last, so a record whose header passes its check is whole.
// The header has the body's size (8 bytes), the key's (4), random bytes (8), and a checksum of those and the key (4).
type header [24]byte

const (
	keySizeAt  = 8
	randomAt   = 12
	checksumAt = 20
	longestKey = 1024
)

func newHeader(key string, size int64) (h header) {
	binary.LittleEndian.PutUint64(h[:], uint64(size))
	binary.LittleEndian.PutUint32(h[keySizeAt:], uint32(len(key)))
	binary.LittleEndian.PutUint64(h[randomAt:], rand.Uint64())
	binary.LittleEndian.PutUint32(h[checksumAt:], h.checksum([]byte(key)))
	return h
}

func (h *header) checksum(key []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(h[:checksumAt]), crc32.IEEETable, key)
}

// readRecord reports false at the end of the whole records.
func readRecord(file *os.File, offset int64) (h header, key string, body object, ok bool) {
	var start [len(h) + longestKey]byte
	n, _ := file.ReadAt(start[:], offset) // the record may be shorter than that
	if n < len(h) {
		return h, "", object{}, false
	}
	copy(h[:], start[:])

	keyEnd := len(h) + int(binary.LittleEndian.Uint32(h[keySizeAt:]))
	if keyEnd > n {
		return h, "", object{}, false
	}
	keyBytes := start[len(h):keyEnd]
	body = object{offset: offset + int64(keyEnd), size: int64(binary.LittleEndian.Uint64(h[:]))}
	isWhole := h.checksum(keyBytes) == binary.LittleEndian.Uint32(h[checksumAt:]) && body.size >= 0
	return h, string(keyBytes), body, isWhole
}

// catchUp learns of the records that have been added, by any process. The caller holds f.mu.
func (f *File) catchUp(file *os.File) {
	for {
		h, key, body, ok := readRecord(file, f.end)
		if !ok {
			return
		}
		if f.end == 0 {
			f.firstHeader = h
		}
		f.objects.Set(key, body)
		f.end = body.offset + body.size
	}
}
