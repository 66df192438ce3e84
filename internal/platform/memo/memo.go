// Package memo remembers values that are costly to make, within a budget.
package memo

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache evicts the least recently used values once their costs pass a budget. Unlike ristretto it
// admits every value at once, which suits values that are about to be used. The newest value stays
// even if it alone is over the budget.
type Cache[K comparable, V any] struct {
	budget int64

	// mu guards the rest. It is never held while a value is being made.
	mu      sync.Mutex
	entries *simplelru.LRU[K, costed[V]]
	cost    int64
	// loading has a channel for each value that is being made, which closes when that ends.
	loading map[K]chan struct{}
}

type costed[V any] struct {
	value V
	cost  int64
}

// entryOverhead is roughly what the map, the list and the key take for one value.
const entryOverhead = 200

// New returns a cache with a budget in bytes.
func New[K comparable, V any](budget int64) *Cache[K, V] {
	c := &Cache[K, V]{budget: budget, loading: map[K]chan struct{}{}}
	evicted := func(_ K, e costed[V]) { c.cost -= e.cost } // called with mu held
	c.entries, _ = simplelru.NewLRU(math.MaxInt, evicted)  // it fails only for a size below one
	return c
}

// Get returns a remembered value.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries.Get(key)
	return e.value, ok
}

// Put remembers a value that takes cost bytes.
func (c *Cache[K, V]) Put(key K, value V, cost int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	cost += entryOverhead
	c.entries.Remove(key)
	c.entries.Add(key, costed[V]{value: value, cost: cost})
	c.cost += cost

	for c.cost > c.budget && c.entries.Len() > 1 {
		c.entries.RemoveOldest()
	}
}

// Remove forgets a value.
func (c *Cache[K, V]) Remove(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}

// Load returns the value for key, making it if need be. Callers of one key take turns, so it is made
// once; a failure is not shared, since it may be due to that caller's context.
func (c *Cache[K, V]) Load(ctx context.Context, key K, build func() (V, int64, error)) (V, error) {
	for {
		c.mu.Lock()
		e, ok := c.entries.Get(key)
		other, busy := c.loading[key]
		if !ok && !busy {
			c.loading[key] = make(chan struct{})
		}
		c.mu.Unlock()

		if ok {
			return e.value, nil
		}
		if !busy {
			return c.build(key, build)
		}
		select {
		case <-other:
		case <-ctx.Done():
			return e.value, context.Cause(ctx)
		}
	}
}

// build makes the value for a key that the caller has entered in loading, and then wakes those who wait for it.
func (c *Cache[K, V]) build(key K, build func() (V, int64, error)) (V, error) {
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.loading[key])
		delete(c.loading, key)
	}()

	value, cost, err := build()
	if err != nil {
		return value, err
	}
	c.Put(key, value, cost)
	return value, nil
}
