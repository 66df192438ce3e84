package kernel

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/platform/memo"
)

// fileSystem answers the kernel. The mount is read-only, so the kernel refuses every change itself.
type fileSystem struct {
	fuse.RawFileSystem
	options  Options
	server   *fuse.Server
	life     context.Context
	owner    fuse.Owner
	inodes   *inodeTable
	pages    *memo.Cache[pageKey, []byte]
	failures *memo.Cache[failureKey, time.Time]
	crowded  chan struct{}

	mu         sync.Mutex
	handles    map[uint64]*dirHandle
	lastHandle uint64
}

const (
	// forGood is how long the kernel may remember what never changes.
	forGood = 24 * time.Hour
	// A live directory's name may be remembered this long. What is done with it is never stale,
	// since it stands for the name, and not for what had the name then.
	liveEntry = time.Second
	blockSize = 1 << 20 // what programs take as the best size for a read
)

func newFileSystem(life context.Context, root *Dir, options Options) *fileSystem {
	return &fileSystem{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), options: options, life: life, owner: fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
		inodes: newInodeTable(root), pages: memo.New[pageKey, []byte](options.Memory / 2), failures: memo.New[failureKey, time.Time](1 << 20),
		crowded: make(chan struct{}, 1), handles: map[uint64]*dirHandle{},
	}
}

func (f *fileSystem) String() string { return "rlfs" }

func (f *fileSystem) Init(server *fuse.Server) { f.server = server }

func (f *fileSystem) fillAttr(attr *fuse.Attr, number uint64, mode uint32, size int64, modified time.Time) {
	// A link count of one tells find that it cannot count on it for a directory.
	*attr = fuse.Attr{Ino: number, Mode: mode, Size: uint64(size), Blocks: uint64(size+511) / 512, Blksize: blockSize, Nlink: 1, Owner: f.owner}
	attr.SetTimes(&modified, &modified, &modified)
}

func (f *fileSystem) fillData(out *fuse.EntryOut, data *Data) (err error) {
	out.NodeId, err = f.inodes.dataID(data)
	f.fillAttr(&out.Attr, out.NodeId, syscall.S_IFREG|0o444, data.Size, data.ModTime)
	out.SetEntryTimeout(forGood)
	out.SetAttrTimeout(forGood)
	return err
}

// describe fills in an inode's attributes, and returns how long they hold.
func (f *fileSystem) describe(ctx context.Context, in *inode, attr *fuse.Attr) (time.Duration, error) {
	switch node := in.node.(type) {
	case *Dir:
		modified, err := patient(ctx, f.options.Timeout, node.ModTime)
		if f.fillAttr(attr, in.number, syscall.S_IFDIR|0o555, 0, modified); node.Live {
			return 0, err
		}
		return forGood, err
	case *Text:
		text, err := f.render(ctx, in, node)
		if err == nil {
			f.fillAttr(attr, in.number, syscall.S_IFREG|0o444, text.size(), node.ModTime)
		}
		return forGood, err
	default:
		link := node.(*Link)
		f.fillAttr(attr, in.number, syscall.S_IFLNK|0o777, int64(len(link.Target)), link.ModTime)
		return forGood, nil
	}
}

var errUnknownNode = errors.New("the kernel asked about a node that it had forgotten")

func (f *fileSystem) Lookup(cancel <-chan struct{}, header *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	lookup := call{f, header, cancel, name}
	return lookup.run(func(ctx context.Context) error {
		parent := f.inodes.get(header.NodeId)
		if parent == nil {
			return errUnknownNode
		}
		node, err := patient(ctx, f.options.Timeout, func(ctx context.Context) (Node, error) { return parent.node.(*Dir).Lookup(ctx, name) })
		if err != nil {
			return err
		}
		switch node := node.(type) {
		case Data:
			return f.fillData(out, &node)
		case Derived:
			return lookup.fillDerived(ctx, out, node)
		default:
			return f.enter(ctx, parent, name, node, out)
		}
	})
}

// identify returns what tells a node from the others that its name may stand for, and how long the
// kernel may take the name to stand for this one.
func identify(parent *inode, name string, node Node) (inodeKey, time.Duration) {
	switch node := node.(type) {
	case *Dir:
		key := inodeKey{parent, name, node.Version, Directory}
		if node.Fleeting {
			return key, 0
		}
		if node.Live {
			return key, liveEntry
		}
		return key, forGood
	case *Text:
		key := inodeKey{parent, name, node.Version, File}
		if node.Live { // an open takes no round trip, so a lookup is what brings it up to date
			return key, 0
		}
		return key, forGood
	default:
		return inodeKey{parent, name, node.(*Link).Target, Symlink}, 0
	}
}

func (f *fileSystem) enter(ctx context.Context, parent *inode, name string, node Node, out *fuse.EntryOut) error {
	key, lasts := identify(parent, name, node)
	in, cost := f.inodes.hold(key, node)
	if cost > f.inodeBudget() {
		select {
		case f.crowded <- struct{}{}:
		default:
		}
	}
	out.NodeId = in.id
	out.SetEntryTimeout(lasts)

	// The attributes of a live directory cost a sync, and a path's walk does not need them.
	if dir, isDir := node.(*Dir); isDir && dir.Live {
		f.fillAttr(&out.Attr, in.number, syscall.S_IFDIR|0o555, 0, time.Unix(0, 0))
		return nil
	}

	attrLasts, err := f.describe(ctx, in, &out.Attr)
	if err != nil {
		f.inodes.forget(in.id, 1)
		return err
	}
	out.SetAttrTimeout(attrLasts)
	return nil
}

func (f *fileSystem) Forget(id, lookups uint64) {
	if id&dataBit == 0 {
		f.inodes.forget(id, lookups)
	}
}

// withInode runs a request about a node that is not a data file.
func (f *fileSystem) withInode(cancel <-chan struct{}, header *fuse.InHeader, work func(context.Context, *inode) error) fuse.Status {
	return call{f, header, cancel, ""}.run(func(ctx context.Context) error {
		if in := f.inodes.get(header.NodeId); in != nil {
			return work(ctx, in)
		}
		return errUnknownNode
	})
}

func (f *fileSystem) GetAttr(cancel <-chan struct{}, input *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	if input.NodeId&dataBit == 0 {
		return f.withInode(cancel, &input.InHeader, func(ctx context.Context, in *inode) error {
			lasts, err := f.describe(ctx, in, &out.Attr)
			out.SetTimeout(lasts)
			return err
		})
	}
	return call{f, &input.InHeader, cancel, ""}.run(func(ctx context.Context) error {
		source, number := f.inodes.data(input.NodeId, false)
		data, err := askSource(ctx, f.options.Timeout, source, func(ctx context.Context) (Data, error) { return source.Stat(ctx, number) })
		f.fillAttr(&out.Attr, input.NodeId, syscall.S_IFREG|0o444, data.Size, data.ModTime)
		out.SetTimeout(forGood)
		return err
	})
}

func (f *fileSystem) Readlink(cancel <-chan struct{}, header *fuse.InHeader) (target []byte, status fuse.Status) {
	status = f.withInode(cancel, header, func(_ context.Context, in *inode) error {
		target = []byte(in.node.(*Link).Target)
		return nil
	})
	return target, status
}

// Open tells the kernel, once, that files need no opening. It then keeps their pages from open to open.
func (f *fileSystem) Open(<-chan struct{}, *fuse.OpenIn, *fuse.OpenOut) fuse.Status {
	return fuse.ENOSYS
}

// Flush likewise spares every close a round trip.
func (f *fileSystem) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

// Access answers for a mount that can be read, by whoever may enter it, and not written or run.
func (f *fileSystem) Access(_ <-chan struct{}, input *fuse.AccessIn) fuse.Status {
	if input.Mask&fuse.W_OK != 0 {
		return fuse.EROFS
	}
	return fuse.OK
}

func (f *fileSystem) Read(cancel <-chan struct{}, input *fuse.ReadIn, _ []byte) (fuse.ReadResult, fuse.Status) {
	offset, length := int64(input.Offset), int64(input.Size)
	var pieces [][]byte
	var status fuse.Status
	if input.NodeId&dataBit == 0 {
		status = f.withInode(cancel, &input.InHeader, func(ctx context.Context, in *inode) (err error) {
			pieces, err = f.readText(ctx, in, offset, length)
			return err
		})
	} else {
		status = call{f, &input.InHeader, cancel, ""}.run(func(ctx context.Context) (err error) {
			source, number := f.inodes.data(input.NodeId, true)
			pieces, err = askSource(ctx, f.options.Timeout, source, func(ctx context.Context) ([][]byte, error) { return source.Read(ctx, number, offset, length) })
			return err
		})
	}
	const mostPieces = 1000 // one writev takes 1024
	switch {
	case !status.Ok():
		return nil, status
	case len(pieces) == 0 || len(pieces) > mostPieces:
		return fuse.ReadResultData(slices.Concat(pieces...)), status
	}
	return fuse.ReadResultVector(pieces), status
}

func (f *fileSystem) StatFs(cancel <-chan struct{}, header *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	const unit = 4096
	return call{f, header, cancel, ""}.run(func(ctx context.Context) error {
		bytes, files := f.options.Usage(ctx)
		*out = fuse.StatfsOut{Blocks: uint64(bytes)/unit + 1, Files: uint64(files), Bsize: unit, Frsize: unit, NameLen: 255}
		return nil
	})
}
