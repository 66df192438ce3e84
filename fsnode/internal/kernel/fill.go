package kernel

import (
	"context"
	"sync"

	"github.com/rlfs/rlfs/internal/platform/caller"
	"github.com/rlfs/rlfs/internal/vfs"
)

// mostFills bounds the reads that are held up by filling, so that the kernel always has room to send those they may wait for.
const mostFills = 16

// readsUnderWay counts the reads of each data file that have not been answered.
type readsUnderWay struct {
	mu     sync.Mutex
	counts map[uint64]int
	fills  int
}

func (r *readsUnderWay) begin(id uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[id]++
}

func (r *readsUnderWay) end(id uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[id]--
	if r.counts[id] == 0 {
		delete(r.counts, id)
	}
}

// beginFill reports whether the caller's read is a file's only one, and may fill. If so, it must call endFill.
func (r *readsUnderWay) beginFill(id uint64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts[id] > 1 || r.fills == mostFills {
		return false
	}
	r.fills++
	return true
}

func (r *readsUnderWay) endFill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fills--
}

var fillBuffers = sync.Pool{New: func() any { return new([]byte) }}

// fillAhead puts in the kernel's page cache what a program is about to read of a file, as far as that is cached here.
//
// The kernel locks each page that it has asked for, and a fill would wait for that lock in a sleep that even SIGKILL does not
// end. So it fills only while it holds back the answer to a file's one read, that of its footer, which other readers
// of Parquet must also wait for. One who skips the footer can still lock a page just then. The fill then waits until that read
// is answered, and only if the mount is killed in that moment does it take umount -f to end it.
func (f *fileSystem) fillAhead(ctx context.Context, id uint64, provider vfs.Provider, number uint64, read vfs.Range) {
	foreseeing, canForesee := provider.(vfs.Foreseeing)
	if !canForesee {
		return
	}
	ranges := foreseeing.Foresee(ctx, number, read)
	if len(ranges) == 0 {
		return
	}
	mayFill := f.reads.beginFill(id)
	if !mayFill {
		return
	}
	defer f.reads.endFill()

	ctx = caller.With(ctx, caller.Caller{Program: caller.From(ctx).Program, OnlyIfCached: true})
	for _, r := range ranges {
		if r.Offset+r.Length > read.Offset { // it would wait for the pages of the read that it holds back
			return
		}
		pieces, err := f.tree.Read(ctx, provider, number, r.Offset, r.Length)
		if err == nil && len(pieces) > 0 { // otherwise the program will ask for itself
			f.fill(id, r.Offset, pieces)
		}
	}
}

func (f *fileSystem) fill(id uint64, offset int64, pieces [][]byte) {
	buffer := fillBuffers.Get().(*[]byte)
	defer fillBuffers.Put(buffer)

	*buffer = (*buffer)[:0]
	for _, piece := range pieces {
		*buffer = append(*buffer, piece...)
	}
	f.server.InodeNotifyStoreCache(id, offset, *buffer)
}
