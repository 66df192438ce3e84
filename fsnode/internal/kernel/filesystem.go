package kernel

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/vfs"
)

// fileSystem answers the kernel. The mount is read-only, so the kernel refuses every change itself.
type fileSystem struct {
	fuse.RawFileSystem
	tree    *vfs.Tree
	base    vfs.Base
	options Options
	owner   fuse.Owner
	server  notifier
	// life ends when the mount is aborted or unmounted.
	life context.Context

	inodes   *inodeTable
	data     *dataTable
	reads    *readsUnderWay
	declines *declines
	// failures has the time of each request's last slow failure.
	failures *memo.Cache[failureKey, time.Time]
	// processes has the process of each thread that has made a request of late.
	processes *memo.Cache[uint32, uint64]
	// readsAhead is set if the kernel says that it reads ahead into its page cache.
	readsAhead bool
	// crowded receives a value when the inodes are over their budget.
	crowded chan struct{}

	// mu guards the handles.
	mu         sync.Mutex
	handles    map[uint64]*dirHandle
	lastHandle uint64
}

func newFileSystem(life context.Context, tree *vfs.Tree, base vfs.Base, options Options) *fileSystem {
	return &fileSystem{
		RawFileSystem: fuse.NewDefaultRawFileSystem(),
		tree:          tree,
		base:          base,
		options:       options,
		owner:         fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
		life:          life,
		inodes:        newInodeTable(tree.Top),
		data:          newDataTable(),
		reads:         &readsUnderWay{counts: map[uint64]int{}},
		declines:      newDeclines(),
		failures:      memo.New[failureKey, time.Time](1 << 20),
		processes:     memo.New[uint32, uint64](1 << 20),
		crowded:       make(chan struct{}, 1),
		handles:       map[uint64]*dirHandle{},
	}
}

func (f *fileSystem) String() string { return "rlfs" }

func (f *fileSystem) Init(server *fuse.Server) {
	f.server = server
	f.readsAhead = server.KernelSettings().Flags64()&fuse.CAP_ASYNC_READ != 0
}

// Open tells the kernel, once, that files need no opening. It then keeps their pages from open to open.
func (f *fileSystem) Open(<-chan struct{}, *fuse.OpenIn, *fuse.OpenOut) fuse.Status {
	return fuse.ENOSYS
}

// Flush likewise spares every close a round trip.
func (f *fileSystem) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

// Access allows whoever may enter the mount everything but writing.
func (f *fileSystem) Access(_ <-chan struct{}, input *fuse.AccessIn) fuse.Status {
	if input.Mask&fuse.W_OK != 0 {
		return fuse.EROFS
	}
	return fuse.OK
}

func (f *fileSystem) StatFs(cancel <-chan struct{}, header *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	const unit = 4096
	return f.request(cancel, header).run(func(ctx context.Context) error {
		bytes, files := f.options.Usage(ctx)
		*out = fuse.StatfsOut{Blocks: uint64(bytes)/unit + 1, Files: uint64(files), Bsize: unit, Frsize: unit, NameLen: 255}
		return nil
	})
}
