package kernel

import (
	"slices"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

// notifier asks the kernel to drop things from its caches. It is a *fuse.Server, except in tests.
type notifier interface {
	PruneNotify(ids []uint64) fuse.Status
	EntryNotify(parent uint64, name string) fuse.Status
	InodeNotify(id uint64, offset, length int64) fuse.Status
	InodeNotifyStoreCache(id uint64, offset int64, data []byte) fuse.Status
}

func (f *fileSystem) inodeBudget() int64 { return max(f.options.Memory/2, 4<<20) }

// askToShed never waits.
func (f *fileSystem) askToShed() {
	select {
	case f.crowded <- struct{}{}:
	default:
	}
}

func (f *fileSystem) shedWhenCrowded() {
	for {
		select {
		case <-f.crowded:
		case <-f.life.Done():
			return
		}
		f.shed()
		time.Sleep(5 * time.Millisecond) // the kernel's answers are on their way
	}
}

// shed asks the kernel to forget the inodes that it has not used for longest. Left alone, it would
// keep all that a crawl has seen until the machine ran short of memory.
func (f *fileSystem) shed() {
	for batch := range slices.Chunk(f.inodes.oldest(f.inodeBudget()/4), 1024) {
		ids := make([]uint64, len(batch))
		for i, in := range batch {
			ids[i] = in.id
		}
		status := f.server.PruneNotify(ids)
		if status.Ok() {
			continue
		}

		// An older kernel must be told a name at a time.
		for _, in := range batch {
			f.server.EntryNotify(in.key.parent.id, in.key.name)
		}
	}
}

// followRetirements clears the kernel's caches of what has ceased to exist, after each event.
func (f *fileSystem) followRetirements(events <-chan struct{}) {
	for {
		select {
		case <-events:
		case <-f.life.Done():
			return
		}

		began := time.Now()
		f.dropRetiredDirs()
		f.dropRetiredData()

		// A long gc retires something with each of its commits, so rest between passes.
		select {
		case <-time.After(min(4*time.Since(began), 10*time.Second)):
		case <-f.life.Done():
		}
	}
}

func (f *fileSystem) dropRetiredDirs() {
	for _, in := range f.inodes.expiring() {
		if f.life.Err() != nil {
			return
		}
		_, err := f.tree.Open(f.life, in.node.(*vfs.Dir))
		if f.isRetired(err) {
			f.server.EntryNotify(in.key.parent.id, in.key.name)
			f.server.InodeNotify(in.id, 0, 0)
		}
	}
}

func (f *fileSystem) dropRetiredData() {
	ids := f.data.cachedIDs().Iterator()
	for ids.HasNext() && f.life.Err() == nil {
		id := ids.Next()
		provider, number := f.data.file(id)
		err := f.tree.Check(f.life, provider, number)
		if f.isRetired(err) {
			f.server.InodeNotify(id, 0, 0)
			f.data.uncache(id)
		}
	}
}

// isRetired is false for an outage, during which what is cached must stay readable.
func (f *fileSystem) isRetired(err error) bool {
	if err == nil {
		return false
	}
	failure := f.tree.Classify(err)
	return failure == vfs.Missing || failure == vfs.Stale || failure == vfs.Invalid
}
