package lsm

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// cursor walks one layer.
type cursor interface {
	seek(ctx context.Context, key string) (pair, bool, error)
	next(ctx context.Context) (pair, bool, error)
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

	target  string
	seeking bool
	current pair
	err     error
}

type head struct {
	pair
	ok bool
}

// lastKey sorts after every key.
const lastKey = "\xff\xff"

func newIterator(ctx context.Context, layers []layer, from, end string) *Iterator {
	it := &Iterator{ctx: ctx, end: end, heads: make([]head, len(layers)), target: from, seeking: true}
	for _, l := range layers {
		if l.run != nil {
			it.cursors = append(it.cursors, &runCursor{run: l.run, end: end})
		} else {
			it.cursors = append(it.cursors, &memCursor{l.mem.pairs.Iter()})
		}
	}
	return it
}

// Seek makes Next go on from the first key at or after the given one.
func (it *Iterator) Seek(key string) { it.target, it.seeking = key, true }

// seek positions the cursors that must read side by side, so it costs the round trips of one.
func (it *Iterator) seek() error {
	var group errgroup.Group
	for i, c := range it.cursors {
		move := func() (err error) {
			it.heads[i].pair, it.heads[i].ok, err = c.seek(it.ctx, it.target)
			return err
		}
		if !c.cached(it.target) {
			group.Go(move)
		} else if err := move(); err != nil {
			_ = group.Wait()
			return err
		}
	}
	return group.Wait()
}

// Next moves to the next key, and reports whether there is one.
func (it *Iterator) Next() bool {
	if it.seeking && it.err == nil {
		it.seeking, it.err = false, it.seek()
	}
	for it.err == nil {
		least := it.end
		for i := range it.heads {
			if h := &it.heads[i]; h.ok && h.key < least {
				least = h.key
			}
		}
		if least == it.end {
			return false
		}
		if it.fold(least) && (it.current.op != opDelete || it.keepDeletes) {
			return it.err == nil
		}
	}
	return false
}

// fold takes key from every layer that has it, and reports whether anything is left of it.
func (it *Iterator) fold(key string) (stands bool) {
	for i, c := range it.cursors {
		h := &it.heads[i]
		if !h.ok || h.key != key || it.err != nil {
			continue
		}
		if stands {
			it.current, stands = it.current.over(h.op)
		} else {
			it.current, stands = h.pair, true
		}
		if len(it.end) == len(key)+1 && it.end[len(key)] == 0 && it.end[:len(key)] == key {
			h.ok = false // no key lies between this one and the end, so spare the next block's read
		} else {
			h.pair, h.ok, it.err = c.next(it.ctx)
		}
	}
	return stands
}

// Key is the current key. It pins its block in memory, so clone one that is kept.
func (it *Iterator) Key() string { return it.current.key }

// Value is the current value, which the caller must not change.
func (it *Iterator) Value() []byte { return it.current.value }

// Err is the error that ended the walk, if one did.
func (it *Iterator) Err() error { return it.err }
