package blockcache

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

func TestHowRangesBecomeRequests(t *testing.T) {
	f := newFixture(t)
	a := f.object("a", 80*BlockSize)
	b := f.object("b", 4*BlockSize)
	fine := f.objectInBlocks("fine", BlockSize, PageSize)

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
		{"backwards", []Extent{blocksOf(a, 2, 3), blocksOf(a, 0, 2)}, "a[0:3]"},
		{"a gap that costs less than a request", []Extent{{Object: fine, Length: 1}, {Object: fine, Offset: 3 * PageSize, Length: 1}}, "fine[0:0.25]"},
		{"a long one", []Extent{blocksOf(a, 1, 70)}, "a[1:33] a[33:65] a[65:70]"},
		{"neighbours that are long together", []Extent{blocksOf(a, 0, 20), blocksOf(a, 20, 40)}, "a[0:32] a[32:40]"},
		{"zeros, nothing, and past the end", []Extent{blocksOf(nil, 0, 1), blocksOf(a, 1, 1), blocksOf(b, 3, 5)}, ""},
	} {
		requests := requestsFor(wishesFor(test.ranges, 0), 32*BlockSize)
		assert.Equal(t, test.name, spellExtents(requests), test.want)
	}
}

func TestAFullQueueDropsWhatComesLater(t *testing.T) {
	f := newFixture(t)
	cache := f.open("", 0)
	stallPrefetcher(cache)
	huge := NewObject(Source{Store: f.objects, Key: "huge", Size: 1 << 50})

	cache.Prefetch(huge, 0, huge.source.Size)
	assert.Equal(t, "requests", len(cache.ahead.queue), maxQueued)
	assert.Equal(t, "the first", spellExtents([]Extent{cache.ahead.queue[0].Extent}), "huge[0:16]")
}

func TestRequestsGoInTheOrderInWhichTheyAreNeeded(t *testing.T) {
	f := newFixture(t)
	a := f.object("a", 9*BlockSize)
	b := f.object("b", 9*BlockSize)

	wishes := []wish{{blocksOf(a, 0, 1), 3}, {blocksOf(b, 1, 2), 1}, {blocksOf(a, 4, 5), 2}, {blocksOf(a, 5, 6), 0}}
	assert.Equal(t, "the order", spellExtents(requestsFor(wishes, 32*BlockSize)), "a[4:6] b[1:2] a[0:1]")
}

func TestUrgentRangesGoFirst(t *testing.T) {
	inFakeTime(t, func(f *fixture) {
		cache := f.open("", 0)
		stallPrefetcher(cache)
		a := f.object("a", 9*BlockSize)
		cache.ahead.add(wishesFor([]Extent{blocksOf(a, 0, 1)}, 0), nil)
		cache.ahead.addUrgent([]Extent{blocksOf(a, 8, 9)}, nil)
		f.backend.before = func(int64) { time.Sleep(time.Millisecond) }

		cache.ahead.mu.Lock()
		cache.ahead.streams--
		cache.ahead.startWhatFits()
		cache.ahead.mu.Unlock()
		synctest.Wait()
		assert.Equal(f, "with room for one request", f.takeRequests(), "a[8:9]")
		time.Sleep(time.Second)
	})
}

func TestWhatALinkIsWorth(t *testing.T) {
	const delay = 30 * time.Millisecond
	for _, test := range []struct {
		name        string
		link        store.Link
		window, gap int64
	}{
		{"unknown", store.Link{}, minWindow, minGap},
		{"10 Mbit", store.Link{Delay: delay, Bandwidth: 1.25e6}, minWindow, minGap},
		{"1 Gbit", store.Link{Delay: delay, Bandwidth: 125e6}, 15e6, 125e3},
	} {
		assert.Equal(t, test.name+": the window", windowOf(test.link), test.window)
		assert.Equal(t, test.name+": the gap", gapOf(test.link), test.gap)
	}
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
		assert.Equal(f, "bytes in flight", cache.Counts().Prefetched*BlockSize, minWindow)

		start := time.Now()
		f.read(cache, blocksOf(a, 159, 160))
		assert.Equal(f, "the fake time that the reader waited", time.Since(start), latency)
	})
}

func TestPrefetchingUsesSoManyStreamsAndThenStops(t *testing.T) {
	const ranges = prefetchStreams + 6
	inFakeTime(t, func(f *fixture) {
		cache := f.open("", 0)
		a := f.objectInBlocks("a", 2*ranges*BlockSize, PageSize)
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
		assert.Equal(f, "streams left", cache.ahead.streams, 0)
	})
}
