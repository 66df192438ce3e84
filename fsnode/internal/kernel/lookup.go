package kernel

import (
	"context"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

// liveEntry is how long the kernel may remember a live directory's name. That makes nothing stale:
// such a directory stands for whatever has the name when it is used, and not for what had it before.
const liveEntry = time.Second

func (f *fileSystem) Lookup(cancel <-chan struct{}, header *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	r := f.request(cancel, header)
	r.name = name
	return r.withInode(func(ctx context.Context, parent *inode) error {
		node, err := f.tree.Lookup(ctx, parent.node.(*vfs.Dir), name)
		if err != nil {
			return err
		}

		switch node := node.(type) {
		case vfs.Data:
			return f.enterData(&node, out)
		case vfs.Derived:
			return r.enterDerived(ctx, node, out)
		default:
			return f.enterInode(ctx, parent, name, node, out)
		}
	})
}

func (f *fileSystem) Forget(id, lookups uint64) {
	if !isDataID(id) {
		f.inodes.forget(id, lookups)
	}
}

func (f *fileSystem) enterData(data *vfs.Data, out *fuse.EntryOut) error {
	id, err := f.data.id(data)
	if err != nil {
		return err
	}
	f.fillData(out, id, data)
	return nil
}

func (f *fileSystem) enterInode(ctx context.Context, parent *inode, name string, node vfs.Node, out *fuse.EntryOut) error {
	in, totalCost := f.inodes.hold(keyOf(parent, name, node), node)
	if totalCost > f.inodeBudget() {
		f.askToShed()
	}
	out.NodeId = in.id
	out.SetEntryTimeout(entryTimeout(node))

	// The attributes of a live directory cost a sync, and a path's walk does not need them.
	// These have no timeout, so the kernel asks for the real ones when it needs them.
	if dir, isDir := node.(*vfs.Dir); isDir && dir.Live {
		f.fillAttr(&out.Attr, in.number, dirMode, 0, time.Unix(0, 0))
		return nil
	}

	lasts, err := f.describe(ctx, in, &out.Attr)
	if err != nil {
		f.inodes.forget(in.id, 1)
		return err
	}
	out.SetAttrTimeout(lasts)
	return nil
}

// entryTimeout is how long the kernel may take a name to stand for this directory, text or link.
func entryTimeout(node vfs.Node) time.Duration {
	switch node := node.(type) {
	case *vfs.Dir:
		if node.Fleeting {
			return 0
		}
		if node.Live {
			return liveEntry
		}
		return forGood
	case *vfs.Text:
		if node.Live { // an open takes no round trip, so a lookup is what brings it up to date
			return 0
		}
		return forGood
	default:
		return 0
	}
}
