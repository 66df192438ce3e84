package blockcache

import (
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// prefetchStreams bounds the requests that run ahead of readers.
	prefetchStreams = 64
	// prefetchRequest bounds one such request, so that a long range arrives over several streams.
	prefetchRequest = 2 << 20
	maxQueued       = 8192
)

// prefetcher fetches queued ranges in order. A queued range is not yet claimed, so a reader who
// needs it now fetches it without waiting its turn.
type prefetcher struct {
	cache *Cache
	// window is how far ahead a scan may run before its blocks would push each other out of memory.
	window int64
	// budget leaves some of the cache's room for requests to readers who are waiting.
	budget *semaphore.Weighted

	mu            sync.Mutex
	urgent, queue []Extent
	workers       int
}

func newPrefetcher(cache *Cache, window, inFlight int64) *prefetcher {
	return &prefetcher{cache: cache, window: window, budget: semaphore.NewWeighted(inFlight / BlockSize)}
}

// Prefetch asks for a range of an object to be fetched in the background. It is only a hint.
func (c *Cache) Prefetch(object *Object, offset, length int64) {
	c.ahead.add([]Extent{{object, offset, length}})
}

// add queues extents behind the others.
func (p *prefetcher) add(extents []Extent) { p.enqueue(&p.queue, extents) }

// addFirst queues extents that a reader is about to wait for.
func (p *prefetcher) addFirst(extents []Extent) { p.enqueue(&p.urgent, extents) }

func (p *prefetcher) enqueue(queue *[]Extent, extents []Extent) {
	if len(extents) == 0 {
		return
	}
	limit := min(prefetchRequest, p.cache.maxRequest*BlockSize)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range extents {
		if e.Object == nil || e.Length == 0 || e.Object.checkRange(e.Offset, e.Length) != nil {
			continue
		}
		first, end := blockSpan(e.Offset, e.Length)
		e.Offset, e.Length = first*BlockSize, (end-first)*BlockSize
		if n := len(*queue); n > 0 && (*queue)[n-1].Object.id == e.Object.id {
			if last := (*queue)[n-1]; e.Offset >= last.Offset && e.Offset <= last.end() {
				*queue = (*queue)[:n-1]
				e.Offset, e.Length = last.Offset, max(e.end(), last.end())-last.Offset
			}
		}
		for ; e.Length > 0 && len(*queue) < maxQueued; e.Offset, e.Length = e.Offset+limit, e.Length-limit {
			*queue = append(*queue, Extent{e.Object, e.Offset, min(e.Length, limit)})
		}
	}
	for wanted := min(prefetchStreams, p.workers+len(*queue)); p.workers < wanted && p.cache.spawn(p.work); {
		p.workers++
	}
}

func (p *prefetcher) work() {
	for {
		p.mu.Lock()
		queue := &p.urgent
		if len(*queue) == 0 {
			queue = &p.queue
		}
		if len(*queue) == 0 || p.cache.background.Err() != nil {
			p.workers--
			p.mu.Unlock()
			return
		}
		extent := (*queue)[0]
		*queue = (*queue)[1:]
		p.mu.Unlock()
		p.fetch(extent)
	}
}

func (p *prefetcher) fetch(extent Extent) {
	c, object := p.cache, extent.Object
	first, end := blockSpan(extent.Offset, extent.Length)
	if p.budget.Acquire(c.background, end-first) != nil {
		return
	}
	defer p.budget.Release(end - first)
	onDisk := c.disk.held(object, first, end)
	_, mine := c.claim(object, first, end, func(index int64) bool {
		return !onDisk[index-first] && !c.remembers(blockID{object.id, index})
	})
	var flying sync.WaitGroup
	for _, f := range mine {
		c.prefetched.Add(f.count)
		flying.Go(func() { c.fly(f) })
	}
	flying.Wait()
}

func (c *Cache) remembers(id blockID) bool {
	if _, fresh := c.fresh.Get(id); fresh {
		return true
	}
	_, hot := c.hot.GetTTL(id.String()) // unlike Get, not counted as a use
	return hot
}
