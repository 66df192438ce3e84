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

	"github.com/rlfs/rlfs/internal/platform/private"
)

// writeRest is how long writing is left alone after it has failed, as on a full disk.
const writeRest = 5 * time.Second

// disk is the disk cache: a folder of segments. A nil one holds nothing.
type disk struct {
	dir    string
	limit  int64
	logger *slog.Logger
	open   openSegments

	// mu guards restUntil, and is held while this process writes or removes a segment. Reads do not take it.
	mu        sync.Mutex
	restUntil time.Time
}

func openDisk(dir string, limit int64, logger *slog.Logger) (*disk, error) {
	if logger == nil {
		logger = slog.Default()
	}
	d := &disk{dir: filepath.Join(dir, "blocks"), limit: limit, logger: logger}
	d.open.files = map[segmentID]*os.File{}

	err := private.MakeDir(d.dir)
	if err != nil && !errors.Is(err, syscall.ENOSPC) { // reads can go on with a full disk
		return nil, fmt.Errorf("cache folder: %w; choose another with ‹cache_dir›", err)
	}

	if err := d.trim(); err != nil { // the next write tries again
		logger.Debug("the disk cache could not be trimmed", "dir", d.dir, "error", err)
	}
	return d, nil
}

func (d *disk) path(id segmentID) string { return fmt.Sprintf("%s/%x-%d", d.dir, id.object, id.number) }

// write saves blocks, and returns how many it failed to.
func (d *disk) write(object *Object, first int64, blocks [][]byte) (unsaved int64) {
	if d == nil || object.source.Store.IsInCache {
		return 0
	}

	eachSegment(object, first, first+int64(len(blocks)), func(from, to int64) {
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

	err := d.withRoom(w.space(), func() error { return w.save(d.path(segmentOf(w.object, w.offset))) })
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
func (d *disk) removeSegment(object *Object, index int64) {
	if d == nil {
		return
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	_ = os.Remove(d.path(segmentOf(object, index*object.blockSize()))) // it may not be there
}
