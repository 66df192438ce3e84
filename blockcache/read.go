package blockcache

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// flight is one request to the store, shared by everyone who needs its blocks.
type flight struct {
	object       *Object
	first, count int64
	done         chan struct{}
	blocks       []*freshBlock // set before done closes, as is err
	err          error
}

var errClosed = errors.New("the cache is closed")

// Read returns a range of an object, in pieces that the caller must not change.
func (c *Cache) Read(ctx context.Context, object *Object, offset, length int64) ([][]byte, error) {
	return c.readAll(ctx, []Extent{{object, offset, length}})
}

func (c *Cache) readAll(ctx context.Context, extents []Extent) ([][]byte, error) {
	parts, err := c.start(extents)
	if err != nil {
		return nil, err
	}
	return c.finish(ctx, parts)
}

// pending is an extent with its cached blocks, and the flights that bring the rest.
type pending struct {
	Extent
	blocks  [][]byte
	flights []*flight
}

func (p pending) needsStore() bool { return len(p.flights) > 0 }

// start begins every fetch that the extents need, and waits for none.
func (c *Cache) start(extents []Extent) ([]pending, error) {
	parts := make([]pending, len(extents))
	for i, extent := range extents {
		if parts[i].Extent = extent; extent.Object == nil {
			continue
		}
		if err := extent.Object.checkRange(extent.Offset, extent.Length); err != nil {
			return nil, err
		}
		parts[i].blocks, parts[i].flights = c.begin(extent)
	}
	return parts, nil
}

func (c *Cache) finish(ctx context.Context, parts []pending) (pieces [][]byte, err error) {
	for _, part := range parts {
		if part.Object == nil {
			pieces = append(pieces, make([]byte, part.Length))
			continue
		}
		for _, f := range part.flights {
			if err := c.await(ctx, f, part.Offset/BlockSize, part.blocks); err != nil {
				return nil, err
			}
		}
		pieces = append(pieces, trim(part.blocks, part.Offset, part.Length)...)
	}
	return pieces, nil
}

// begin returns the blocks of an extent that are cached, and the flights that bring the rest.
func (c *Cache) begin(extent Extent) ([][]byte, []*flight) {
	object := extent.Object
	first, end := blockSpan(extent.Offset, extent.Length)
	blocks := make([][]byte, end-first)
	missing := 0
	for i := range blocks {
		if blocks[i] = c.inMemory(blockID{object.id, first + int64(i)}); blocks[i] == nil {
			missing++
		}
	}
	if missing == 0 {
		return blocks, nil
	}
	damaged := c.disk.read(object, first, blocks, func(index int64, data []byte) {
		c.fromDisk.Add(1)
		c.keep(blockID{object.id, index}, data)
		missing--
	})
	c.damaged.Add(damaged)
	if missing == 0 {
		return blocks, nil
	}
	joined, mine := c.claim(object, first, end, func(index int64) bool {
		if blocks[index-first] == nil { // it may have landed since the look above
			if block, ok := c.fresh.Get(blockID{object.id, index}); ok {
				c.fromStore.Add(1)
				blocks[index-first] = block.data
			}
		}
		return blocks[index-first] == nil
	})
	for _, f := range mine {
		if !c.spawn(func() { c.fly(f) }) {
			c.land(f, nil, errClosed)
		}
	}
	return blocks, append(joined, mine...)
}

// claim finds the flights that already bring wanted blocks, and makes new ones, which the caller
// must fly, for the rest. Neighbouring blocks share a flight.
func (c *Cache) claim(object *Object, first, end int64, wanted func(int64) bool) (joined, mine []*flight) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var open *flight
	for index := first; index < end; index++ {
		id := blockID{object.id, index}
		if !wanted(index) {
			open = nil
			continue
		}
		if other := c.flights[id]; other != nil {
			if open = nil; len(joined) == 0 || joined[len(joined)-1] != other {
				joined = append(joined, other)
			}
			continue
		}
		if open == nil || open.count == c.maxRequest {
			open = &flight{object: object, first: index, done: make(chan struct{})}
			mine = append(mine, open)
		}
		open.count++
		c.flights[id] = open
	}
	return joined, mine
}

// await fills the gaps in blocks, which start at block first, from a flight.
func (c *Cache) await(ctx context.Context, f *flight, first int64, blocks [][]byte) error {
	select {
	case <-f.done:
	case <-ctx.Done():
		return fmt.Errorf("read %s: %w", f.object, context.Cause(ctx))
	}
	for i, block := range f.blocks {
		if at := f.first + int64(i) - first; at >= 0 && at < int64(len(blocks)) && blocks[at] == nil {
			blocks[at] = block.data
			c.fromStore.Add(1)
			if !block.read.Swap(true) {
				c.keep(blockID{f.object.id, f.first + int64(i)}, block.data)
			}
		}
	}
	return f.err
}

// fly fetches a flight's blocks. It belongs to no reader, so one who gives up fails no other.
func (c *Cache) fly(f *flight) {
	if err := c.inFlight.Acquire(c.background, f.count); err != nil {
		c.land(f, nil, errClosed)
		return
	}
	defer c.inFlight.Release(f.count) // held through the save, so a slow disk slows the fetching
	blocks, err := c.hedge(f)
	c.land(f, blocks, err)
	if err == nil && c.disk != nil {
		c.unsaved.Add(c.disk.write(f.object, f.first, blocks))
	}
}

func (c *Cache) land(f *flight, blocks [][]byte, err error) {
	f.err = err
	for i, data := range blocks {
		f.blocks = append(f.blocks, &freshBlock{data: data})
		c.fresh.Put(blockID{f.object.id, f.first + int64(i)}, f.blocks[i], int64(len(data)))
	}
	c.mu.Lock()
	for index := f.first; index < f.first+f.count; index++ {
		delete(c.flights, blockID{f.object.id, index})
	}
	c.mu.Unlock()
	close(f.done)
}

// latency decides when a request is slow enough to send again.
type latency struct {
	average  atomic.Int64 // nanoseconds
	requests atomic.Int64
}

func (l *latency) usual() time.Duration { return time.Duration(l.average.Load()) }

const (
	minHedgeDelay = 150 * time.Millisecond
	hedgeFactor   = 4
	// One request in hedgeShare may be hedged, so that a slow store does not get double the load.
	hedgeShare = 20
)

// hedge downloads a flight, and races a second request against one that is unusually slow.
func (c *Cache) hedge(f *flight) ([][]byte, error) {
	type reply struct {
		blocks [][]byte
		err    error
	}
	ctx, cancel := context.WithCancel(c.background)
	defer cancel()
	replies := make(chan reply, 2)
	send := func() {
		blocks, err := f.object.download(ctx, f.first, f.count)
		replies <- reply{blocks, err}
	}
	start := time.Now()
	go send()
	for requests, hedged := c.latency.requests.Add(1), false; ; {
		delay := max(minHedgeDelay, hedgeFactor*c.latency.usual())
		if !hedged && time.Since(start) >= delay && c.hedged.Load() < requests/hedgeShare {
			hedged = true
			c.hedged.Add(1)
			go send()
		}
		select {
		case r := <-replies:
			if average := c.latency.average.Load(); r.err == nil {
				c.latency.average.Store(average + (int64(time.Since(start))-average)/min(requests, 8))
			}
			return r.blocks, r.err
		case <-time.After(delay):
		}
	}
}
