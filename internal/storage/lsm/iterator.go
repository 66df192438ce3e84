package lsm

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// cursor walks one layer.
type cursor interface {
	seek(ctx context.Context, key string) (pair, bool, error)
	next(ctx context.Context) (pair, bool, error)
	// cached reports whether a seek to key would need no read.
	cached(key string) bool
}

// Iterator walks keys in ascending order. Call Next before the first Key, and Err after the last.
type Iterator struct {
	ctx     context.Context
	end     string
	cursors []cursor // newest first
	heads   []head
	// keepDeletes is set for a merge that has older layers below it.
	keepDeletes bool

	// If seeking is set, Next must first move every cursor to target.
	target  string
	seeking bool
	current pair
	err     error
}

// head is the pair that a cursor is at, unless it has run out.
type head struct {
	pair
	ok bool
}

// lastKey sorts after every key.
const lastKey = "\xff\xff"

func newIterator(ctx context.Context, layers []layer, from, end string) *Iterator {
	it := &Iterator{ctx: ctx, end: end, heads: make([]head, len(layers)), target: from, seeking: true}
	for _, l := range layers {
		if l.isRun() {
			it.cursors = append(it.cursors, &runCursor{run: l.run, end: end})
		} else {
			it.cursors = append(it.cursors, &memCursor{MapIter: l.mem.pairs.Iter()})
		}
	}
	return it
}

// Seek makes Next go on from the first key at or after the given one.
func (it *Iterator) Seek(key string) {
	it.target = key
	it.seeking = true
}

// seek moves every cursor to the target. Those that must read do so side by side, so it costs the round trips of one.
func (it *Iterator) seek() error {
	var group errgroup.Group
	for i, c := range it.cursors {
		move := func() (err error) {
			it.heads[i].pair, it.heads[i].ok, err = c.seek(it.ctx, it.target)
			return err
		}
		if !c.cached(it.target) {
			group.Go(move)
			continue
		}
		if err := move(); err != nil {
			_ = group.Wait() // the others still write to it.heads
			return err
		}
	}
	return group.Wait()
}

// Next moves to the next key, and reports whether there is one.
func (it *Iterator) Next() bool {
	if it.seeking && it.err == nil {
		it.seeking = false
		it.err = it.seek()
	}

	for it.err == nil {
		key := it.leastKey()
		if key == it.end {
			return false
		}
		stands := it.combine(key)
		isHidden := it.current.op == opDelete && !it.keepDeletes
		if stands && !isHidden {
			return it.err == nil
		}
	}
	return false
}

// leastKey is the first key that any cursor is at, or the end if there is none before that.
func (it *Iterator) leastKey() string {
	least := it.end
	for i := range it.heads {
		if h := &it.heads[i]; h.ok && h.key < least {
			least = h.key
		}
	}
	return least
}

// combine makes the current pair out of every layer's pair for a key, and moves those cursors on. It
// reports whether anything is left of the key.
func (it *Iterator) combine(key string) (stands bool) {
	isLast := isJustBefore(key, it.end) // as in a Get, which is then spared the read of the next block
	for i, c := range it.cursors {
		h := &it.heads[i]
		if !h.ok || h.key != key {
			continue
		}
		if stands {
			it.current, stands = it.current.over(h.op)
		} else {
			it.current = h.pair
			stands = true
		}

		if isLast {
			h.ok = false
			continue
		}
		h.pair, h.ok, it.err = c.next(it.ctx)
		if it.err != nil {
			return false
		}
	}
	return stands
}

// isJustBefore reports whether no key lies between two: end is key with a zero byte added.
func isJustBefore(key, end string) bool {
	return len(end) == len(key)+1 && end[len(key)] == 0 && end[:len(key)] == key
}

// Key is the current key. It pins its block in memory, so clone one that is kept.
func (it *Iterator) Key() string { return it.current.key }

// Value is the current value, which the caller must not change.
func (it *Iterator) Value() []byte { return it.current.value }

// Err is the error that ended the walk, if one did.
func (it *Iterator) Err() error { return it.err }
