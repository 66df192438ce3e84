package blockcache

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// The disk cache shares its limit with the mirrors of other lakes. Those are files, in a folder for each table, that are
// evicted as segments are: the least recently used first, and none on which a process holds a lock.

// MirrorsDir is the folder for mirrors, or empty if there is no disk cache. It is plumbing, as is WithRoom.
func (c *Cache) MirrorsDir() string {
	if c.disk == nil {
		return ""
	}
	return c.disk.mirrorsDir()
}

func (d *disk) mirrorsDir() string { return filepath.Join(filepath.Dir(d.dir), "mirrors") }

// WithRoom runs a write that adds some bytes to a mirror, once it has made room for them. It fails with ErrNoRoom if it cannot.
func (c *Cache) WithRoom(size int64, write func() error) error {
	if c.disk == nil {
		return write()
	}

	c.disk.mu.Lock()
	defer c.disk.mu.Unlock()
	return c.disk.withRoom(size+PageSize, write)
}

// measureMirrors is measure for the mirrors. It removes the folders that have none left.
func (d *disk) measureMirrors() (files []segmentUsage, used int64) {
	top := d.mirrorsDir()
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // what vanishes takes no room
		var stat unix.Stat_t
		if err != nil || unix.Stat(path, &stat) != nil {
			return nil //nolint:nilerr // it has been deleted since the listing
		}
		if entry.IsDir() && path != top && os.Remove(path) == nil {
			return fs.SkipDir
		}

		used += stat.Blocks * statBlock
		if !entry.IsDir() {
			files = append(files, segmentUsage{path: path, size: stat.Blocks * statBlock, lastUsed: stat.Mtim.Nano()})
		}
		return nil
	})
	return files, used
}
