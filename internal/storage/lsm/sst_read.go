package lsm

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// ErrStale means that an SST of a view is gone. Reader.Reload gives a view without it.
var ErrStale = errors.New("an SST is missing")

// Caches are what views read through. Several roots may share them.
type Caches struct {
	Bytes  *blockcache.Cache
	blocks *memo.Cache[blockKey, *block]
}

type blockKey struct {
	sst    string // unique across roots, by its random part
	offset int64
}

// NewCaches adds a cache of decoded blocks, of the given size, to a block cache.
func NewCaches(bytes *blockcache.Cache, memory int64) *Caches {
	return &Caches{bytes, memo.New[blockKey, *block](memory)}
}

// run is a records.Run that can be read.
type run struct {
	*records.Run
	ssts                    []*sst
	size, pairs, tombstones int64
}

type sst struct {
	*records.Sst
	object *blockcache.Object
	caches *Caches
}

func openRun(objects *store.Store, caches *Caches, lake []byte, record *records.Run) *run {
	r := &run{Run: record}
	for _, s := range record.Ssts {
		r.ssts = append(r.ssts, &sst{s, sstObject(objects, lake, s.Key, s.Size), caches})
		r.size, r.pairs, r.tombstones = r.size+s.Size, r.pairs+s.Pairs, r.tombstones+s.Tombstones
	}
	return r
}

func sstObject(objects *store.Store, lake []byte, key string, size int64) *blockcache.Object {
	return blockcache.NewObject(blockcache.Source{Store: objects, Key: key, Size: size, Lake: string(lake)})
}

// smallSST is the size up to which the read of an index fetches the whole table.
const smallSST = 512 << 10

func (s *sst) index(ctx context.Context) (*block, error) {
	return s.load(ctx, frameIndex, s.IndexOffset, s.Size-s.IndexOffset)
}

func (s *sst) block(ctx context.Context, indexed pair) (*block, error) {
	offset, length := blockPlace(indexed)
	b, err := s.load(ctx, frameBlock, offset, length)
	if err == nil && (b.len() == 0 || b.at(b.len()-1).key != indexed.key) {
		return nil, fmt.Errorf("%s: %w", s.object, damaged("the block at byte %d is not the one in the index", offset))
	}
	return b, err
}

func blockPlace(indexed pair) (offset, length int64) {
	at, n := binary.Uvarint(indexed.value)
	size, _ := binary.Uvarint(indexed.value[max(n, 0):])
	return int64(at), int64(size)
}

func (s *sst) load(ctx context.Context, kind frameKind, offset, length int64) (*block, error) {
	key := blockKey{s.Key, offset}
	if b, ok := s.caches.blocks.Get(key); ok {
		return b, nil
	}
	return s.caches.blocks.Load(ctx, key, func() (*block, int64, error) {
		b, err := s.read(ctx, kind, offset, length)
		if errors.Is(err, ErrDamaged) { // the fault may have been on the way
			b, err = s.read(ctx, kind, offset, length)
		}
		if err != nil {
			return nil, 0, err
		}
		return b, b.cost(), nil
	})
}

func (s *sst) read(ctx context.Context, kind frameKind, offset, length int64) (*block, error) {
	if length <= 0 || length > maxFrame || offset < 0 || offset > s.Size-length {
		return nil, fmt.Errorf("%s: %w", s.object, damaged("a block of %d bytes at %d cannot be", length, offset))
	}
	from, span := offset, length
	if kind == frameIndex && s.Size <= smallSST {
		from, span = 0, s.Size
	}
	pieces, err := s.caches.Bytes.Read(ctx, s.object, from, span)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("%s: %w", s.object, ErrStale)
	} else if errors.Is(err, store.ErrSize) || errors.Is(err, blockcache.ErrDamaged) {
		return nil, damaged("%v", err)
	} else if err != nil {
		return nil, err
	}
	b, err := decodeBlock(kind, bytes.Join(pieces, nil)[offset-from:][:length])
	if err != nil {
		s.caches.Bytes.Forget(s.object, from, span)
		return nil, fmt.Errorf("%s, at byte %d: %w", s.object, offset, err)
	}
	return b, nil
}

func decodeBlock(kind frameKind, frame []byte) (*block, error) {
	payload, err := openFrame(kind, frame)
	if err != nil {
		return nil, err
	}
	return parseBlock(payload)
}

// find returns the position of the first SST whose keys reach key.
func (r *run) find(key string) int {
	return sort.Search(len(r.ssts), func(i int) bool { return string(r.ssts[i].LastKey) >= key })
}

// runCursor reads the pairs of a run that come before end.
type runCursor struct {
	run *run
	end string

	sst, indexAt, blockAt int
	index, block          *block
	// walked counts the bytes read in sequence, and sets how far to fetch ahead of them.
	walked, fetchedTo int64
}

// A scan that leaves its first block fetches this much ahead, and more as it goes on.
const (
	minReadAhead = 256 << 10
	maxReadAhead = 4 << 20
)

func (c *runCursor) seek(ctx context.Context, key string) (pair, bool, error) {
	c.walked, c.fetchedTo = 0, 0
	return c.enter(ctx, c.run.find(key), key)
}

func (c *runCursor) enter(ctx context.Context, sst int, key string) (p pair, ok bool, err error) {
	if c.sst = sst; sst == len(c.run.ssts) || string(c.run.ssts[sst].FirstKey) >= c.end {
		return pair{}, false, nil
	}
	s := c.run.ssts[sst]
	if c.index, err = s.index(ctx); err != nil {
		return pair{}, false, err
	}
	if c.indexAt = c.index.search(key); c.indexAt == c.index.len() {
		return pair{}, false, fmt.Errorf("%s: %w", s.object, damaged("its index ends before its last key"))
	}
	if c.block, err = s.block(ctx, c.index.at(c.indexAt)); err != nil {
		return pair{}, false, err
	}
	c.blockAt = c.block.search(key)
	return c.block.at(c.blockAt), true, nil
}

// cached reports whether a seek to key would need no read.
func (c *runCursor) cached(key string) bool {
	at := c.run.find(key)
	if at == len(c.run.ssts) || string(c.run.ssts[at].FirstKey) >= c.end {
		return true
	}
	s := c.run.ssts[at]
	index, ok := s.caches.blocks.Get(blockKey{s.Key, s.IndexOffset})
	if !ok || index.search(key) == index.len() {
		return false
	}
	offset, _ := blockPlace(index.at(index.search(key)))
	_, ok = s.caches.blocks.Get(blockKey{s.Key, offset})
	return ok
}

func (c *runCursor) next(ctx context.Context) (p pair, ok bool, err error) {
	if c.blockAt++; c.blockAt < c.block.len() {
		return c.block.at(c.blockAt), true, nil
	}
	if c.indexAt++; c.indexAt == c.index.len() {
		c.fetchedTo = 0
		return c.enter(ctx, c.sst+1, "")
	}
	c.readAhead()
	if c.block, err = c.run.ssts[c.sst].block(ctx, c.index.at(c.indexAt)); err != nil {
		return pair{}, false, err
	}
	c.blockAt = 0
	return c.block.at(0), true, nil
}

func (c *runCursor) readAhead() {
	s := c.run.ssts[c.sst]
	offset, length := blockPlace(c.index.at(c.indexAt))
	c.walked += length
	window := min(maxReadAhead, minReadAhead+8*c.walked)
	if _, decoded := s.caches.blocks.Get(blockKey{s.Key, offset}); decoded || c.fetchedTo > offset+window/2 {
		return
	}
	lastOffset, lastLength := blockPlace(c.index.at(min(c.index.search(c.end), c.index.len()-1)))
	from, to := max(c.fetchedTo, offset+length), min(offset+window, lastOffset+lastLength)
	if c.fetchedTo = offset + window; to > from {
		s.caches.Bytes.Prefetch(s.object, from, to-from)
	}
}
