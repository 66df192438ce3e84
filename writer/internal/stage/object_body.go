package stage

import (
	"errors"
	"io"
	"os"
	"slices"
	"sort"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
)

// objectBody reads some local fragments, end to end.
type objectBody struct {
	fragments []fragment
	// ends has the offset after each fragment.
	ends []int64
	size int64
}

func newObjectBody(pieces []*piece) *objectBody {
	body := &objectBody{}
	for _, p := range pieces {
		body.size += p.length
		body.fragments = append(body.fragments, p.fragment)
		body.ends = append(body.ends, body.size)
	}
	return body
}

func (b *objectBody) ReadAt(out []byte, offset int64) (n int, err error) {
	first := sort.Search(len(b.ends), func(i int) bool { return b.ends[i] > offset })
	for i := first; n < len(out); i++ {
		if i == len(b.fragments) {
			return n, io.EOF
		}

		frag := b.fragments[i]
		leftInFragment := b.ends[i] - offset - int64(n)
		count := int(min(int64(len(out)-n), leftInFragment))
		if err := readLocal(out[n:n+count], frag.path, frag.offset+frag.length-leftInFragment); err != nil {
			return n, err
		}
		n += count
	}
	return n, nil
}

// readLocal fills a buffer. It opens the file each time, since a pack may have more than a process can keep open.
func readLocal(out []byte, path string, offset int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	_, err = file.ReadAt(out, offset)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// describe returns the object's size and checksums, also for blocks of a size that may be smaller than the usual one.
func (b *objectBody) describe(blockSize int64) (Written, error) {
	const readSize = 16 * blockcache.BlockSize
	written := Written{Size: b.size, Fine: catalog.FineChecksums{BlockSize: blockSize}}

	blocks := make([]byte, min(b.size, readSize))
	for offset := int64(0); offset < b.size; offset += readSize {
		data := blocks[:min(readSize, b.size-offset)]
		if _, err := b.ReadAt(data, offset); err != nil {
			return Written{}, err
		}

		written.Checksums = appendChecksums(written.Checksums, data, blockcache.BlockSize)
		if blockSize < blockcache.BlockSize {
			written.Fine.Sums = appendChecksums(written.Fine.Sums, data, blockSize)
		}
	}
	return written, nil
}

func appendChecksums(sums []uint32, data []byte, blockSize int64) []uint32 {
	for block := range slices.Chunk(data, int(blockSize)) {
		sums = append(sums, blockcache.Checksum(block))
	}
	return sums
}
