package kernel

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// Options configure a Mount.
type Options struct {
	// Source is what mount(8) and df show as the device.
	Source     string
	AllowOther bool
	// Timeout bounds each wait of a request.
	Timeout time.Duration
	// Memory is the budget for inodes and rendered text.
	Memory int64
	// Errno says what a caller is told of an error, at a path.
	Errno func(path string, err error) syscall.Errno
	// Usage is what df shows.
	Usage  func(context.Context) (bytes, files int64)
	Logger *slog.Logger
}

// TypeName is the mount's type in /proc/mounts.
const TypeName = "fuse.rlfs"

// Mount is a mounted tree.
type Mount struct {
	*fileSystem
	stop context.CancelFunc
	// Done is closed once the tree has been unmounted, by anyone, and its last file closed.
	Done chan struct{}
}

const (
	// The kernel reads on past a program's read by as much as one request holds, and all that must be fetched.
	maxRead = 128 << 10
	// Reads ahead wait in the kernel past this many. They are cheap here, and slow only in the store.
	maxBackground = 256
)

func (f *fileSystem) inodeBudget() int64 { return max(f.options.Memory/2, 4<<20) }

// Start mounts a tree.
func Start(point string, root *Dir, options Options) (*Mount, error) {
	life, stop := context.WithCancel(context.Background())
	m := &Mount{fileSystem: newFileSystem(life, root, options), stop: stop, Done: make(chan struct{})}
	server, err := fuse.NewServer(m.fileSystem, point, &fuse.MountOptions{
		FsName: options.Source, Name: "rlfs", Options: []string{"ro"}, AllowOther: options.AllowOther,
		DirectMount: os.Geteuid() == 0, DirectMountFlags: syscall.MS_RDONLY | syscall.MS_NOSUID | syscall.MS_NODEV | syscall.MS_NOATIME,
		MaxWrite: maxRead, MaxReadAhead: maxRead / 2, MaxBackground: maxBackground, MaxInflightRequestBytes: int(max(options.Memory, 256*maxRead)),
		EnableSymlinkCaching: true, DisableXAttrs: true, DisableSplice: true, DisabledCapabilities: fuse.CAP_PASSTHROUGH,
		Logger: slog.NewLogLogger(options.Logger.Handler(), slog.LevelDebug),
	})
	if err != nil {
		stop()
		return nil, err
	}
	go func() {
		server.Serve()
		stop()
		close(m.Done)
	}()
	go m.shed()
	if err := server.WaitMount(); err != nil {
		return nil, errors.Join(err, server.Unmount())
	}
	return m, nil
}

// Abort fails the requests that are waiting, and all later ones that need the store.
func (m *Mount) Abort() { m.stop() }

// shed asks the kernel to forget the inodes that it has not used for longest. Left alone, it would
// keep all that a crawl has seen until the machine ran short of memory.
func (m *Mount) shed() {
	for {
		select {
		case <-m.crowded:
		case <-m.life.Done():
			return
		}
		for batch := range slices.Chunk(m.inodes.oldest(m.inodeBudget()/4), 1024) {
			ids := make([]uint64, len(batch))
			for i, in := range batch {
				ids[i] = in.id
			}
			if m.server.PruneNotify(ids).Ok() {
				continue
			}
			for _, in := range batch { // an older kernel
				m.server.EntryNotify(in.key.parent.id, in.key.name)
			}
		}
		time.Sleep(5 * time.Millisecond) // the kernel's answers are on their way
	}
}

// Recheck makes the kernel forget the directories that have ceased to exist, and the pages of the
// data files that have. Gone says which errors mean that.
func (m *Mount) Recheck(ctx context.Context, gone func(error) bool) {
	for _, in := range m.inodes.expiring() {
		if ctx.Err() != nil {
			return
		}
		if _, err := patient(ctx, m.options.Timeout, in.node.(*Dir).Open); gone(err) {
			m.server.EntryNotify(in.key.parent.id, in.key.name)
			m.server.InodeNotify(in.id, 0, 0)
		}
	}
	for ids := m.inodes.everRead().Iterator(); ids.HasNext() && ctx.Err() == nil; {
		id := ids.Next()
		source, number := m.inodes.data(id, false)
		_, err := patient(ctx, m.options.Timeout, func(ctx context.Context) (any, error) { return nil, source.Check(ctx, number) })
		if gone(err) {
			m.server.InodeNotify(id, 0, 0)
			m.inodes.unread(id)
		}
	}
}
