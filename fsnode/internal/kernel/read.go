package kernel

import (
	"context"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

// mostPieces is how many pieces one reply may have. One writev takes 1024.
const mostPieces = 1000

func (f *fileSystem) Read(cancel <-chan struct{}, input *fuse.ReadIn, _ []byte) (fuse.ReadResult, fuse.Status) {
	var pieces [][]byte
	status := f.request(cancel, &input.InHeader).run(func(ctx context.Context) (err error) {
		pieces, err = f.read(ctx, input.NodeId, int64(input.Offset), int64(input.Size))
		return err
	})
	if !status.Ok() {
		return nil, status
	}

	if len(pieces) == 0 || len(pieces) > mostPieces {
		return fuse.ReadResultData(slices.Concat(pieces...)), fuse.OK
	}
	return fuse.ReadResultVector(pieces), fuse.OK
}

func (f *fileSystem) read(ctx context.Context, id uint64, offset, length int64) ([][]byte, error) {
	if isDataID(id) {
		provider, number := f.data.fileToRead(id)
		return f.tree.Read(ctx, provider, number, offset, length)
	}

	in := f.inodes.get(id)
	if in == nil {
		return nil, errUnknownNode
	}
	text, err := f.render(ctx, in)
	if err != nil {
		return nil, err
	}
	return text.Read(ctx, offset, length)
}

// render returns the text of an inode, which keeps it once it has been rendered.
func (f *fileSystem) render(ctx context.Context, in *inode) (*vfs.Rendered, error) {
	if text := in.text.Load(); text != nil {
		return text, nil
	}
	text, err := f.tree.Render(ctx, in.node.(*vfs.Text), f.base)
	if err != nil {
		return nil, err
	}
	in.text.Store(text)
	return text, nil
}

func (f *fileSystem) Readlink(cancel <-chan struct{}, header *fuse.InHeader) ([]byte, fuse.Status) {
	var target []byte
	status := f.request(cancel, header).withInode(func(_ context.Context, in *inode) error {
		target = []byte(in.node.(*vfs.Link).Target)
		return nil
	})
	return target, status
}
