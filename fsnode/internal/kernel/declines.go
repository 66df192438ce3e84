package kernel

import (
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/vfs"
)

const (
	// declinesKept is how many declined reads of one file are remembered.
	declinesKept = 32
	// A read that comes within retryWindow of a declined one, and lies inside it, is the kernel's second try.
	retryWindow = time.Second
)

// declines sees to it that the kernel's second try at a read is never declined. Today that is one page. A kernel that
// caches files in larger units would repeat those, and its second tries could not be told from its first. Nothing is
// declined once one has shown itself.
type declines struct {
	mu     sync.Mutex
	byFile *memo.Cache[uint64, []declined]
	isOff  bool
}

type declined struct {
	vfs.Range
	at time.Time
}

func newDeclines() *declines { return &declines{byFile: memo.New[uint64, []declined](1 << 20)} }

// allows reports whether a read of several pages may be declined.
func (d *declines) allows(id uint64, read vfs.Range) bool {
	d.mu.Lock()
	defer d.mu.Unlock()

	earlier, _ := d.byFile.Get(id)
	for _, e := range earlier {
		isInside := read.Offset >= e.Offset && read.Offset+read.Length <= e.Offset+e.Length
		if isInside {
			d.isOff = d.isOff || time.Since(e.at) < retryWindow
			return false
		}
	}
	return !d.isOff
}

func (d *declines) note(id uint64, read vfs.Range) {
	const sizeOfOne = 40
	d.mu.Lock()
	defer d.mu.Unlock()

	earlier, _ := d.byFile.Get(id)
	kept := append(earlier[max(len(earlier)+1-declinesKept, 0):], declined{Range: read, at: time.Now()})
	d.byFile.Put(id, kept, int64(sizeOfOne*cap(kept)))
}
