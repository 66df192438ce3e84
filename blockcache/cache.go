// Package blockcache reads immutable objects through memory and a disk cache, and ahead of scans.
//
// An [Object] is read in aligned blocks of [BlockSize]. A block comes from the first of these that
// has it: memory, a fetch already under way, the disk, the store. Blocks that one read misses are
// fetched in one request, checked against the object's checksums, handed to the reader, and only then
// written to disk. The disk cache can be shared by several processes and deleted at any moment.
//
// A [File] is a concatenation of ranges of objects. A [Scan] watches the reads of a table's files
// and fetches what it expects next.
package blockcache

import (
	"bytes"
	"context"
	"encoding/binary"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"
	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/internal/platform/memo"
)

// BlockSize is the unit of caching and of checksums.
const BlockSize = 64 << 10

// Options configure a Cache.
type Options struct {
	// Memory bounds the bytes of blocks held and in flight.
	Memory int64
	// Dir holds the disk cache. Without it, or with a DiskSize of zero, there is none.
	Dir      string
	DiskSize int64
	Logger   *slog.Logger
}

// Counts say where blocks came from.
type Counts struct {
	// Memory, Disk and Store count the blocks that readers asked for. A block that was fetched
	// ahead of its first reader counts under Store.
	Memory int64 `json:"memory"`
	Disk   int64 `json:"disk"`
	Store  int64 `json:"store"`
	// Prefetched counts blocks fetched before anyone asked.
	Prefetched int64 `json:"prefetched"`
	// Hedged counts slow requests that were sent a second time.
	Hedged int64 `json:"hedged"`
	// Damaged counts blocks of the disk cache that failed their checksum and were fetched again.
	Damaged int64 `json:"damaged"`
	// Unsaved counts fetched blocks that the disk cache could not take.
	Unsaved int64 `json:"unsaved"`
}

// Cache is safe for concurrent use.
type Cache struct {
	hot   *ristretto.Cache[string, []byte]
	sets  atomic.Int64
	fresh *memo.Cache[blockID, *freshBlock] // ristretto would refuse blocks that nobody has read yet
	disk  *disk

	mu      sync.Mutex
	flights map[blockID]*flight

	inFlight   *semaphore.Weighted
	maxRequest int64 // in blocks
	ahead      *prefetcher
	latency    latency

	background context.Context
	stop       context.CancelFunc
	running    sync.WaitGroup

	fromMemory, fromDisk, fromStore, prefetched, hedged, damaged, unsaved atomic.Int64
}

type freshBlock struct {
	data []byte
	read atomic.Bool
}

type blockID struct {
	object objectID
	index  int64
}

func (b blockID) String() string {
	return string(binary.BigEndian.AppendUint64(b.object[:], uint64(b.index)))
}

const minMemory = 4 << 20

// New opens a cache.
func New(options Options) (*Cache, error) {
	memory := max(options.Memory, minMemory)
	hotBytes, freshBytes, flightBytes := memory/4, memory/2, memory/4
	c := &Cache{
		fresh:      memo.New[blockID, *freshBlock](freshBytes),
		flights:    map[blockID]*flight{},
		inFlight:   semaphore.NewWeighted(flightBytes / BlockSize),
		maxRequest: min(segmentBlocks, flightBytes/BlockSize/4),
	}
	var err error
	if options.Dir != "" && options.DiskSize > 0 {
		if c.disk, err = openDisk(options.Dir, options.DiskSize, options.Logger); err != nil {
			return nil, err
		}
	}
	c.hot, err = ristretto.NewCache(&ristretto.Config[string, []byte]{NumCounters: 10 * hotBytes / BlockSize, MaxCost: hotBytes, BufferItems: 64})
	if err != nil {
		return nil, err
	}
	c.background, c.stop = context.WithCancel(context.Background())
	c.ahead = newPrefetcher(c, freshBytes/2, flightBytes*3/4)
	return c, nil
}

// Close ends the fetches under way, and waits for those that have arrived to reach the disk.
func (c *Cache) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.running.Wait()
	c.hot.Close()
}

// spawn runs work in the background, unless the cache is closed.
func (c *Cache) spawn(work func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.background.Err() != nil {
		return false
	}
	c.running.Go(work)
	return true
}

// Counts returns the counts so far.
func (c *Cache) Counts() Counts {
	return Counts{
		Memory: c.fromMemory.Load(), Disk: c.fromDisk.Load(), Store: c.fromStore.Load(),
		Prefetched: c.prefetched.Load(), Hedged: c.hedged.Load(), Damaged: c.damaged.Load(), Unsaved: c.unsaved.Load(),
	}
}

// inMemory returns a block for a reader, and counts it.
func (c *Cache) inMemory(id blockID) []byte {
	if block, ok := c.fresh.Get(id); ok {
		if block.read.Swap(true) {
			c.fromMemory.Add(1)
		} else {
			c.fromStore.Add(1)
			c.keep(id, block.data)
		}
		return block.data
	}
	data, ok := c.hot.Get(id.String())
	if ok {
		c.fromMemory.Add(1)
	}
	return data
}

// keep offers a block to ristretto, whose queue of offers is memory outside its budget.
func (c *Cache) keep(id blockID, data []byte) {
	c.hot.Set(id.String(), data, int64(len(data)))
	if c.sets.Add(1)%64 == 0 {
		c.hot.Wait()
	}
}

// Remember keeps in memory an object that the caller has just written.
func (c *Cache) Remember(object *Object, data []byte) {
	for index := int64(0); index*BlockSize < int64(len(data)); index++ {
		block := &freshBlock{data: bytes.Clone(data[index*BlockSize:][:object.blockLength(index)])}
		block.read.Store(true)
		c.fresh.Put(blockID{object.id, index}, block, int64(len(block.data)))
	}
}

// Forget drops the cached blocks of a range whose bytes turned out to be bad.
func (c *Cache) Forget(object *Object, offset, length int64) {
	first, end := blockSpan(offset, length)
	for index := first; index < end; index++ {
		id := blockID{object.id, index}
		c.fresh.Remove(id)
		c.hot.Del(id.String())
		c.disk.remove(id)
	}
	c.hot.Wait()
}
