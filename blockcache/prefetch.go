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
	// maxQueued bounds the requests in each queue. Further ones are dropped.
	maxQueued = 8192
)

// prefetcher fetches queued ranges in order. A queued range is not yet claimed, so a reader who
// needs it now fetches it without waiting its turn.
type prefetcher struct {
	cache *Cache
	// window is how far ahead a scan may run before its blocks would push each other out of memory.
	window int64
	// budget leaves some of the cache's room for requests to readers who are waiting.
	budget *semaphore.Weighted

	// mu guards the rest. Each extent in the queues is one request, of whole blocks.
	mu            sync.Mutex
	urgent, queue []Extent
	workers       int
}

func newPrefetcher(cache *Cache, window, inFlight int64) *prefetcher {
	return &prefetcher{cache: cache, window: window, budget: semaphore.NewWeighted(inFlight)}
}

// Prefetch asks for a range of an object to be fetched in the background. It is only a hint.
func (c *Cache) Prefetch(object *Object, offset, length int64) {
	c.ahead.add([]Extent{{Object: object, Offset: offset, Length: length}})
}

// longestRange bounds what a scan asks for in one piece, so that one large chunk cannot fill the window.
func (p *prefetcher) longestRange() int64 { return p.window / 4 }

// add queues extents behind the others.
func (p *prefetcher) add(extents []Extent) { p.enqueue(&p.queue, extents) }

// addUrgent queues extents that a reader is about to wait for.
func (p *prefetcher) addUrgent(extents []Extent) { p.enqueue(&p.urgent, extents) }

func (p *prefetcher) enqueue(queue *[]Extent, extents []Extent) {
	if len(extents) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()

	longest := min(prefetchRequest, p.cache.maxRequest)
	for _, extent := range extents {
		if canFetch(extent) {
			*queue = appendRequests(*queue, extent, longest)
		}
	}
	p.startWorkers(len(*queue))
}

func canFetch(extent Extent) bool {
	if extent.Object == nil || extent.Length == 0 {
		return false
	}
	return extent.Object.checkRange(extent.Offset, extent.Length) == nil
}

// appendRequests adds the blocks of an extent to a queue. They share the queue's last request if they overlap it or follow it.
func appendRequests(queue []Extent, extent Extent, longest int64) []Extent {
	firstBlock, endBlock := extent.blockRange()
	offset := firstBlock * extent.Object.blockSize()
	end := endBlock * extent.Object.blockSize()

	if len(queue) > 0 {
		last := queue[len(queue)-1]
		touches := last.Offset <= offset && offset <= last.end()
		if touches && last.Object.id == extent.Object.id {
			queue = queue[:len(queue)-1]
			offset = last.Offset
			end = max(end, last.end())
		}
	}

	for ; offset < end && len(queue) < maxQueued; offset += longest {
		queue = append(queue, Extent{Object: extent.Object, Offset: offset, Length: min(end-offset, longest)})
	}
	return queue
}

// startWorkers starts up to count more workers. The caller holds p.mu.
func (p *prefetcher) startWorkers(count int) {
	for range min(count, prefetchStreams-p.workers) {
		started := p.cache.spawn(p.work)
		if !started {
			return
		}
		p.workers++
	}
}

func (p *prefetcher) work() {
	for {
		request, ok := p.nextOrRetire()
		if !ok {
			return
		}
		p.fetch(request)
	}
}

// nextOrRetire takes a worker's next request. If there is none, it counts the worker out while it still holds p.mu,
// so that a request that comes just afterwards starts another.
func (p *prefetcher) nextOrRetire() (Extent, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()

	queue := &p.urgent
	if len(*queue) == 0 {
		queue = &p.queue
	}
	if len(*queue) == 0 || p.cache.isClosed() {
		p.workers--
		return Extent{}, false
	}

	request := (*queue)[0]
	*queue = (*queue)[1:]
	return request, true
}

// fetch brings the blocks of a request that are not cached or in flight already.
func (p *prefetcher) fetch(request Extent) {
	c := p.cache
	if err := p.budget.Acquire(c.background, request.Length); err != nil {
		return
	}
	defer p.budget.Release(request.Length)

	var flying sync.WaitGroup
	for _, f := range c.claimMissing(request) {
		c.prefetched.Add(f.count)
		flying.Go(func() { c.fly(f) })
	}
	flying.Wait()
}
