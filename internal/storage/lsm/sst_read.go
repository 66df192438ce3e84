package lsm

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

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
	return &Caches{Bytes: bytes, blocks: memo.New[blockKey, *block](memory)}
}

// sst is a records.Sst that can be read.
type sst struct {
	*records.Sst
	object *blockcache.Object
	caches *Caches
}

func sstObject(objects *store.Store, lake []byte, key string, size int64) *blockcache.Object {
	return blockcache.NewObject(blockcache.Source{Store: objects, Key: key, Size: size, Lake: string(lake)})
}

// smallSST is the size up to which the read of an index fetches the whole table.
const smallSST = 512 << 10

func (s *sst) index(ctx context.Context) (*block, error) {
	return s.load(ctx, frameIndex, s.IndexOffset, s.Size-s.IndexOffset)
}

// block returns the block that a pair of the index stands for.
func (s *sst) block(ctx context.Context, indexed pair) (*block, error) {
	offset, length := blockPlace(indexed)
	b, err := s.load(ctx, frameBlock, offset, length)
	if err != nil {
		return nil, err
	}
	if b.len() == 0 || b.at(b.len()-1).key != indexed.key {
		return nil, damagedAt(s.object, "the block at byte %d is not the one in the index", offset)
	}
	return b, nil
}

// blockPlace decodes a pair of the index. A malformed one gives a place that read refuses.
func blockPlace(indexed pair) (offset, length int64) {
	at, n := binary.Uvarint(indexed.value)
	size, _ := binary.Uvarint(indexed.value[max(n, 0):])
	return int64(at), int64(size)
}

// decoded returns the block, or the index, at an offset if that is in the cache.
func (s *sst) decoded(offset int64) (*block, bool) {
	return s.caches.blocks.Get(blockKey{sst: s.Key, offset: offset})
}

func (s *sst) load(ctx context.Context, kind frameKind, offset, length int64) (*block, error) {
	if b, ok := s.decoded(offset); ok {
		return b, nil
	}
	return s.caches.blocks.Load(ctx, blockKey{sst: s.Key, offset: offset}, func() (*block, int64, error) {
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
		return nil, damagedAt(s.object, "a block of %d bytes at %d cannot be", length, offset)
	}
	from, span := offset, length
	if kind == frameIndex && s.Size <= smallSST {
		from, span = 0, s.Size
	}

	pieces, err := s.caches.Bytes.Read(ctx, s.object, from, span)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, fmt.Errorf("%s: %w", s.object, ErrStale)
	case errors.Is(err, store.ErrSize), errors.Is(err, blockcache.ErrDamaged):
		return nil, damaged("%v", err)
	case err != nil:
		return nil, err
	}

	fetched := bytes.Join(pieces, nil)
	b, err := decodeBlock(kind, fetched[offset-from:][:length])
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
