package blockcache

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"
)

// A segment is a sparse file for up to 4 MiB of one object: a page with a checksum for each of its pages, then those
// at their places. A page is there if its checksum is not zero. So a read takes from the disk only the pages that it
// needs, however large their blocks are. Nothing is synced: the checksums catch what a crash leaves behind.
const (
	sumSize      = 4
	segmentPages = PageSize / sumSize
	segmentSize  = segmentPages * PageSize
)

// sumOffset and dataOffset say where a segment has the checksum of an object's byte, and the byte itself.
func sumOffset(offset int64) int64  { return offset % segmentSize / PageSize * sumSize }
func dataOffset(offset int64) int64 { return PageSize + offset%segmentSize }

// diskSum is never zero. It covers the page's place too, so bytes under the wrong name fail it.
func diskSum(object *Object, offset int64, page []byte) uint32 {
	var place [len(object.id) + 8]byte
	copy(place[:], object.id[:])
	binary.LittleEndian.PutUint64(place[len(object.id):], uint64(offset))
	return max(Checksum(page)^uint32(xxhash.Sum64(place[:])), 1)
}

// eachSegment calls visit for each part of a span of an object's blocks that lies in one segment.
func eachSegment(object *Object, first, end int64, visit func(from, to int64)) {
	blocks := segmentSize / object.blockSize()
	for first < end {
		next := min(end, (first/blocks+1)*blocks)
		visit(first, next)
		first = next
	}
}

// segment is open for reading some of its blocks.
type segment struct {
	fd     int
	object *Object
	// sums has the checksums of the pages from the object's offset start on.
	start int64
	sums  []byte
}

// readSums returns a segment for reading a span of blocks. Those whose checksums cannot be read are not there.
func readSums(fd int, object *Object, from, to int64) segment {
	s := segment{fd: fd, object: object, start: from * object.blockSize()}
	s.sums = make([]byte, (to-from)*object.blockSize()/PageSize*sumSize)
	_, _ = unix.Pread(fd, s.sums, sumOffset(s.start))
	return s
}

func (s *segment) sum(offset int64) uint32 {
	return binary.LittleEndian.Uint32(s.sums[(offset-s.start)/PageSize*sumSize:])
}

// has goes by a block's first page, since blocks are written whole.
func (s *segment) has(index int64) bool { return s.sum(index*s.object.blockSize()) != 0 }

// fill reads into buffers of whole pages the bytes from an offset on. What the file lacks then fails its checksum.
func (s *segment) fill(offset int64, buffers [][]byte) {
	n, _ := unix.Preadv(s.fd, buffers, dataOffset(offset))
	for _, buffer := range buffers {
		filled := min(max(n, 0), len(buffer))
		clear(buffer[filled:])
		n -= filled
	}
}

// isSound reports whether some whole pages, from an offset on, are those that were saved.
func (s *segment) isSound(offset int64, pages []byte) bool {
	for page := range slices.Chunk(pages, PageSize) {
		if diskSum(s.object, offset, page) != s.sum(offset) {
			return false
		}
		offset += PageSize
	}
	return true
}

// segmentWrite is a run of blocks of one segment, ready to be saved.
type segmentWrite struct {
	object *Object
	// offset and length are those of the blocks in the object.
	offset, length int64
	blocks         [][]byte
	sums           []byte
}

func newSegmentWrite(object *Object, first int64, blocks [][]byte) segmentWrite {
	w := segmentWrite{object: object, offset: first * object.blockSize(), blocks: blocks}
	for _, block := range blocks {
		for page := range slices.Chunk(block, PageSize) {
			w.sums = binary.LittleEndian.AppendUint32(w.sums, diskSum(object, w.offset+w.length, page))
			w.length += int64(len(page))
		}
	}
	return w
}

// space is the most that saving can take on disk.
func (w segmentWrite) space() int64 { return int64(1+len(w.sums)/sumSize) * PageSize }

// save writes the blocks before their checksums, so that a reader never finds half of one.
// The caller holds the usage file's lock.
func (w segmentWrite) save(path string) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	defer unix.Close(fd)

	n, err := unix.Pwritev(fd, w.blocks, dataOffset(w.offset))
	if err != nil {
		return err
	}
	if int64(n) < w.length {
		return unix.ENOSPC
	}

	_, err = unix.Pwrite(fd, w.sums, sumOffset(w.offset))
	return err
}
