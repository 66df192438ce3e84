package blockcache

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

func TestHowRangesBecomeRequests(t *testing.T) {
	f := newFixture(t)
	a := f.object("a", 80*BlockSize)
	b := f.object("b", 4*BlockSize)

	for _, test := range []struct {
		name   string
		ranges []Extent
		want   string
	}{
		{"whole blocks", []Extent{{Object: a, Offset: BlockSize - 1, Length: 2}}, "a[0:2]"},
		{"neighbours", []Extent{blocksOf(a, 0, 2), blocksOf(a, 2, 3)}, "a[0:3]"},
		{"overlapping", []Extent{blocksOf(a, 0, 2), blocksOf(a, 1, 3)}, "a[0:3]"},
		{"one inside another", []Extent{blocksOf(a, 0, 4), blocksOf(a, 1, 2)}, "a[0:4]"},
		{"a gap", []Extent{blocksOf(a, 0, 2), blocksOf(a, 3, 4)}, "a[0:2] a[3:4]"},
		{"backwards", []Extent{blocksOf(a, 2, 3), blocksOf(a, 0, 2)}, "a[2:3] a[0:2]"},
		{"two objects", []Extent{blocksOf(a, 0, 2), blocksOf(b, 2, 3)}, "a[0:2] b[2:3]"},
		{"a long one", []Extent{blocksOf(a, 1, 70)}, "a[1:33] a[33:65] a[65:70]"},
		{"neighbours that are long together", []Extent{blocksOf(a, 0, 20), blocksOf(a, 20, 40)}, "a[0:32] a[32:40]"},
		{"zeros, nothing, and past the end", []Extent{blocksOf(nil, 0, 1), blocksOf(a, 1, 1), blocksOf(b, 3, 5)}, ""},
	} {
		cache := f.open("", 0)
		stallPrefetcher(cache)
		cache.ahead.add(test.ranges)
		assert.Equal(t, test.name, spellExtents(cache.ahead.queue), test.want)
	}
}

func TestAFullQueueDropsWhatComesLater(t *testing.T) {
	f := newFixture(t)
	cache := f.open("", 0)
	stallPrefetcher(cache)
	huge := NewObject(Source{Store: f.objects, Key: "huge", Size: 1 << 50})

	cache.Prefetch(huge, 0, huge.source.Size)
	assert.Equal(t, "requests", len(cache.ahead.queue), maxQueued)
	assert.Equal(t, "the first", spellExtents(cache.ahead.queue[:1]), "huge[0:32]")
}

func TestUrgentRangesGoFirst(t *testing.T) {
	f := newFixture(t)
	cache := f.open("", 0)
	stallPrefetcher(cache)
	a := f.object("a", 9*BlockSize)
	cache.ahead.add([]Extent{blocksOf(a, 0, 1), blocksOf(a, 2, 3)})
	cache.ahead.addUrgent([]Extent{blocksOf(a, 8, 9), blocksOf(a, 6, 7)})

	var order []Extent
	for range 4 {
		request, _ := cache.ahead.nextOrRetire()
		order = append(order, request)
	}
	assert.Equal(t, "the order", spellExtents(order), "a[8:9] a[6:7] a[0:1] a[2:3]")
}

func TestAPrefetchSkipsWhatIsCachedOrInFlight(t *testing.T) {
	inFakeTime(t, func(f *fixture) {
		dir := f.TempDir()
		a := f.object("a", 8*BlockSize)
		earlier := f.open(dir, 1<<30)
		f.read(earlier, blocksOf(a, 3, 4))
		earlier.Close()

		cache := f.open(dir, 1<<30)
		cache.Remember(a, f.data[a][:BlockSize])
		f.backend.before = func(int64) { time.Sleep(time.Millisecond) }
		go f.read(cache, blocksOf(a, 5, 6))
		synctest.Wait()
		f.takeRequests()

		cache.Prefetch(a, 0, a.source.Size)
		time.Sleep(time.Second)
		assert.Equal(f, "requests", f.takeRequests(), "a[1:3] a[4:5] a[6:8]")

		f.readWhole(cache, a)
		assert.Equal(f, "counts", cache.Counts(), Counts{Memory: 2, Disk: 1, Store: 1 + 5, Prefetched: 5})
	})
}

func TestPrefetchingLeavesRoomForAReader(t *testing.T) {
	const latency = 10 * time.Millisecond
	inFakeTime(t, func(f *fixture) {
		cache := f.open("", 0)
		a := f.object("a", 160*BlockSize)
		f.backend.before = func(int64) { time.Sleep(latency) }

		cache.Prefetch(a, 0, a.source.Size)
		synctest.Wait()
		assert.Equal(f, "blocks in flight, of room for 128", cache.Counts().Prefetched, 96)

		start := time.Now()
		f.read(cache, blocksOf(a, 159, 160))
		assert.Equal(f, "the fake time that the reader waited", time.Since(start), latency)
	})
}

func TestPrefetchingUsesSoManyStreamsAndThenStops(t *testing.T) {
	const ranges = prefetchStreams + 6
	inFakeTime(t, func(f *fixture) {
		cache := f.open("", 0)
		a := f.object("a", 2*ranges*BlockSize)
		f.backend.before = func(int64) { time.Sleep(time.Millisecond) }

		for i := range int64(ranges) {
			cache.Prefetch(a, 2*i*BlockSize, 1)
		}
		synctest.Wait()
		assert.Equal(f, "requests at once", f.objects.Counts.Gets.Load(), prefetchStreams)

		time.Sleep(time.Second)
		assert.Equal(f, "requests in all", f.objects.Counts.Gets.Load(), ranges)

		cache.ahead.mu.Lock()
		defer cache.ahead.mu.Unlock()
		assert.Equal(f, "workers left", cache.ahead.workers, 0)
	})
}
