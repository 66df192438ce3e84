package kernel

import (
	"errors"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/rlfs/rlfs/internal/vfs"
)

// A data file's node id has three parts: dataBit, the index of a range, and the low bits of the file's number.
// So a file needs no entry in any table, and the kernel's forgetting it needs no work.
//
// The id is also its inode number. Those stay below 2^53, since JavaScript holds them in floats.
const (
	dataBit   = 1 << 52
	lowBits   = 24
	lowMask   = 1<<lowBits - 1
	maxRanges = dataBit >> lowBits
)

func isDataID(id uint64) bool { return id&dataBit != 0 }

// fileRange is the files of one provider whose numbers differ only in their low bits.
type fileRange struct {
	provider vfs.Provider
	highBits uint64
}

// dataTable turns data files into node ids, and back.
type dataTable struct {
	mu      sync.Mutex
	ranges  []fileRange
	indexes map[fileRange]uint64
	// cached has the ids of the files whose pages the kernel may hold.
	cached roaring64.Bitmap
}

func newDataTable() *dataTable { return &dataTable{indexes: map[fileRange]uint64{}} }

var errTooManyFiles = errors.New("the mount has seen more tables than its inode numbers can tell apart")

// id is the same for a file however it is reached, so the kernel keeps one page cache for it.
func (t *dataTable) id(data *vfs.Data) (uint64, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	key := fileRange{provider: data.Provider, highBits: data.Number &^ lowMask}
	index, known := t.indexes[key]
	if !known {
		index = uint64(len(t.ranges))
		if index == maxRanges {
			return 0, errTooManyFiles
		}
		t.indexes[key] = index
		t.ranges = append(t.ranges, key)
	}
	return dataBit | index<<lowBits | data.Number&lowMask, nil
}

// file undoes id.
func (t *dataTable) file(id uint64) (provider vfs.Provider, number uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.decode(id)
}

// fileToRead is file, and notes that the kernel will hold the file's pages.
func (t *dataTable) fileToRead(id uint64) (provider vfs.Provider, number uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cached.Add(id)
	return t.decode(id)
}

// decode is file for a caller that holds t.mu.
func (t *dataTable) decode(id uint64) (provider vfs.Provider, number uint64) {
	files := t.ranges[(id&^dataBit)>>lowBits]
	return files.provider, files.highBits | id&lowMask
}

// cachedIDs returns a copy of the set of files whose pages the kernel may hold.
func (t *dataTable) cachedIDs() *roaring64.Bitmap {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cached.Clone()
}

// uncache notes that the kernel has dropped a file's pages.
func (t *dataTable) uncache(id uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cached.Remove(id)
}
