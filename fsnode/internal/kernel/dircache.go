package kernel

import (
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

// dirCache is what we know of the kernel's cache of one directory's entries.
//
// The kernel has one such cache for a directory, and any handle that was opened to use it may fill
// or read it. Every listing must come from one state, so all those handles must be of one version.
type dirCache struct {
	mu      sync.Mutex
	version vfs.Version
	// users counts the open handles that use the cache.
	users int
	// trusted is set while the cache is known to hold nothing of another version.
	trusted bool
}

// cacheUse is what one handle may do with the kernel's cache. Its values are the flags of the reply to an open.
type cacheUse uint32

const (
	// bypassCache leaves the cache to the handles of another version.
	bypassCache cacheUse = fuse.FOPEN_KEEP_CACHE
	// refillCache empties the cache, and fills it as the handle is read.
	refillCache cacheUse = fuse.FOPEN_CACHE_DIR
	// reuseCache lets the kernel serve the handle without us, so it may have been read before we hear of it.
	reuseCache cacheUse = fuse.FOPEN_CACHE_DIR | fuse.FOPEN_KEEP_CACHE
)

// mixedVersions is no listing's version.
var mixedVersions = vfs.Version{Content: "\x00"}

// open decides what a new handle, of some version, may do with the cache.
func (c *dirCache) open(version vfs.Version) cacheUse {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.trusted && c.version == version {
		c.users++
		return reuseCache
	}
	if c.users > 0 {
		return bypassCache
	}

	// The kernel empties the cache only once it has our reply, so it cannot be trusted yet.
	c.version = version
	c.trusted = false
	c.users++
	return refillCache
}

// start notes that a handle is being read from its beginning, and now has some version.
func (c *dirCache) start(use cacheUse, version vfs.Version) {
	if use == bypassCache {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()

	c.trusted = c.version == version
	if !c.trusted {
		c.version = mixedVersions
	}
}

// release notes that a handle has been closed.
func (c *dirCache) release(use cacheUse) {
	if use == bypassCache {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users--
}
