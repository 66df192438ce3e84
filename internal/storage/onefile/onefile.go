// Package onefile keeps a whole store in one local file, to which objects are only ever added.
//
// That suits a root in a cache. The file can be evicted or deleted in one step, so no part of the root outlives another,
// and a process that has it open does not notice. Several processes may read it while one of them, which holds its
// lock, adds to it. Nothing is synced: the checksums of the objects' own formats catch what a power cut leaves.
package onefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/tidwall/btree"
	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// ErrLost means that the file was deleted or replaced while it was released.
var ErrLost = fmt.Errorf("%w: the file has left the cache", store.ErrRefused)

// Room runs a write that adds some bytes to the disk, unless there is no room for them.
type Room func(size int64, write func() error) error

// File is a store.Backend. It is safe for concurrent use.
type File struct {
	path string
	room Room

	// using is held, shared, while the descriptor is in use, and alone to open or close it.
	using  sync.RWMutex
	file   *os.File // nil while it is released
	closed bool

	// adding is held for the whole of a Put.
	adding sync.Mutex

	// mu guards what is known of the file's records.
	mu      sync.Mutex
	objects btree.Map[string, object]
	end     int64
	// firstHeader has random bytes, by which the file is known again.
	firstHeader header
}

// object is where an object's bytes lie.
type object struct{ offset, size int64 }

// Open opens a file, which it makes if create is set. It holds a shared flock, which tells a cache not to evict it.
func Open(path string, create bool, room Room) (*File, error) {
	flags := os.O_RDWR
	if create {
		flags |= os.O_CREATE
	}
	file, err := openShared(path, flags)
	if err != nil {
		return nil, err
	}
	return &File{path: path, room: room, file: file}, nil
}

func openShared(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	_ = unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) // an evicted file can still be used
	return file, nil
}

// use runs work with the descriptor, which it opens again if it has been released.
func (f *File) use(work func(*os.File) error) error {
	for {
		f.using.RLock()
		if f.file != nil {
			defer f.using.RUnlock()
			return work(f.file)
		}
		f.using.RUnlock()

		if err := f.reopen(); err != nil {
			return err
		}
	}
}

func (f *File) reopen() error {
	f.using.Lock()
	defer f.using.Unlock()
	if f.closed {
		return ErrLost
	}
	if f.file != nil {
		return nil
	}

	file, err := openShared(f.path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrLost
	}
	if err != nil {
		return fmt.Errorf("%w: %w", store.ErrRefused, err)
	}
	if !f.isSame(file) {
		file.Close()
		return ErrLost
	}
	f.file = file
	return nil
}

func (f *File) isSame(file *os.File) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	var first header
	_, _ = file.ReadAt(first[:], 0) // a short read leaves zeros
	return first == f.firstHeader
}

// Release closes the descriptor until the file is next used, so that a cache may evict it. The caller does not hold Lock.
func (f *File) Release() {
	f.using.Lock()
	defer f.using.Unlock()
	if f.file != nil {
		f.file.Close()
		f.file = nil
	}
}

// IsLost reports whether the file is released, and no longer in its place.
func (f *File) IsLost() bool {
	f.using.RLock()
	defer f.using.RUnlock()
	if f.file != nil {
		return false
	}

	file, err := os.Open(f.path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	return !f.isSame(file)
}

// MarkUsed sets the file's time, by which a cache orders its evictions.
func (f *File) MarkUsed() {
	now := time.Now()
	_ = os.Chtimes(f.path, now, now) // it may have been deleted
}

// Remove takes the file out of its folder, unless another has taken its place. Whoever has it open can go on.
func (f *File) Remove() error {
	return f.use(func(file *os.File) error {
		ours, err := file.Stat()
		if err != nil {
			return err
		}
		there, err := os.Stat(f.path)
		if err != nil || !os.SameFile(ours, there) {
			return nil //nolint:nilerr // it is gone already
		}
		return os.Remove(f.path)
	})
}

// Size is the bytes that are known to be in the file.
func (f *File) Size() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.end
}

// Close releases the file for good.
func (f *File) Close() error {
	f.using.Lock()
	f.closed = true
	f.using.Unlock()

	f.Release()
	return nil
}
