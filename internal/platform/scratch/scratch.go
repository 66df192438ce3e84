// Package scratch gives a process a private folder for temporary files, and clears those that
// killed processes left behind.
package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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
	if parent == "" {
		parent = os.TempDir()
	}
	d, err := create(filepath.Join(parent, fmt.Sprint("rlfs-", os.Geteuid())))
	if err != nil {
		return nil, fmt.Errorf("temporary folder: %w; choose another with TMPDIR", err)
	}
	return d, nil
}

// folderPrefix starts the name of each process's folder.
const folderPrefix = "work-"

// create makes a folder in home, which all of this user's processes share.
func create(home string) (*Dir, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, err
	}
	if err := private.MakeDir(home); err != nil {
		return nil, err
	}
	sweep(home)

	path, err := os.MkdirTemp(home, folderPrefix)
	if err != nil {
		return nil, err
	}
	held, err := Lock(path)
	if err != nil {
		return nil, err
	}
	return &Dir{Path: path, lock: held}, nil
}

// Lock marks a folder as in use, until the file is closed or the process dies. It fails with EWOULDBLOCK if
// another has the folder.
func Lock(path string) (*os.File, error) {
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

// sweep deletes the folders that no process has locked. What it cannot delete waits for the next sweep.
func sweep(home string) {
	const settled = 10 * time.Second // a new folder is unlocked for a moment
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < settled {
			continue
		}

		path := filepath.Join(home, entry.Name())
		folder, err := Lock(path)
		if err != nil {
			continue
		}
		_ = os.RemoveAll(path)
		folder.Close()
	}
}

// Name returns a path in the folder that has not been used.
func (d *Dir) Name() string { return filepath.Join(d.Path, strconv.FormatInt(d.names.Add(1), 10)) }

// Close deletes the folder.
func (d *Dir) Close() error {
	defer d.lock.Close()
	return os.RemoveAll(d.Path)
}
