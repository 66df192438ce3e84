package kernel

import (
	"context"
	"sync"
	"syscall"

	"github.com/cespare/xxhash/v2"
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

// dirHandle is one opening of a directory.
type dirHandle struct {
	inode *inode
	use   cacheUse

	// mu guards the rest.
	mu      sync.Mutex
	listing vfs.Listing
	// entries is nil until the kernel asks for some.
	entries *vfs.Entries
	started bool
}

func (f *fileSystem) OpenDir(cancel <-chan struct{}, input *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	return f.request(cancel, &input.InHeader).withInode(func(ctx context.Context, in *inode) error {
		listing, err := f.tree.Open(ctx, in.node.(*vfs.Dir))
		if err != nil {
			return err
		}

		use := in.cache.open(listing.Version)
		out.OpenFlags = uint32(use)
		out.Fh = f.addHandle(&dirHandle{inode: in, use: use, listing: listing})
		return nil
	})
}

func (f *fileSystem) ReleaseDir(input *fuse.ReleaseIn) {
	handle := f.removeHandle(input.Fh)
	if handle != nil {
		handle.inode.cache.release(handle.use)
	}
}

func (f *fileSystem) addHandle(handle *dirHandle) uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lastHandle++
	f.handles[f.lastHandle] = handle
	return f.lastHandle
}

func (f *fileSystem) handle(id uint64) *dirHandle {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.handles[id]
}

func (f *fileSystem) removeHandle(id uint64) *dirHandle {
	f.mu.Lock()
	defer f.mu.Unlock()
	handle := f.handles[id]
	delete(f.handles, id)
	return handle
}

func (f *fileSystem) ReadDir(cancel <-chan struct{}, input *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(cancel, input, func(entry fuse.DirEntry, _ *vfs.Data) bool { return out.AddDirEntry(entry) })
}

// ReadDirPlus gives the attributes of data files only. The kernel looks the others up if it needs them.
func (f *fileSystem) ReadDirPlus(cancel <-chan struct{}, input *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(cancel, input, func(entry fuse.DirEntry, data *vfs.Data) bool {
		attributes := out.AddDirLookupEntry(entry)
		if attributes == nil {
			return false
		}
		if data != nil {
			f.fillData(attributes, entry.Ino, data)
		}
		return true
	})
}

// An offset in a listing is a cookie in its high bits, and a position in the low ones.
// Positions 0 and 1 are "." and "..", whose offsets have no cookie.
const (
	positionBits = 32
	positionMask = 1<<positionBits - 1
	cookieBits   = 31 // an offset is signed
	dots         = 2
)

// cookieOf puts a listing's version in its offsets. The kernel resumes a listing from its cache at any
// entry with the offset that it has come to, and with a cookie that cannot be an entry of another version.
func cookieOf(version vfs.Version) uint64 {
	hash := xxhash.Sum64String(version.Content) >> (64 - cookieBits)
	return hash << positionBits
}

// list gives out entries from an offset on, until add reports that it has no room.
func (f *fileSystem) list(cancel <-chan struct{}, input *fuse.ReadIn, add func(fuse.DirEntry, *vfs.Data) bool) fuse.Status {
	return f.request(cancel, &input.InHeader).withInode(func(ctx context.Context, in *inode) error {
		entries, version, err := f.entriesOf(ctx, f.handle(input.Fh), input.Offset == 0)
		if err != nil {
			return err
		}
		cookie := cookieOf(version)
		if given := input.Offset &^ positionMask; given != 0 && given != cookie {
			return vfs.ErrChanged
		}

		position := input.Offset & positionMask
		for ; position < dots; position++ {
			if !add(dotEntry(in, position), nil) {
				return nil
			}
		}
		for ; position < uint64(dots+entries.Len); position++ {
			entry := entries.At(int(position - dots))
			number, err := f.numberOf(in, entry)
			if err != nil {
				return err
			}
			listed := fuse.DirEntry{Name: entry.Name, Mode: modes[entry.Type], Ino: number, Off: cookie | (position + 1)}
			if !add(listed, entry.Data) {
				return nil
			}
		}
		return nil
	})
}

var modes = [...]uint32{vfs.File: syscall.S_IFREG, vfs.Directory: syscall.S_IFDIR, vfs.Symlink: syscall.S_IFLNK}

func dotEntry(dir *inode, position uint64) fuse.DirEntry {
	if position == 0 {
		return fuse.DirEntry{Name: ".", Mode: syscall.S_IFDIR, Ino: dir.number, Off: 1}
	}
	parent := dir.key.parent
	if parent == nil { // the top
		parent = dir
	}
	return fuse.DirEntry{Name: "..", Mode: syscall.S_IFDIR, Ino: parent.number, Off: 2}
}

// numberOf is the inode number that a listing shows. A data file's is also its node id.
func (f *fileSystem) numberOf(dir *inode, entry vfs.Entry) (uint64, error) {
	if entry.Data == nil {
		return inodeNumber(dir, entry.Name), nil
	}
	return f.data.id(entry.Data)
}

// entriesOf returns a handle's entries. One that is rewound starts afresh, as if it had been opened again.
func (f *fileSystem) entriesOf(ctx context.Context, handle *dirHandle, fromStart bool) (*vfs.Entries, vfs.Version, error) {
	handle.mu.Lock()
	defer handle.mu.Unlock()

	mayHaveBeenRead := handle.started || handle.use == reuseCache
	if fromStart && mayHaveBeenRead {
		if err := f.rewind(ctx, handle); err != nil {
			return nil, vfs.Version{}, err
		}
	}
	if handle.entries == nil {
		entries, err := f.tree.Entries(ctx, handle.listing)
		if err != nil {
			return nil, vfs.Version{}, err
		}
		handle.entries = &entries
	}

	handle.started = true
	if fromStart {
		handle.inode.cache.start(handle.use, handle.listing.Version)
	}
	return handle.entries, handle.listing.Version, nil
}

// rewind moves a handle to its directory's present state. The caller holds handle.mu.
func (f *fileSystem) rewind(ctx context.Context, handle *dirHandle) error {
	dir := handle.inode.node.(*vfs.Dir)
	if !dir.Live {
		return nil
	}
	listing, err := f.tree.Open(ctx, dir)
	if err != nil {
		return err
	}
	if listing.Version != handle.listing.Version {
		handle.listing = listing
		handle.entries = nil
	}
	return nil
}
