package lsm

import (
	"context"
	"sort"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// run is a records.Run that can be read.
type run struct {
	*records.Run
	ssts                    []*sst
	size, pairs, tombstones int64
}

func openRun(objects *store.Store, caches *Caches, lake []byte, record *records.Run) *run {
	r := &run{Run: record}
	for _, s := range record.Ssts {
		r.ssts = append(r.ssts, &sst{Sst: s, object: sstObject(objects, lake, s.Key, s.Size), caches: caches})
		r.size += s.Size
		r.pairs += s.Pairs
		r.tombstones += s.Tombstones
	}
	return r
}

// find returns the position of the first SST whose keys reach key.
func (r *run) find(key string) int {
	return sort.Search(len(r.ssts), func(i int) bool { return string(r.ssts[i].LastKey) >= key })
}

// runCursor reads the pairs of a run that come before end.
type runCursor struct {
	run *run
	end string

	// The cursor is at pair blockAt, of the block that is at indexAt in the index of SST sstAt.
	sstAt, indexAt, blockAt int
	index, block            *block

	// walked counts the bytes read in sequence, and sets how far to fetch ahead of them.
	walked int64
	// fetchedTo is the offset in the current SST up to which that has been done.
	fetchedTo int64
}

// A scan that leaves its first block fetches this much ahead, and more as it goes on.
const (
	minReadAhead = 256 << 10
	maxReadAhead = 4 << 20
)

// isPastEnd reports whether there is no SST at a position, or it has no key before the cursor's end.
func (c *runCursor) isPastEnd(sstAt int) bool {
	return sstAt == len(c.run.ssts) || string(c.run.ssts[sstAt].FirstKey) >= c.end
}

func (c *runCursor) seek(ctx context.Context, key string) (pair, bool, error) {
	c.walked = 0
	return c.enter(ctx, c.run.find(key), key)
}

// enter moves to an SST's first pair at or after key.
func (c *runCursor) enter(ctx context.Context, sstAt int, key string) (_ pair, ok bool, err error) {
	c.sstAt = sstAt
	c.fetchedTo = 0
	if c.isPastEnd(sstAt) {
		return pair{}, false, nil
	}

	s := c.run.ssts[sstAt]
	c.index, err = s.index(ctx)
	if err != nil {
		return pair{}, false, err
	}
	c.indexAt = c.index.search(key)
	if c.indexAt == c.index.len() {
		return pair{}, false, damagedAt(s.object, "its index ends before its last key")
	}

	c.block, err = s.block(ctx, c.index.at(c.indexAt))
	if err != nil {
		return pair{}, false, err
	}
	c.blockAt = c.block.search(key)
	return c.block.at(c.blockAt), true, nil
}

func (c *runCursor) cached(key string) bool {
	sstAt := c.run.find(key)
	if c.isPastEnd(sstAt) {
		return true
	}

	s := c.run.ssts[sstAt]
	index, ok := s.decoded(s.IndexOffset)
	if !ok {
		return false
	}
	indexAt := index.search(key)
	if indexAt == index.len() {
		return false
	}
	offset, _ := blockPlace(index.at(indexAt))
	_, ok = s.decoded(offset)
	return ok
}

func (c *runCursor) next(ctx context.Context) (_ pair, ok bool, err error) {
	c.blockAt++
	if c.blockAt < c.block.len() {
		return c.block.at(c.blockAt), true, nil
	}
	c.indexAt++
	if c.indexAt == c.index.len() {
		return c.enter(ctx, c.sstAt+1, "")
	}

	c.readAhead()
	c.block, err = c.run.ssts[c.sstAt].block(ctx, c.index.at(c.indexAt))
	if err != nil {
		return pair{}, false, err
	}
	c.blockAt = 0
	return c.block.at(0), true, nil
}

// readAhead starts to fetch the blocks after the one that is about to be read, but none past the cursor's end.
func (c *runCursor) readAhead() {
	s := c.run.ssts[c.sstAt]
	offset, length := blockPlace(c.index.at(c.indexAt))
	c.walked += length
	window := min(maxReadAhead, minReadAhead+8*c.walked)

	_, isDecoded := s.decoded(offset)
	isWellAhead := c.fetchedTo > offset+window/2
	if isDecoded || isWellAhead {
		return
	}

	lastAt := min(c.index.search(c.end), c.index.len()-1)
	lastOffset, lastLength := blockPlace(c.index.at(lastAt))
	from := max(c.fetchedTo, offset+length)
	to := min(offset+window, lastOffset+lastLength)
	c.fetchedTo = offset + window
	if to > from {
		s.caches.Bytes.Prefetch(s.object, from, to-from)
	}
}
