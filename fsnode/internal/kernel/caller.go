package kernel

import (
	"os"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/prometheus/procfs"

	"github.com/rlfs/rlfs/internal/platform/caller"
	"github.com/rlfs/rlfs/internal/vfs"
)

// process returns the id of a thread's process. It is zero for one in another PID namespace.
func (f *fileSystem) process(thread uint32) uint64 {
	if known, isKnown := f.processes.Get(thread); isKnown {
		return known
	}

	id := processOf(thread)
	f.processes.Put(thread, id, 0)
	return id
}

func processOf(thread uint32) uint64 {
	proc, err := procfs.NewProc(int(thread))
	if err != nil {
		return 0
	}
	status, err := proc.NewStatus()
	if err != nil {
		return 0
	}
	return uint64(status.TGID)
}

// callerOfRead says how far a read can be taken at its word.
//
// The kernel fills its page cache with reads that add its own guesses to what a program asked for, and ignores their
// errors. Each page that the program does need is then asked for alone, so only a read of one page must never fail.
// A read that bypasses the page cache has no second try, and nor has any in a sandbox that only imitates the kernel.
func (f *fileSystem) callerOfRead(input *fuse.ReadIn) caller.Caller {
	isDirect := input.Flags&syscall.O_DIRECT != 0 || input.ReadFlags&fuse.READ_LOCKOWNER != 0
	fillsCache := f.readsAhead && !isDirect
	if !fillsCache || int(input.Size) <= os.Getpagesize() {
		return caller.Caller{IsGuessing: fillsCache}
	}

	read := vfs.Range{Offset: int64(input.Offset), Length: int64(input.Size)}
	return caller.Caller{IsGuessing: true, AsksAgain: f.declines.allows(input.NodeId, read)}
}
