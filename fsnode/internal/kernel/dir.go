package kernel

import (
	"cmp"
	"context"
	"sync"
	"syscall"

	"github.com/cespare/xxhash/v2"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// dirState is what the kernel's cache of a directory's entries may hold.
//
// The kernel has one such cache for a directory, which any handle that was opened to use it may fill
// or read. So that every listing comes from one state, all those handles must be of one version.
type dirState struct {
	version string
	// users counts the open handles that use the cache.
	users int
	// trusted is set once the kernel is known to have dropped what it held before, and until anything
	// of another version may have got in.
	trusted bool
}

// dirHandle is one opening of a directory.
type dirHandle struct {
	inode     *inode
	usesCache bool
	// kept is set if the kernel may serve the handle without us, so that it may have been read before we hear of it.
	kept bool

	mu      sync.Mutex
	listing Listing
	entries *Entries
	started bool
}

func (f *fileSystem) OpenDir(cancel <-chan struct{}, input *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	return f.withInode(cancel, &input.InHeader, func(ctx context.Context, in *inode) error {
		listing, err := patient(ctx, f.options.Timeout, in.node.(*Dir).Open)
		if err != nil {
			return err
		}
		handle := &dirHandle{inode: in, listing: listing}
		in.mu.Lock()
		switch state := &in.dir; {
		case state.trusted && state.version == listing.Version:
			out.OpenFlags, handle.usesCache, handle.kept = fuse.FOPEN_CACHE_DIR|fuse.FOPEN_KEEP_CACHE, true, true
		case state.users == 0: // without KEEP_CACHE, the kernel empties it
			out.OpenFlags, handle.usesCache, state.version, state.trusted = fuse.FOPEN_CACHE_DIR, true, listing.Version, false
		default:
			out.OpenFlags = fuse.FOPEN_KEEP_CACHE
		}
		if handle.usesCache {
			in.dir.users++
		}
		in.mu.Unlock()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.lastHandle++
		out.Fh, f.handles[f.lastHandle] = f.lastHandle, handle
		return nil
	})
}

func (f *fileSystem) ReleaseDir(input *fuse.ReleaseIn) {
	f.mu.Lock()
	handle := f.handles[input.Fh]
	delete(f.handles, input.Fh)
	f.mu.Unlock()
	if handle != nil && handle.usesCache {
		handle.inode.mu.Lock()
		defer handle.inode.mu.Unlock()
		handle.inode.dir.users--
	}
}

func (f *fileSystem) ReadDir(cancel <-chan struct{}, input *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(cancel, input, func(entry fuse.DirEntry, _ *Data) bool { return out.AddDirEntry(entry) })
}

func (f *fileSystem) ReadDirPlus(cancel <-chan struct{}, input *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(cancel, input, func(entry fuse.DirEntry, data *Data) bool {
		attributes := out.AddDirLookupEntry(entry)
		if attributes != nil && data != nil {
			_ = f.fillData(attributes, data) // list has got its id already
		}
		return attributes != nil
	})
}

const (
	positionBits = 32
	positionMask = 1<<positionBits - 1
)

var modes = map[Type]uint32{File: syscall.S_IFREG, Directory: syscall.S_IFDIR, Symlink: syscall.S_IFLNK}

// list gives out entries from an offset on, until add has no room. An offset is a position, after "." and "..".
func (f *fileSystem) list(cancel <-chan struct{}, input *fuse.ReadIn, add func(fuse.DirEntry, *Data) bool) fuse.Status {
	return f.withInode(cancel, &input.InHeader, func(ctx context.Context, in *inode) error {
		f.mu.Lock()
		handle := f.handles[input.Fh]
		f.mu.Unlock()
		entries, version, err := f.entriesOf(ctx, handle, input.Offset == 0)
		if err != nil {
			return err
		}
		dots := []fuse.DirEntry{{Name: ".", Mode: syscall.S_IFDIR, Ino: in.number, Off: 1}, {Name: "..", Mode: syscall.S_IFDIR, Ino: cmp.Or(in.key.parent, in).number, Off: 2}}
		// The kernel resumes a listing from its cache at any entry with the offset that it has come to.
		// With the version in each offset, that cannot be an entry of another version.
		cookie := xxhash.Sum64String(version) >> 33 << positionBits
		if input.Offset>>positionBits != 0 && input.Offset&^positionMask != cookie {
			return ErrChanged
		}
		for at := input.Offset & positionMask; at < uint64(entries.Len+len(dots)); at++ {
			var entry Entry
			var listed fuse.DirEntry
			if at < uint64(len(dots)) {
				listed = dots[at]
			} else {
				entry = entries.At(int(at) - len(dots))
				if listed = (fuse.DirEntry{Name: entry.Name, Mode: modes[entry.Type], Off: cookie | (at + 1)}); entry.Data == nil {
					listed.Ino = inodeNumber(in, entry.Name)
				} else if listed.Ino, err = f.inodes.dataID(entry.Data); err != nil {
					return err
				}
			}
			if !add(listed, entry.Data) {
				break
			}
		}
		return nil
	})
}

// entriesOf returns a handle's entries. One that is rewound starts afresh, as if it had been opened again.
func (f *fileSystem) entriesOf(ctx context.Context, handle *dirHandle, fromStart bool) (_ *Entries, version string, _ error) {
	handle.mu.Lock()
	defer handle.mu.Unlock()
	in := handle.inode
	if dir := in.node.(*Dir); fromStart && dir.Live && (handle.started || handle.kept) {
		listing, err := patient(ctx, f.options.Timeout, dir.Open)
		if err != nil {
			return nil, "", err
		}
		if listing.Version != handle.listing.Version {
			handle.listing, handle.entries = listing, nil
		}
	}
	if handle.entries == nil {
		entries, err := patient(ctx, f.options.Timeout, handle.listing.Entries)
		if err != nil {
			return nil, "", err
		}
		handle.entries = &entries
	}
	if handle.started = true; fromStart && handle.usesCache {
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.dir.trusted = in.dir.version == handle.listing.Version; !in.dir.trusted {
			in.dir.version = mixedVersions
		}
	}
	return handle.entries, handle.listing.Version, nil
}

// mixedVersions is no listing's version.
const mixedVersions = "\x00"
