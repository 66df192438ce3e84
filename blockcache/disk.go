package blockcache

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/internal/platform/private"
)

// The disk cache is a folder of sparse segment files, each for up to 64 blocks of one object: a page
// with a checksum for each block, then the blocks at their places. A block is there if its checksum is
// not zero. Nothing is synced: the checksums catch what a crash leaves behind.
const (
	segmentBlocks = 64
	pageSize      = 4096
	sumSize       = 8
	// After a failed write, as on a full disk, writing is left alone for this long.
	writeRest = 5 * time.Second
)

// disk is the disk cache. A nil one holds nothing.
type disk struct {
	dir    string
	limit  int64
	logger *slog.Logger

	writing   sync.Mutex
	restUntil time.Time
}

type segmentSums [segmentBlocks * sumSize]byte

func (s *segmentSums) of(index int64) []byte { return s[index%segmentBlocks*sumSize:][:sumSize] }

func (s *segmentSums) has(index int64) bool { return binary.LittleEndian.Uint64(s.of(index)) != 0 }

func blockOffset(index int64) int64 { return pageSize + index%segmentBlocks*BlockSize }

// diskSum covers the block's identity too, so bytes under the wrong name fail it.
func diskSum(id blockID, data []byte) uint64 {
	return (xxhash.Sum64(data) ^ xxhash.Sum64String(id.String())) | 1
}

func openDisk(dir string, limit int64, logger *slog.Logger) (*disk, error) {
	d := &disk{dir: filepath.Join(dir, "blocks"), limit: limit, logger: cmp.Or(logger, slog.Default())}
	if err := private.MakeDir(d.dir); err != nil && !errors.Is(err, syscall.ENOSPC) {
		return nil, fmt.Errorf("cache folder: %w; choose another with ‹cache_dir›", err)
	}
	_ = d.reserve(0, func() error { return nil }) // trims a cache that a larger limit left
	return d, nil
}

func (d *disk) path(id blockID) string {
	return fmt.Sprintf("%s/%x-%d", d.dir, id.object, id.index/segmentBlocks)
}

// segments calls visit for each part of a span of blocks that lies in one segment.
func segments(first, end int64, visit func(first, end int64)) {
	for first < end {
		next := min(end, (first/segmentBlocks+1)*segmentBlocks)
		visit(first, next)
		first = next
	}
}

// withSegment opens a segment for reading, if it exists. Raw descriptors spare the runtime's poller.
func (d *disk) withSegment(id blockID, use func(fd int, sums *segmentSums)) {
	fd, err := unix.Open(d.path(id), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	_ = unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB) // eviction passes over a locked file
	var sums segmentSums
	if _, err := unix.Pread(fd, sums[:], 0); err == nil {
		use(fd, &sums)
	}
}

// read fills the gaps in blocks that it can, and returns how many it found damaged.
func (d *disk) read(object *Object, first int64, blocks [][]byte, found func(int64, []byte)) (damaged int64) {
	if d == nil {
		return 0
	}
	segments(first, first+int64(len(blocks)), func(from, end int64) {
		d.withSegment(blockID{object.id, from}, func(fd int, sums *segmentSums) {
			for index := from; index < end; index++ {
				if blocks[index-first] != nil || !sums.has(index) {
					continue
				}
				data := make([]byte, object.blockLength(index))
				n, _ := unix.Pread(fd, data, blockOffset(index))
				if n != len(data) || diskSum(blockID{object.id, index}, data) != binary.LittleEndian.Uint64(sums.of(index)) {
					damaged++
					continue
				}
				blocks[index-first] = data
				found(index, data)
			}
			_ = unix.Futimes(fd, nil) // the mtime orders eviction
		})
	})
	return damaged
}

// held reports, for each block of a span, whether the disk claims to have it.
func (d *disk) held(object *Object, first, end int64) []bool {
	held := make([]bool, end-first)
	if d == nil {
		return held
	}
	segments(first, end, func(from, end int64) {
		d.withSegment(blockID{object.id, from}, func(_ int, sums *segmentSums) {
			for index := from; index < end; index++ {
				held[index-first] = sums.has(index)
			}
		})
	})
	return held
}

// write saves blocks, and returns how many it could not.
func (d *disk) write(object *Object, first int64, blocks [][]byte) (unsaved int64) {
	segments(first, first+int64(len(blocks)), func(from, end int64) {
		if !d.writeSegment(blockID{object.id, from}, blocks[from-first:end-first]) {
			unsaved += end - from
		}
	})
	return unsaved
}

func (d *disk) writeSegment(id blockID, blocks [][]byte) bool {
	var sums []byte
	size := int64(pageSize)
	for i, data := range blocks {
		sums = binary.LittleEndian.AppendUint64(sums, diskSum(blockID{id.object, id.index + int64(i)}, data))
		size += (int64(len(data)) + pageSize - 1) / pageSize * pageSize
	}
	d.writing.Lock()
	defer d.writing.Unlock()
	if time.Now().Before(d.restUntil) {
		return false
	}
	err := d.reserve(size, func() error {
		fd, err := unix.Open(d.path(id), unix.O_WRONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		if n, err := unix.Pwritev(fd, blocks, blockOffset(id.index)); err != nil || n < (len(blocks)-1)*BlockSize+len(blocks[len(blocks)-1]) {
			return cmp.Or(err, error(unix.ENOSPC))
		}
		_, err = unix.Pwrite(fd, sums, id.index%segmentBlocks*sumSize)
		return err
	})
	if err != nil && !errors.Is(err, errNoRoom) && !errors.Is(err, os.ErrNotExist) {
		d.restUntil = time.Now().Add(writeRest)
		d.logger.Warn("the disk cache cannot be written; reads go on without it", "dir", d.dir, "error", err)
	}
	return err == nil
}

func (d *disk) remove(id blockID) {
	if d != nil {
		d.writing.Lock()
		defer d.writing.Unlock()
		_ = os.Remove(d.path(id))
	}
}
