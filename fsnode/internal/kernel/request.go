package kernel

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/platform/caller"
	"github.com/rlfs/rlfs/internal/vfs"
)

// request is one of the kernel's.
type request struct {
	fs     *fileSystem
	header *fuse.InHeader
	// interrupt is closed if the caller gets a signal.
	interrupt <-chan struct{}
	// name is the one being looked up, if any.
	name string
	// caller is what is known of whoever asks, apart from their program.
	caller caller.Caller
}

func (f *fileSystem) request(interrupt <-chan struct{}, header *fuse.InHeader) request {
	return request{fs: f, header: header, interrupt: interrupt}
}

// failureKey tells a request from others, but not from the kernel's own second try at it.
type failureKey struct {
	node uint64
	name string
}

// echoWindow is how long after a slow failure the same request fails at once. The kernel tries a read
// or a lookup again when it fails, which would make a caller wait for the timeout twice.
const echoWindow = 500 * time.Millisecond

// run does a request's work, and gives its error as an errno.
func (r request) run(work func(context.Context) error) fuse.Status {
	key := failureKey{node: r.header.NodeId, name: r.name}
	began := time.Now()
	if failed, ok := r.fs.failures.Get(key); ok && began.Sub(failed) < echoWindow {
		return fuse.EIO
	}

	interrupted, err := r.interruptibly(work)
	if err == nil {
		return fuse.OK
	}
	if interrupted {
		return fuse.EINTR
	}
	if errors.Is(err, caller.ErrDeclined) {
		return fuse.EIO
	}

	failure := r.fs.tree.Report(r.path(), err)
	wasSlow := time.Since(began) > r.fs.tree.Timeout()/2
	if failure == vfs.Broken && wasSlow {
		r.fs.failures.Put(key, time.Now(), 0)
	}
	return fuse.Status(errnoOf(failure))
}

var errUnknownNode = errors.New("the kernel asked about a node that it had forgotten")

// withInode runs a request about a node that is not a data file.
func (r request) withInode(work func(context.Context, *inode) error) fuse.Status {
	return r.run(func(ctx context.Context) error {
		in := r.fs.inodes.get(r.header.NodeId)
		if in == nil {
			return errUnknownNode
		}
		return work(ctx, in)
	})
}

func errnoOf(failure vfs.Failure) syscall.Errno {
	switch failure {
	case vfs.Missing:
		return syscall.ENOENT
	case vfs.Stale:
		return syscall.ESTALE
	case vfs.Invalid:
		return syscall.EINVAL
	default:
		return syscall.EIO
	}
}

// path is what the request is about, for a message. A data file's id does not say how it was reached.
func (r request) path() string {
	if isDataID(r.header.NodeId) {
		return "a data file"
	}
	path := r.name
	for in := r.fs.inodes.get(r.header.NodeId); in != nil && in.key.parent != nil; in = in.key.parent {
		path = in.key.name + "/" + path
	}
	return "/" + strings.TrimSuffix(path, "/")
}
