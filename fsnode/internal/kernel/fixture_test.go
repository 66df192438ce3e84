package kernel

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

// Except in mount_test.go, these tests mount nothing. They play the kernel's part, and call the file system directly.

const top = fuse.FUSE_ROOT_ID

func testOptions() Options {
	return Options{
		Source: "test",
		Usage:  func(context.Context) (bytes, files int64) { return 0, 0 },
		Logger: slog.New(slog.DiscardHandler),
	}
}

// fakeKernel sends requests, and notes what it is asked to drop.
type fakeKernel struct {
	t  *testing.T
	fs *fileSystem
	// isOld is set if it does not know the request to prune.
	isOld   bool
	dropped []string
	// filled has what it was handed for its page cache, each as an offset and the bytes.
	filled []string
}

func newFakeKernel(t *testing.T, tree *vfs.Tree) *fakeKernel {
	k := &fakeKernel{t: t, fs: newFileSystem(t.Context(), tree, "/mnt", testOptions())}
	k.fs.server = k
	return k
}

func (k *fakeKernel) PruneNotify(ids []uint64) fuse.Status {
	if k.isOld {
		return fuse.ENOSYS
	}
	for _, id := range ids {
		k.dropped = append(k.dropped, fmt.Sprint("prune ", id))
	}
	return fuse.OK
}

func (k *fakeKernel) EntryNotify(parent uint64, name string) fuse.Status {
	k.dropped = append(k.dropped, fmt.Sprint("entry ", parent, " ", name))
	return fuse.OK
}

func (k *fakeKernel) InodeNotify(id uint64, _, _ int64) fuse.Status {
	k.dropped = append(k.dropped, fmt.Sprint("inode ", id))
	return fuse.OK
}

func (k *fakeKernel) tryLookup(parent uint64, name string) (fuse.EntryOut, fuse.Status) {
	var out fuse.EntryOut
	status := k.fs.Lookup(nil, &fuse.InHeader{NodeId: parent}, name, &out)
	return out, status
}

// walk looks up each name of a path, and returns the last entry.
func (k *fakeKernel) walk(path string) *fuse.EntryOut {
	k.t.Helper()
	entry := fuse.EntryOut{NodeId: top}
	for name := range strings.SplitSeq(path, "/") {
		var status fuse.Status
		entry, status = k.tryLookup(entry.NodeId, name)
		if !status.Ok() {
			k.t.Fatalf("looking up %s in %s: %v", name, path, status)
		}
	}
	return &entry
}

func (k *fakeKernel) read(id uint64) fuse.Status {
	_, status := k.fs.Read(nil, &fuse.ReadIn{InHeader: fuse.InHeader{NodeId: id}, Size: 4096}, nil)
	return status
}

func (k *fakeKernel) InodeNotifyStoreCache(id uint64, offset int64, data []byte) fuse.Status {
	k.filled = append(k.filled, fmt.Sprintf("%d:%s", offset, data))
	return fuse.OK
}
