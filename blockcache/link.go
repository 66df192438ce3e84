package blockcache

import (
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
)

const (
	// A link stays busy with one round trip's worth of bytes in flight. The rest covers slow replies, and shows if it has more room.
	windowTrips = 4
	minWindow   = 3 << 20
	// On a link whose window is fastWindow, a round trip costs more than a row group's other columns often do.
	fastWindow = 8 << 20
	// requestCost is about what one more request costs, in time, when many are made at once.
	requestCost = time.Millisecond
	minGap      = 2 * PageSize
	maxGap      = 1 << 20
)

// windowOf is how many bytes to have on their way over a link. More would only queue, and delay what is needed sooner.
func windowOf(link store.Link) int64 { return max(link.BytesIn(windowTrips*link.Delay), minWindow) }

// gapOf is the longest gap between two ranges that is cheaper to fetch than a second request.
func gapOf(link store.Link) int64 { return min(max(link.BytesIn(requestCost), minGap), maxGap) }

// mainStore is the one that has the first of a file's bytes. It is nil for a file of nothing but zeros.
func (f *File) mainStore() *Store {
	for _, extent := range f.extents {
		if extent.Object != nil {
			return extent.Object.source.Store
		}
	}
	return nil
}

// window is windowOf for the link to a file.
func (f *File) window() int64 {
	var link store.Link
	if objects := f.mainStore(); objects != nil {
		link = objects.Link()
	}
	return min(windowOf(link), f.cache.ahead.window)
}

func (f *File) isRemote() bool {
	objects := f.mainStore()
	return objects != nil && !objects.Location.IsLocal()
}
