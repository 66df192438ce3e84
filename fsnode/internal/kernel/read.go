package kernel

import (
	"context"
	"errors"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/platform/caller"
	"github.com/rlfs/rlfs/internal/platform/loan"
	"github.com/rlfs/rlfs/internal/vfs"
)

// mostPieces is how many pieces one reply may have. One writev takes 1024.
const mostPieces = 1000

func (f *fileSystem) Read(cancel <-chan struct{}, input *fuse.ReadIn, _ []byte) (fuse.ReadResult, fuse.Status) {
	var pieces [][]byte
	lent := &loan.Loan{}
	r := f.request(cancel, &input.InHeader)
	r.caller = f.callerOfRead(input)
	status := r.run(func(ctx context.Context) (err error) {
		pieces, err = f.read(lent.Offer(ctx), input.NodeId, int64(input.Offset), int64(input.Size))
		return err
	})
	if !status.Ok() {
		lent.End()
		return nil, status
	}

	if len(pieces) == 0 || len(pieces) > mostPieces {
		defer lent.End()
		return fuse.ReadResultData(slices.Concat(pieces...)), fuse.OK
	}
	return lentResult{ReadResult: fuse.ReadResultVector(pieces), pieces: pieces, lent: lent}, fuse.OK
}

// lentResult ends a loan once the reply has been sent.
type lentResult struct {
	fuse.ReadResult
	pieces [][]byte
	lent   *loan.Loan
}

// Slices has go-fuse send the pieces as they are.
func (r lentResult) Slices() ([][]byte, fuse.Status) { return r.pieces, fuse.OK }

func (r lentResult) Done() { r.lent.End() }

func (f *fileSystem) read(ctx context.Context, id uint64, offset, length int64) ([][]byte, error) {
	if isDataID(id) {
		return f.readData(ctx, id, offset, length)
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

func (f *fileSystem) readData(ctx context.Context, id uint64, offset, length int64) ([][]byte, error) {
	f.reads.begin(id)
	defer f.reads.end(id)

	provider, number := f.data.fileToRead(id)
	read := vfs.Range{Offset: offset, Length: length}
	pieces, err := f.tree.Read(ctx, provider, number, offset, length)
	if errors.Is(err, caller.ErrDeclined) {
		f.declines.note(id, read)
	}
	if err != nil {
		return nil, err
	}
	if caller.From(ctx).IsGuessing { // so it goes through the page cache
		f.fillAhead(ctx, id, provider, number, read)
	}
	return pieces, nil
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
