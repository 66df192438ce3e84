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
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

// watched is a store whose reads can be held or spoilt.
type watched struct {
	storetest.Memory
	before func(offset int64)
}

func (w *watched) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	if w.before != nil {
		w.before(offset)
	}
	return w.Memory.Get(ctx, key, offset, length)
}

type fixture struct {
	*testing.T
	backend watched
	objects *store.Store
	data    map[*Object][]byte
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, data: map[*Object][]byte{}}
	location, _ := store.Parse("s3://memory/lake")
	f.objects = store.New(location, &f.backend)
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) object(lake, key string, size int) *Object {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(lake + key))).Read(data)
	f.check(f.objects.PutBytes(f.Context(), key, data))
	object := NewObject(Source{Store: f.objects, Key: key, Size: int64(size), Lake: lake, Checksums: func(_ context.Context, first, count int64) (sums []uint32, _ error) {
		for block := range slices.Chunk(data[first*BlockSize:min((first+count)*BlockSize, int64(size))], BlockSize) {
			sums = append(sums, Checksum(block))
		}
		return sums, nil
	}})
	f.data[object] = data
	return object
}

func (f *fixture) open(dir string, diskSize int64) *Cache {
	cache, err := New(Options{Memory: 32 << 20, Dir: dir, DiskSize: diskSize, Logger: slog.New(slog.DiscardHandler)})
	f.check(err)
	f.Cleanup(cache.Close)
	return cache
}

// read checks a range, and returns how many requests were made meanwhile.
func (f *fixture) read(cache *Cache, object *Object, offset, length int64) int64 {
	f.Helper()
	before := f.objects.Counts.Gets.Load()
	if pieces, err := cache.Read(f.Context(), object, offset, length); err != nil || !bytes.Equal(slices.Concat(pieces...), f.data[object][offset:][:length]) {
		f.Errorf("%d bytes at %d of %s are wrong: %v", length, offset, object, err)
	}
	return f.objects.Counts.Gets.Load() - before
}

// session reads whole objects through a cache of its own, as one life of a mount would.
func (f *fixture) session(dir string, diskSize int64, objects ...*Object) Counts {
	f.Helper()
	cache := f.open(dir, diskSize)
	for _, object := range objects {
		f.read(cache, object, 0, object.source.Size)
	}
	cache.Close()
	return cache.Counts()
}

func (f *fixture) equal(what string, got, want int64) {
	f.Helper()
	if got != want {
		f.Errorf("%s: got %d, want %d", what, got, want)
	}
}

func diskUsage(dir string) (size int64) {
	paths, _ := filepath.Glob(dir + "/blocks/*")
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
	}
	return size
}

func TestMissesCoalesceAndNeighboursMerge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		cache, object := f.open("", 0), f.object("", "a", 1<<20)
		f.backend.before = func(int64) { time.Sleep(time.Millisecond) }
		var readers sync.WaitGroup
		for range 16 {
			readers.Go(func() { f.read(cache, object, 100, 5*BlockSize) })
		}
		readers.Wait()
		f.equal("requests for 16 readers of 6 blocks", f.objects.Counts.Gets.Load(), 1)
		f.equal("requests for a repeat", f.read(cache, object, 0, 6*BlockSize), 0)
		f.equal("blocks from memory", cache.Counts().Memory, 6)
	})
}

func TestAReaderWhoGivesUpFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		cache, object := f.open("", 0), f.object("", "a", 100)
		f.backend.before = func(int64) { time.Sleep(100 * time.Millisecond) }
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := cache.Read(ctx, object, 0, 100); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		f.equal("further requests", f.read(cache, object, 0, 100), 0)
	})
}

func TestASlowRequestIsHedged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		cache, object := f.open("", 0), f.object("", "a", 41*BlockSize)
		var stall sync.Mutex
		f.backend.before = func(offset int64) {
			if offset == 40*BlockSize && stall.TryLock() {
				time.Sleep(5 * time.Second)
			}
		}
		start := time.Now()
		for block := range int64(41) {
			f.read(cache, object, block*BlockSize, 1)
		}
		f.equal("fake time taken", int64(time.Since(start)), int64(minHedgeDelay))
		time.Sleep(5 * time.Second)
	})
}

func TestTheDiskSurvivesARestartAndMendsItself(t *testing.T) {
	f, dir := newFixture(t), t.TempDir()
	object := f.object("", "a", 10*BlockSize-7)
	f.equal("blocks from the store", f.session(dir, 1<<30, object).Store, 10)
	f.equal("blocks from the disk", f.session(dir, 1<<30, object).Disk, 10)

	segments, _ := filepath.Glob(dir + "/blocks/*-0")
	content, err := os.ReadFile(segments[0])
	f.check(err)
	content[len(content)/2] ^= 1
	f.check(os.WriteFile(segments[0], content[:len(content)-1], 0o600))
	if counts := f.session(dir, 1<<30, object); counts.Damaged != 2 || counts.Store != 2 {
		t.Errorf("after a flip and a cut: %+v", counts)
	}
	f.equal("blocks from the mended disk", f.session(dir, 1<<30, object).Disk, 10)
	f.equal("blocks of another lake at the same URL", f.session(dir, 1<<30, f.object("other", "a", 10*BlockSize-7)).Store, 10)
}

func TestTheLeastRecentlyUsedIsEvictedUnlessItIsBeingRead(t *testing.T) {
	const limit = 5 << 20
	f, dir := newFixture(t), t.TempDir()
	var objects []*Object
	path := func(i int) string { return (&disk{dir: dir + "/blocks"}).path(blockID{objects[i].id, 0}) }
	for i := range 4 {
		objects = append(objects, f.object("", fmt.Sprint(i), 1<<20))
		f.session(dir, limit, objects[i])
		f.check(os.Chtimes(path(i), time.Time{}, time.Unix(int64(1+i), 0)))
	}
	f.session(dir, limit, objects[0])
	(&disk{dir: dir + "/blocks"}).withSegment(blockID{objects[1].id, 0}, func(int, *segmentSums) { f.session(dir, limit, f.object("", "new", 1<<20)) })
	for i, kept := range []bool{true, true, false, true} {
		if _, err := os.Stat(path(i)); (err == nil) != kept {
			t.Errorf("object %d: kept should be %t: %v", i, kept, err)
		}
	}
}

func TestCachesShareAFolderThatMayVanish(t *testing.T) {
	const limit = 3 << 20
	f, dir := newFixture(t), t.TempDir()
	var objects []*Object
	for i := range 12 {
		objects = append(objects, f.object("", fmt.Sprint(i), 1<<20+i))
	}
	for _, vanishes := range []bool{true, false} {
		var mounts sync.WaitGroup
		for mount := range uint64(4) {
			cache, random := f.open(dir, limit), rand.New(rand.NewPCG(mount, 0))
			mounts.Go(func() {
				defer cache.Close()
				for i := range 100 {
					offset := random.Int64N(1 << 20)
					if f.read(cache, objects[random.IntN(len(objects))], offset, random.Int64N(1<<20-offset)); vanishes && i == 50 {
						_ = os.RemoveAll(dir) // the others are writing to it
					}
				}
			})
		}
		mounts.Wait()
	}
	if used := diskUsage(dir); used > limit || used == 0 {
		t.Errorf("the cache has %d bytes", used)
	}
}

func TestBadBytesFromTheStoreAreAnErrorAndAreNotKept(t *testing.T) {
	f := newFixture(t)
	cache, object := f.open(t.TempDir(), 1<<30), f.object("", "a", 100)
	for _, bad := range [][]byte{make([]byte, 100), append(bytes.Clone(f.data[object]), 0)} {
		f.check(f.objects.PutBytes(t.Context(), "a", bad))
		if _, err := cache.Read(t.Context(), object, 0, 10); !errors.Is(err, ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
	f.check(f.objects.PutBytes(t.Context(), "a", f.data[object]))
	f.read(cache, object, 0, 100)
}

func TestAFileIsItsExtents(t *testing.T) {
	f := newFixture(t)
	cache, objects := f.open("", 0), []*Object{nil, f.object("", "a", 400_000), f.object("", "b", 400_000)}
	f.data[nil] = make([]byte, 400_000)
	rapid.Check(t, func(t *rapid.T) {
		var extents []Extent
		var want []byte
		for _, object := range rapid.SliceOfN(rapid.SampledFrom(objects), 0, 5).Draw(t, "objects") {
			extent := Extent{object, rapid.Int64Range(0, 200_000).Draw(t, "offset"), rapid.Int64Range(0, 200_000).Draw(t, "length")}
			extents, want = append(extents, extent), append(want, f.data[object][extent.Offset:extent.end()]...)
		}
		offset, length := rapid.IntRange(0, len(want)).Draw(t, "from"), rapid.IntRange(0, len(want)+9).Draw(t, "count")
		pieces, err := cache.NewFile(extents).Read(t.Context(), int64(offset), int64(length))
		if err != nil || !bytes.Equal(slices.Concat(pieces...), want[offset:min(offset+length, len(want))]) {
			t.Fatalf("wrong bytes: %v", err)
		}
	})
}
