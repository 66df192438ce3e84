// Package kernel serves a vfs.Tree to the Linux kernel over FUSE. It knows nothing of what the nodes hold.
//
// It speaks go-fuse's raw protocol rather than its node API, for three things that one cannot give:
// data files that take no memory here however many the kernel has seen, opens that take no round
// trip, and listings that the kernel may cache only while they are current.
package kernel

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

// Options configure a Mount.
type Options struct {
	// Source is what mount(8) and df show as the device.
	Source     string
	AllowOther bool
	// Memory is the budget for the requests in flight. Inodes may take half as much besides.
	Memory int64
	// Usage is what df shows.
	Usage  func(context.Context) (bytes, files int64)
	Logger *slog.Logger
}

// TypeName is the mount's type in /proc/mounts.
const TypeName = "fuse.rlfs"

// Mount is a mounted tree.
type Mount struct {
	*fileSystem
	stop     context.CancelFunc
	retiring sync.WaitGroup
	// Done is closed once the tree has been unmounted, by anyone, and its last file closed.
	Done chan struct{}
}

const (
	// The kernel reads on past a program's read by as much as one request holds, and all that must be fetched.
	maxRead = 128 << 10
	// Reads ahead wait in the kernel past this many. They are cheap here, and slow only in the store.
	maxBackground = 256
)

// Start mounts a tree. The point must be an absolute path, since texts name other files by it.
func Start(point string, tree *vfs.Tree, options Options) (*Mount, error) {
	life, stop := context.WithCancel(context.Background())
	m := &Mount{fileSystem: newFileSystem(life, tree, vfs.Base(point), options), stop: stop, Done: make(chan struct{})}

	// Listen before the kernel can have learnt of any node, so that no retirement is missed.
	retirements, stopListening := tree.OnRetired()
	context.AfterFunc(life, stopListening)

	server, err := fuse.NewServer(m.fileSystem, point, mountOptions(options))
	if err != nil {
		stop()
		return nil, err
	}
	go func() {
		server.Serve()
		stop()
		close(m.Done)
	}()
	go m.shedWhenCrowded()

	if err := server.WaitMount(); err != nil {
		return nil, errors.Join(err, server.Unmount())
	}
	m.retiring.Go(func() { m.followRetirements(retirements) })
	return m, nil
}

func mountOptions(options Options) *fuse.MountOptions {
	return &fuse.MountOptions{
		FsName:     options.Source,
		Name:       "rlfs",
		Options:    []string{"ro"},
		AllowOther: options.AllowOther,

		DirectMount:      os.Geteuid() == 0,
		DirectMountFlags: syscall.MS_RDONLY | syscall.MS_NOSUID | syscall.MS_NODEV | syscall.MS_NOATIME,

		MaxWrite:                maxRead,
		MaxReadAhead:            maxRead / 2,
		MaxBackground:           maxBackground,
		MaxInflightRequestBytes: int(max(options.Memory, 256*maxRead)),

		EnableSymlinkCaching: true,
		DisableXAttrs:        true,
		DisableSplice:        true,
		DisabledCapabilities: fuse.CAP_PASSTHROUGH,

		Logger: slog.NewLogLogger(options.Logger.Handler(), slog.LevelDebug),
	}
}

// Abort fails the requests that are waiting, and all later ones that need the store.
func (m *Mount) Abort() { m.stop() }

// Close aborts, and waits until the mount makes no more use of the tree on its own account. It does not unmount.
func (m *Mount) Close() {
	m.stop()
	m.retiring.Wait()
}
