package blockcache

import (
	"encoding/binary"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"
)

// A segment is a sparse file for up to 64 blocks of one object: a page with a checksum for each block, then the blocks
// at their places. A block is there if its checksum is not zero. Nothing is synced: the checksums catch what a crash
// leaves behind.
const (
	segmentBlocks = 64
	pageSize      = 4096
	sumSize       = 8
)

func sumOffset(index int64) int64 { return index % segmentBlocks * sumSize }

func blockOffset(index int64) int64 { return pageSize + index%segmentBlocks*BlockSize }

// diskSum is never zero. It covers the block's identity too, so bytes under the wrong name fail it.
func diskSum(id blockID, data []byte) uint64 {
	return (xxhash.Sum64(data) ^ xxhash.Sum64String(id.String())) | 1
}

// eachSegment calls visit for each part of a span of blocks that lies in one segment.
func eachSegment(first, end int64, visit func(from, to int64)) {
	for first < end {
		next := min(end, (first/segmentBlocks+1)*segmentBlocks)
		visit(first, next)
		first = next
	}
}

// segment is open for reading. Its raw descriptor spares the runtime's poller.
type segment struct {
	fd   int
	sums [segmentBlocks * sumSize]byte
}

// withSegment calls use if a segment can be read. It holds a shared lock on the file meanwhile, which keeps it from being evicted.
func withSegment(path string, use func(*segment)) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	_ = unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB) // an evicted file can still be read

	s := segment{fd: fd}
	if _, err := unix.Pread(fd, s.sums[:], 0); err != nil {
		return
	}
	use(&s)
}

func (s *segment) sum(index int64) uint64 {
	return binary.LittleEndian.Uint64(s.sums[sumOffset(index):])
}

func (s *segment) has(index int64) bool { return s.sum(index) != 0 }

// read fills a buffer with a block that the segment has. It returns that, or nil if it is damaged.
func (s *segment) read(id blockID, data []byte) []byte {
	n, err := unix.Pread(s.fd, data, blockOffset(id.index))
	if err != nil || n != len(data) || diskSum(id, data) != s.sum(id.index) {
		return nil
	}
	return data
}

// markUsed sets the file's mtime, which orders eviction. That is a write, and costs more than a read, so a recent one stays.
func (s *segment) markUsed() {
	const recent = 5 * time.Second
	var stat unix.Stat_t
	if unix.Fstat(s.fd, &stat) == nil && time.Since(time.Unix(stat.Mtim.Unix())).Abs() < recent {
		return
	}
	_ = unix.Futimes(s.fd, nil)
}

// segmentWrite is a run of blocks of one segment, ready to be saved.
type segmentWrite struct {
	first  blockID
	blocks [][]byte
	sums   []byte
	// length is the blocks' bytes, and space the most that saving them can take on disk.
	length, space int64
}

func newSegmentWrite(object *Object, first int64, blocks [][]byte) segmentWrite {
	w := segmentWrite{first: object.block(first), blocks: blocks, space: pageSize}
	for i, data := range blocks {
		w.sums = binary.LittleEndian.AppendUint64(w.sums, diskSum(object.block(first+int64(i)), data))
		length := int64(len(data))
		pages := (length + pageSize - 1) / pageSize
		w.length += length
		w.space += pages * pageSize
	}
	return w
}

// save writes the blocks before their checksums, so that a reader never finds half of one.
// The caller holds the usage file's lock.
func (w segmentWrite) save(path string) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	defer unix.Close(fd)

	n, err := unix.Pwritev(fd, w.blocks, blockOffset(w.first.index))
	if err != nil {
		return err
	}
	if int64(n) < w.length {
		return unix.ENOSPC
	}

	_, err = unix.Pwrite(fd, w.sums, sumOffset(w.first.index))
	return err
}
