package kernel

import (
	"context"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

const (
	dirMode  = syscall.S_IFDIR | 0o555
	fileMode = syscall.S_IFREG | 0o444
	linkMode = syscall.S_IFLNK | 0o777

	// blockSize is what programs take as the best size for a read.
	blockSize = 1 << 20
	// forGood is how long the kernel may remember what never changes.
	forGood = 24 * time.Hour
)

func (f *fileSystem) GetAttr(cancel <-chan struct{}, input *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	r := f.request(cancel, &input.InHeader)
	if isDataID(input.NodeId) {
		return r.run(func(ctx context.Context) error { return f.statData(ctx, input.NodeId, out) })
	}
	return r.withInode(func(ctx context.Context, in *inode) error {
		lasts, err := f.describe(ctx, in, &out.Attr)
		if err != nil {
			return err
		}
		out.SetTimeout(lasts)
		return nil
	})
}

func (f *fileSystem) statData(ctx context.Context, id uint64, out *fuse.AttrOut) error {
	provider, number := f.data.file(id)
	data, err := f.tree.Stat(ctx, provider, number)
	if err != nil {
		return err
	}
	f.fillAttr(&out.Attr, id, fileMode, data.Size, data.ModTime)
	out.SetTimeout(forGood)
	return nil
}

// describe fills in an inode's attributes, and returns how long they hold.
func (f *fileSystem) describe(ctx context.Context, in *inode, attr *fuse.Attr) (time.Duration, error) {
	switch node := in.node.(type) {
	case *vfs.Dir:
		modified, err := f.tree.ModTime(ctx, node)
		if err != nil {
			return 0, err
		}
		f.fillAttr(attr, in.number, dirMode, 0, modified)
		if node.Live {
			return 0, nil
		}
	case *vfs.Text:
		text, err := f.render(ctx, in)
		if err != nil {
			return 0, err
		}
		f.fillAttr(attr, in.number, fileMode, text.Size(), node.ModTime)
	case *vfs.Link:
		f.fillAttr(attr, in.number, linkMode, int64(len(node.Target)), node.ModTime)
	}
	return forGood, nil
}

func (f *fileSystem) fillAttr(attr *fuse.Attr, number uint64, mode uint32, size int64, modified time.Time) {
	*attr = fuse.Attr{
		Ino:     number,
		Mode:    mode,
		Size:    uint64(size),
		Blocks:  uint64(size+511) / 512,
		Blksize: blockSize,
		Nlink:   1, // tells find that the count says nothing of a directory's subdirectories
		Owner:   f.owner,
	}
	attr.SetTimes(&modified, &modified, &modified)
}

// fillData fills in the entry of a data file, whose id the caller has got from the dataTable.
func (f *fileSystem) fillData(out *fuse.EntryOut, id uint64, data *vfs.Data) {
	out.NodeId = id
	f.fillAttr(&out.Attr, id, fileMode, data.Size, data.ModTime)
	out.SetEntryTimeout(forGood)
	out.SetAttrTimeout(forGood)
}
