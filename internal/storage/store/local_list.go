package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

func (l *local) List(_ context.Context, folder, after string, limit int) ([]Info, error) {
	root, err := l.open()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	scan := localScan{root: root, folders: l.folders, after: after, limit: limit}
	err = scan.walk(folder)
	return scan.found, localError(err)
}

type localScan struct {
	root    *os.Root
	folders *folderCache
	after   string
	limit   int
	found   []Info
}

// walk reads the folder again after its last name. That makes it a scan in key order, like a bucket's:
// an object that was written before an earlier one was deleted is not missed.
func (s *localScan) walk(folder string) error {
	cursor := ""
	if rest, inside := strings.CutPrefix(s.after, folder); inside {
		cursor, _, _ = strings.Cut(rest, "/")
	}
	for visited := false; ; visited = true {
		names, err := s.folders.names(s.root, folder)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			return nil
		} else if err != nil {
			return err
		}
		start, seen := slices.BinarySearch(names, cursor)
		if seen && visited {
			start++
		}
		if visited && start == len(names) {
			return nil
		}
		for _, cursor = range names[start:] {
			if err := s.visit(folder + cursor); err != nil || len(s.found) == s.limit {
				return err
			}
		}
	}
}

func (s *localScan) visit(key string) error {
	if strings.HasSuffix(key, "/") {
		if key < s.after && !strings.HasPrefix(s.after, key) {
			return nil
		}
		return s.walk(key)
	}
	if key <= s.after {
		return nil
	}
	stat, err := s.root.Stat(key)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case stat.IsDir():
		return fmt.Errorf("%s is a link to a folder, which is not followed", key)
	}
	s.found = append(s.found, localInfo(key, stat))
	return nil
}

// folderCache spares a mount, which lists the log before each answer, from reading an unchanged folder.
type folderCache struct {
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
	listing := folderListing{stamp: folderStamp{stat.Ino, stat.Ctim}, firstSeen: time.Now()}
	c.mu.Lock()
	cached := c.folders[folder]
	c.mu.Unlock()
	if cached.stamp == listing.stamp {
		if cached.settled {
			return cached.names, nil
		}
		tick := 20 * time.Millisecond
		if stat.Ctim.Nsec == 0 {
			tick = 2 * time.Second
		}
		listing.firstSeen, listing.settled = cached.firstSeen, time.Since(cached.firstSeen) > tick
	}
	if listing.names, err = readNames(file); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.folders) >= cachedFolders {
		clear(c.folders)
	}
	c.folders[folder] = listing
	return listing.names, nil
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
	names := make([]string, len(entries))
	for i, entry := range entries {
		if names[i] = entry.Name(); entry.IsDir() {
			names[i] += "/"
		}
	}
	slices.Sort(names)
	return names, err
}
