package store

import (
	"os"
	"path"
	"slices"
	"sync"
	"syscall"
	"time"
)

// folderCache spares a mount, which lists the log before each answer, from reading an unchanged folder.
type folderCache struct {
	// mu guards folders. It is not held while a folder is read.
	mu      sync.Mutex
	folders map[string]folderListing
}

type folderListing struct {
	stamp     folderStamp
	firstSeen time.Time
	// Timestamps tick coarsely, so a change can leave one as it was. A listing is settled when
	// it was read more than a tick after its stamp was first seen.
	settled bool
	names   []string
}

type folderStamp struct {
	inode   uint64
	changed syscall.Timespec
}

// tick is how long a folder may keep this stamp while it changes.
func (s folderStamp) tick() time.Duration {
	if s.changed.Nsec == 0 { // the file system seems to count whole seconds
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}

const cachedFolders = 16

func newFolderCache() *folderCache { return &folderCache{folders: map[string]folderListing{}} }

// names returns a folder's entries in key order, those of folders ending in a slash.
func (c *folderCache) names(root *os.Root, folder string) ([]string, error) {
	file, err := root.OpenFile(path.Clean(folder), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	var stat syscall.Stat_t
	if err := syscall.Fstat(int(file.Fd()), &stat); err != nil {
		return nil, err
	}
	stamp := folderStamp{inode: stat.Ino, changed: stat.Ctim}
	cached := c.get(folder)
	if cached.stamp == stamp && cached.settled {
		return cached.names, nil
	}

	listing := folderListing{stamp: stamp, firstSeen: time.Now()}
	if cached.stamp == stamp {
		listing.firstSeen = cached.firstSeen
		listing.settled = time.Since(cached.firstSeen) > stamp.tick()
	}
	listing.names, err = readNames(file)
	if err != nil {
		return nil, err
	}

	c.put(folder, listing)
	return listing.names, nil
}

func (c *folderCache) get(folder string) folderListing {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.folders[folder]
}

func (c *folderCache) put(folder string, listing folderListing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.folders) >= cachedFolders {
		clear(c.folders)
	}
	c.folders[folder] = listing
}

func readNames(folder *os.File) ([]string, error) {
	// A folder opened through os.Root stats each entry that it lists; a plain handle trusts the listing.
	fd, err := syscall.Openat(int(folder.Fd()), ".", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	plain := os.NewFile(uintptr(fd), folder.Name())
	defer plain.Close()

	entries, err := plain.ReadDir(-1)
	if err != nil {
		return nil, err
	}

	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
		if entry.IsDir() {
			names[i] += "/"
		}
	}
	slices.Sort(names)
	return names, nil
}
