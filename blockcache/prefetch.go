package blockcache

import "sync"

const (
	// prefetchStreams bounds the requests that run ahead of readers.
	prefetchStreams = 64
	// prefetchRequest bounds one such request, so that a long range arrives over several streams.
	prefetchRequest = 1 << 20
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
	budget int64

	// mu guards the rest.
	mu            sync.Mutex
	urgent, queue []request
	// streams and bytes count the requests that are under way.
	streams int
	bytes   int64
}

// request is whole blocks that are to be fetched, and whom to charge for them.
type request struct {
	Extent
	account *account
}

// Prefetch asks for a range of an object to be fetched in the background. It is only a hint.
func (c *Cache) Prefetch(object *Object, offset, length int64) {
	c.ahead.add([]wish{{Extent: Extent{Object: object, Offset: offset, Length: length}}}, nil)
}

func (p *prefetcher) requestsFor(wishes []wish) []Extent {
	return requestsFor(wishes, min(prefetchRequest, p.cache.maxRequest))
}

// add queues wishes behind the others.
func (p *prefetcher) add(wishes []wish, account *account) {
	p.enqueue(&p.queue, p.requestsFor(wishes), account)
}

// addUrgent queues requests that a reader is about to wait for.
func (p *prefetcher) addUrgent(requests []Extent, account *account) {
	p.enqueue(&p.urgent, requests, account)
}

func (p *prefetcher) enqueue(queue *[]request, requests []Extent, account *account) {
	if len(requests) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()

	for _, extent := range requests[:min(len(requests), maxQueued-len(*queue))] {
		*queue = append(*queue, request{Extent: extent, account: account})
	}
	p.startWhatFits()
}

// startWhatFits starts queued requests, the urgent ones first. The caller holds p.mu.
func (p *prefetcher) startWhatFits() {
	for p.streams < prefetchStreams {
		queue, limit := p.nextQueue()
		if queue == nil {
			return
		}
		next := (*queue)[0]
		if p.streams > 0 && p.bytes+next.Length > limit {
			return
		}

		started := p.cache.spawn(func() { p.fetch(next) })
		if !started {
			return
		}
		*queue = (*queue)[1:]
		p.streams++
		p.bytes += next.Length
	}
}

// nextQueue returns the queue whose turn it is, or nil, and the bytes that may be under way with its first request.
func (p *prefetcher) nextQueue() (queue *[]request, limit int64) {
	if len(p.urgent) > 0 {
		return &p.urgent, p.budget
	}
	if len(p.queue) > 0 {
		return &p.queue, min(p.budget, windowOf(p.queue[0].Object.source.Store.Link()))
	}
	return nil, 0
}

// fetch brings the blocks of a request that are not cached or in flight already.
func (p *prefetcher) fetch(r request) {
	c := p.cache
	var flying sync.WaitGroup
	for _, f := range c.claimMissing(r.Extent, r.account) {
		c.prefetched.Add(f.count)
		flying.Go(func() { c.fly(f) })
	}
	flying.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.streams--
	p.bytes -= r.Length
	p.startWhatFits()
}
