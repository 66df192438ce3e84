package blockcache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

// watched is a store that notes its reads, and lets a test hold them up.
type watched struct {
	storetest.Memory
	before func(offset int64)

	mu       sync.Mutex
	requests []string
	// latency and bandwidth, if set, are those of a link that the replies share. It is busy until freeAt.
	latency   time.Duration
	bandwidth float64
	freeAt    time.Time
}

func (w *watched) slowDown(latency time.Duration, bandwidth float64) {
	w.latency = latency
	w.bandwidth = bandwidth
}

// arrival is when a reply has crossed the link. The caller holds w.mu.
func (w *watched) arrival(length int64) time.Time {
	if w.bandwidth == 0 {
		return time.Now()
	}
	start := time.Now().Add(w.latency)
	if w.freeAt.After(start) {
		start = w.freeAt
	}
	w.freeAt = start.Add(time.Duration(float64(length) / w.bandwidth * float64(time.Second)))
	return w.freeAt
}

func (w *watched) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	w.mu.Lock()
	w.requests = append(w.requests, spellRange(key, offset, length))
	arrival := w.arrival(length)
	w.mu.Unlock()

	time.Sleep(time.Until(arrival))
	if w.before != nil {
		w.before(offset)
	}
	return w.Memory.Get(ctx, key, offset, length)
}

// spellRange counts in blocks, so a[2:5] is blocks 2, 3 and 4 of the object a.
func spellRange(key string, offset, length int64) string {
	return fmt.Sprintf("%s[%g:%g]", key, float64(offset)/BlockSize, float64(offset+length)/BlockSize)
}

func spellExtents(extents []Extent) string {
	var all []string
	for _, extent := range extents {
		all = append(all, spellRange(extent.Object.source.Key, extent.Offset, extent.Length))
	}
	return strings.Join(all, " ")
}

// blocksOf is the extent that spellRange would call object[first:end].
func blocksOf(object *Object, first, end int64) Extent {
	return Extent{Object: object, Offset: first * BlockSize, Length: (end - first) * BlockSize}
}

type fixture struct {
	*testing.T
	backend watched
	objects *Store
	data    map[*Object][]byte
	log     bytes.Buffer
	logger  *slog.Logger
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, data: map[*Object][]byte{}}
	location, err := store.Parse("s3://memory/lake")
	f.check(err)
	f.objects = store.New(location, &f.backend)
	f.logger = slog.New(slog.NewTextHandler(&f.log, nil))
	return f
}

// inFakeTime runs a test in which time passes only when every goroutine is waiting.
func inFakeTime(t *testing.T, test func(f *fixture)) {
	synctest.Test(t, func(t *testing.T) { test(newFixture(t)) })
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) is(err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Errorf("got %v, want %v", err, want)
	}
}

// object stores random bytes that follow from the key.
func (f *fixture) object(key string, size int64) *Object {
	return f.objectInBlocks(key, size, BlockSize)
}

func (f *fixture) objectInBlocks(key string, size, blockSize int64) *Object {
	data := make([]byte, size)
	_, err := rand.NewChaCha8(sha256.Sum256([]byte(key))).Read(data)
	f.check(err)
	f.check(f.objects.PutBytes(f.Context(), key, data))

	var sums []uint32
	for block := range slices.Chunk(data, int(blockSize)) {
		sums = append(sums, Checksum(block))
	}
	checksums := func(_ context.Context, first, count int64) ([]uint32, error) { return sums[first:][:count], nil }

	object := NewObject(Source{Store: f.objects, Key: key, Size: size, Checksums: checksums, BlockSize: blockSize})
	f.data[object] = data
	return object
}

// variant is the same object with something else on record.
func (f *fixture) variant(object *Object, change func(*Source)) *Object {
	source := object.source
	change(&source)
	changed := NewObject(source)
	f.data[changed] = f.data[object]
	return changed
}

// open returns a cache whose requests have up to 32 blocks, and whose scans run up to 128 blocks ahead.
func (f *fixture) open(dir string, diskSize int64) *Cache {
	cache, err := New(Options{Memory: 32 << 20, Dir: dir, DiskSize: diskSize, Logger: f.logger})
	f.check(err)
	f.Cleanup(cache.Close)
	return cache
}

// read sees that a range has the right bytes.
func (f *fixture) read(cache *Cache, extent Extent) {
	f.Helper()
	pieces, err := cache.Read(f.Context(), extent.Object, extent.Offset, extent.Length)
	if err != nil {
		f.Error(err)
		return
	}

	if !bytes.Equal(slices.Concat(pieces...), f.data[extent.Object][extent.Offset:extent.end()]) {
		f.Errorf("%s has the wrong bytes", spellExtents([]Extent{extent}))
	}
}

func (f *fixture) readWhole(cache *Cache, object *Object) {
	f.Helper()
	f.read(cache, Extent{Object: object, Length: object.source.Size})
}

// takeRequests spells, in sorted order, the requests since it was last called.
func (f *fixture) takeRequests() string {
	f.backend.mu.Lock()
	defer f.backend.mu.Unlock()
	requests := f.backend.requests
	f.backend.requests = nil

	slices.Sort(requests)
	return strings.Join(requests, " ")
}

// session reads whole objects through a cache of its own, as one life of a mount would.
func (f *fixture) session(dir string, diskSize int64, objects ...*Object) Counts {
	f.Helper()
	cache := f.open(dir, diskSize)
	for _, object := range objects {
		f.readWhole(cache, object)
	}
	cache.Close()
	return cache.Counts()
}

// stallPrefetcher makes a prefetcher think that all its streams are busy, so that what it is asked for stays in its queues.
func stallPrefetcher(cache *Cache) { cache.ahead.streams = prefetchStreams }
