package blockcache

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"
	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/internal/platform/memo"
)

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
	// hot has the blocks that are read most often, and offers counts those that it has been offered.
	hot    *ristretto.Cache[string, []byte]
	offers atomic.Int64
	// fresh has the blocks that arrived last. They cannot go straight to hot, which may refuse what nobody has read yet.
	fresh *memo.Cache[blockID, *freshBlock]
	disk  *disk

	// mu guards flights. It is also held to start background work and to call stop, so that nothing starts after Close.
	mu      sync.Mutex
	flights map[blockID]*flight

	// inFlight bounds the bytes of all requests under way, and maxRequest those of one.
	inFlight   *semaphore.Weighted
	maxRequest int64
	// checked bounds the share of the requests that need checksums. Those are read from the catalog, through this very
	// cache, so if such requests could take all of inFlight, they would wait for ever.
	checked *semaphore.Weighted
	ahead   *prefetcher
	latency latency

	background context.Context
	stop       context.CancelFunc
	running    sync.WaitGroup

	fromMemory, fromDisk, fromStore, prefetched, hedged, damaged, unsaved atomic.Int64
}

const minMemory = 4 << 20

// New opens a cache.
func New(options Options) (*Cache, error) {
	memory := max(options.Memory, minMemory)
	hotBytes := memory / 4
	freshBytes := memory / 2
	flightBytes := memory / 4
	maxRequest := min(segmentSize, flightBytes/4/BlockSize*BlockSize)
	c := &Cache{
		fresh:      memo.New[blockID, *freshBlock](freshBytes),
		flights:    map[blockID]*flight{},
		inFlight:   semaphore.NewWeighted(flightBytes),
		maxRequest: maxRequest,
		checked:    semaphore.NewWeighted(flightBytes - maxRequest),
	}

	var err error
	if options.Dir != "" && options.DiskSize > 0 {
		c.disk, err = openDisk(options.Dir, options.DiskSize, options.Logger)
		if err != nil {
			return nil, err
		}
	}

	c.hot, err = ristretto.NewCache(&ristretto.Config[string, []byte]{
		NumCounters: 10 * hotBytes / (4 * PageSize),
		MaxCost:     hotBytes,
		BufferItems: 64,
	})
	if err != nil {
		return nil, err
	}

	c.background, c.stop = context.WithCancel(context.Background())
	c.ahead = &prefetcher{cache: c, window: freshBytes / 2, budget: flightBytes * 3 / 4}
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

func (c *Cache) isClosed() bool { return c.background.Err() != nil }

// spawn runs work in the background, unless the cache is closed. It takes c.mu.
func (c *Cache) spawn(work func()) (started bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosed() {
		return false
	}

	c.running.Go(work)
	return true
}

// Counts returns the counts so far.
func (c *Cache) Counts() Counts {
	return Counts{
		Memory:     c.fromMemory.Load(),
		Disk:       c.fromDisk.Load(),
		Store:      c.fromStore.Load(),
		Prefetched: c.prefetched.Load(),
		Hedged:     c.hedged.Load(),
		Damaged:    c.damaged.Load(),
		Unsaved:    c.unsaved.Load(),
	}
}
