package blockcache

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/rlfs/rlfs/internal/platform/loan"
	"github.com/rlfs/rlfs/internal/platform/private"
)

// writeRest is how long writing is left alone after it has failed, as on a full disk.
const writeRest = 5 * time.Second

// disk is the disk cache: a folder of segments. A nil one holds nothing.
type disk struct {
	dir    string
	limit  int64
	logger *slog.Logger

	// mu guards restUntil, and is held while this process writes or removes a segment. Reads do not take it.
	mu        sync.Mutex
	restUntil time.Time
}

func openDisk(dir string, limit int64, logger *slog.Logger) (*disk, error) {
	if logger == nil {
		logger = slog.Default()
	}
	d := &disk{dir: filepath.Join(dir, "blocks"), limit: limit, logger: logger}

	err := private.MakeDir(d.dir)
	if err != nil && !errors.Is(err, syscall.ENOSPC) { // reads can go on with a full disk
		return nil, fmt.Errorf("cache folder: %w; choose another with ‹cache_dir›", err)
	}

	if err := d.trim(); err != nil { // the next write tries again
		logger.Debug("the disk cache could not be trimmed", "dir", d.dir, "error", err)
	}
	return d, nil
}

// path is that of the segment that a block belongs in.
func (d *disk) path(id blockID) string {
	return fmt.Sprintf("%s/%x-%d", d.dir, id.object, id.index/segmentBlocks)
}

// read fills the gaps that it can in blocks, which start at block first. It calls found for each, and returns
// how many blocks were damaged.
func (d *disk) read(object *Object, first int64, blocks [][]byte, lent *loan.Loan, found func(blockID, []byte)) (damaged int64) {
	if d == nil {
		return 0
	}

	eachSegment(first, first+int64(len(blocks)), func(from, to int64) {
		withSegment(d.path(object.block(from)), func(s *segment) {
			for index := from; index < to; index++ {
				if blocks[index-first] != nil || !s.has(index) {
					continue
				}

				data := s.read(object.block(index), lent.Take(object.blockLength(index)))
				if data == nil {
					damaged++
					continue
				}
				blocks[index-first] = data
				found(object.block(index), data)
			}
			s.markUsed()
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

	eachSegment(first, end, func(from, to int64) {
		withSegment(d.path(object.block(from)), func(s *segment) {
			for index := from; index < to; index++ {
				held[index-first] = s.has(index)
			}
		})
	})
	return held
}

// write saves blocks, and returns how many it failed to.
func (d *disk) write(object *Object, first int64, blocks [][]byte) (unsaved int64) {
	if d == nil || object.source.Store.IsInCache {
		return 0
	}

	eachSegment(first, first+int64(len(blocks)), func(from, to int64) {
		saved := d.writeSegment(newSegmentWrite(object, from, blocks[from-first:to-first]))
		if !saved {
			unsaved += to - from
		}
	})
	return unsaved
}

func (d *disk) writeSegment(w segmentWrite) (saved bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Now().Before(d.restUntil) {
		return false
	}

	err := d.withRoom(w.space, func() error { return w.save(d.path(w.first)) })
	if errors.Is(err, ErrNoRoom) || errors.Is(err, os.ErrNotExist) { // the disk is sound, so the next write may work
		return false
	}
	if err != nil {
		d.restUntil = time.Now().Add(writeRest)
		d.logger.Warn("the disk cache cannot be written; reads go on without it", "dir", d.dir, "error", err)
		return false
	}
	return true
}

// removeSegment drops a block, and with it the others of its segment.
func (d *disk) removeSegment(id blockID) {
	if d == nil {
		return
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	_ = os.Remove(d.path(id)) // it may not be there
}
