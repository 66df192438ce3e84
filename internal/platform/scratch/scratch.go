// Package scratch gives a process a private folder for temporary files, and clears those that
// killed processes left behind.
package scratch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rlfs/rlfs/internal/platform/private"
)

// Dir is a folder that lasts until Close, or until its process dies.
type Dir struct {
	Path  string
	lock  *os.File
	names atomic.Int64
}

// New makes a folder under parent, or under the system's temporary folder if that is empty.
func New(parent string) (*Dir, error) {
	parent, err := filepath.Abs(filepath.Join(cmp.Or(parent, os.TempDir()), fmt.Sprint("rlfs-", os.Geteuid())))
	if err == nil {
		err = private.MakeDir(parent)
	}
	d := &Dir{}
	if err == nil {
		sweep(parent)
		d.Path, err = os.MkdirTemp(parent, "work-")
	}
	if err == nil {
		d.lock, err = lock(d.Path)
	}
	if err != nil {
		return nil, fmt.Errorf("temporary folder: %w; choose another with TMPDIR", err)
	}
	return d, nil
}

func lock(path string) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

func sweep(parent string) {
	const settled = 10 * time.Second // a new folder is unlocked for a moment
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		path := filepath.Join(parent, entry.Name())
		if ours, _ := filepath.Match("work-*", entry.Name()); !ours {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < settled {
			continue
		}
		if folder, err := lock(path); err == nil {
			_ = os.RemoveAll(path)
			folder.Close()
		}
	}
}

// Name returns a path in the folder that has not been used.
func (d *Dir) Name() string { return filepath.Join(d.Path, strconv.FormatInt(d.names.Add(1), 10)) }

// Close deletes the folder.
func (d *Dir) Close() error {
	defer d.lock.Close()
	return os.RemoveAll(d.Path)
}
