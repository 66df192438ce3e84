package blockcache

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

func TestAReadAsksOnlyForTheBlocksThatItLacks(t *testing.T) {
	f := newFixture(t)
	cache := f.open("", 0)
	a := f.object("a", 50*BlockSize+BlockSize/2)

	for _, step := range []struct {
		name     string
		read     Extent
		requests string
	}{
		{"nothing", blocksOf(a, 3, 3), ""},
		{"one byte", Extent{Object: a, Offset: 2*BlockSize + 9, Length: 1}, "a[2:3]"},
		{"across an edge", Extent{Object: a, Offset: 5*BlockSize - 1, Length: 2}, "a[4:6]"},
		{"around those", blocksOf(a, 0, 8), "a[0:2] a[3:4] a[6:8]"},
		{"again", blocksOf(a, 0, 8), ""},
		{"more than a request may have", blocksOf(a, 10, 50), "a[10:42] a[42:50]"},
		{"the short last block", Extent{Object: a, Offset: 50 * BlockSize, Length: 1}, "a[50:50.5]"},
	} {
		f.read(cache, step.read)
		assert.Equal(t, step.name, f.takeRequests(), step.requests)
	}
	assert.Equal(t, "counts", cache.Counts(), Counts{Memory: 3 + 8, Store: 8 + 40 + 1})
}

func TestReadersShareARequestThatIsUnderWay(t *testing.T) {
	inFakeTime(t, func(f *fixture) {
		cache := f.open("", 0)
		a := f.object("a", 9*BlockSize)
		f.backend.before = func(int64) { time.Sleep(time.Millisecond) }

		var readers sync.WaitGroup
		for _, extent := range []Extent{blocksOf(a, 2, 6), blocksOf(a, 2, 6), blocksOf(a, 3, 4), blocksOf(a, 0, 9)} {
			readers.Go(func() { f.read(cache, extent) })
			synctest.Wait()
		}
		readers.Wait()
		assert.Equal(f, "requests", f.takeRequests(), "a[0:2] a[2:6] a[6:9]")
	})
}

func TestAReaderWhoGivesUpFailsNoOther(t *testing.T) {
	inFakeTime(t, func(f *fixture) {
		cache := f.open("", 0)
		a := f.object("a", BlockSize)
		f.backend.before = func(int64) { time.Sleep(100 * time.Millisecond) }

		ctx, cancel := context.WithTimeout(f.Context(), time.Millisecond)
		defer cancel()
		_, err := cache.Read(ctx, a, 0, 100)
		f.is(err, context.DeadlineExceeded)

		f.readWhole(cache, a)
		assert.Equal(f, "requests", f.takeRequests(), "a[0:1]")
	})
}

func TestWhichRequestsAreHedged(t *testing.T) {
	const stall = 5 * time.Second
	for _, test := range []struct {
		name        string
		earlier     int64
		usual, want time.Duration
	}{
		{"on a fast store", hedgeShare, 0, minHedgeDelay},
		{"on a slow store", hedgeShare, 100 * time.Millisecond, hedgeFactor * 100 * time.Millisecond},
		{"too early for its share", hedgeShare - 2, 0, stall},
	} {
		inFakeTime(t, func(f *fixture) {
			cache := f.open("", 0)
			a := f.object("a", (test.earlier+1)*BlockSize)
			var tries atomic.Int64
			f.backend.before = func(offset int64) {
				if offset != 0 {
					time.Sleep(test.usual)
					return
				}
				isFirstTry := tries.Add(1) == 1
				if isFirstTry {
					time.Sleep(stall)
				}
			}
			for block := range test.earlier {
				f.read(cache, blocksOf(a, block+1, block+2))
			}

			start := time.Now()
			f.read(cache, blocksOf(a, 0, 1))
			assert.Equal(f, test.name+": the fake time taken", time.Since(start), test.want)
			time.Sleep(stall) // for the request that lost
		})
	}
}

func TestBadBytesFromTheStoreAreAnErrorAndAreNotKept(t *testing.T) {
	f := newFixture(t)
	cache := f.open(t.TempDir(), 1<<30)
	a := f.object("a", BlockSize)

	for _, bad := range [][]byte{make([]byte, BlockSize), append(bytes.Clone(f.data[a]), 0)} {
		f.check(f.objects.PutBytes(t.Context(), "a", bad))
		_, err := cache.Read(t.Context(), a, 0, 10)
		f.is(err, ErrDamaged)
		assert.Equal(t, "it is tried twice", f.takeRequests(), "a[0:1] a[0:1]")
	}

	f.check(f.objects.PutBytes(t.Context(), "a", f.data[a]))
	f.readWhole(cache, a)
}

func TestWhyAReadFails(t *testing.T) {
	f := newFixture(t)
	cache := f.open("", 0)
	a := f.object("a", 100)
	errNoSums := errors.New("no checksums")
	noSums := func(context.Context, int64, int64) ([]uint32, error) { return nil, errNoSums }

	for _, test := range []struct {
		change func(*Source)
		want   error
	}{
		{func(s *Source) { s.Key = "missing" }, ErrNotFound},
		{func(s *Source) { s.Size = 101 }, ErrSize},
		{func(s *Source) { s.Size = 99 }, ErrDamaged},
		{func(s *Source) { s.Size = 9 }, ErrDamaged},
		{func(s *Source) { s.Version = "another" }, ErrDamaged},
		{func(s *Source) { s.Checksums = noSums }, errNoSums},
	} {
		_, err := cache.Read(t.Context(), f.variant(a, test.change), 0, 10)
		f.is(err, test.want)
	}

	cache.Close()
	_, err := cache.Read(t.Context(), a, 0, 10)
	f.is(err, ErrClosed)
}

func TestRememberAndForget(t *testing.T) {
	f := newFixture(t)
	cache := f.open("", 0)
	a := f.object("a", 3*BlockSize+1)

	cache.Remember(a, f.data[a])
	f.readWhole(cache, a)
	assert.Equal(t, "remembered", cache.Counts(), Counts{Memory: 4})

	for range 2 { // the second time, it has been read from the store
		cache.Forget(a, BlockSize, BlockSize+1)
		f.readWhole(cache, a)
		assert.Equal(t, "forgotten", f.takeRequests(), "a[1:3]")
	}
}

func TestCheckReadsPastTheCache(t *testing.T) {
	f := newFixture(t)
	a := f.object("a", 65*BlockSize)
	f.check(a.Check(t.Context()))
	assert.Equal(t, "requests", f.takeRequests(), "a[0:64] a[64:65]")

	flipped := bytes.Clone(f.data[a])
	flipped[len(flipped)-1] ^= 1
	f.check(f.objects.PutBytes(t.Context(), "a", flipped))
	f.is(a.Check(t.Context()), ErrDamaged)
	f.check(a.CheckPresent(t.Context()))

	f.check(f.objects.Delete(t.Context(), "a"))
	f.is(a.CheckPresent(t.Context()), ErrNotFound)
}
