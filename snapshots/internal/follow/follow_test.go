package follow

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

// These tests run under synctest, so their time is exact and takes none.

// link is a follower's way to the store. It counts listings, and can be slow or denied.
type link struct {
	store.Backend
	lists  atomic.Int64
	delay  atomic.Int64
	denied atomic.Bool
}

func (l *link) List(ctx context.Context, folder, after string, limit int) ([]store.Info, error) {
	l.lists.Add(1)
	if l.denied.Load() {
		return nil, store.ErrDenied
	}
	found, err := l.Backend.List(ctx, folder, after, limit) // the answer is already old when it arrives
	select {
	case <-time.After(time.Duration(l.delay.Load())):
		return found, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *link) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	if l.denied.Load() {
		return nil, store.Info{}, store.ErrDenied
	}
	return l.Backend.Get(ctx, key, offset, length)
}

// world is a root in memory that has no snapshot yet, with a writer and a follower.
type world struct {
	*Follower
	t       *testing.T
	link    *link
	log     *lsm.Writer
	retired atomic.Int64
}

func newWorld(t *testing.T, staleness time.Duration) *world {
	w := &world{t: t, link: &link{Backend: &storetest.Memory{}}}
	logger := slog.New(slog.DiscardHandler)
	location, err := store.Parse("/lake")
	w.check(err)
	cache, err := blockcache.New(blockcache.Options{Memory: 8 << 20})
	w.check(err)
	t.Cleanup(func() { cache.Close() })

	direct := store.New(location, w.link.Backend)
	w.check(lsm.Create(t.Context(), direct))
	reader, err := lsm.OpenReader(t.Context(), direct, lsm.NewCaches(cache, 1<<20))
	w.check(err)
	w.log, err = reader.Acquire(t.Context(), &records.WriterInfo{}, logger)
	w.check(err)
	t.Cleanup(w.log.Abandon)

	var running sync.WaitGroup
	w.Follower = Start(t.Context(), Options{
		Name:      "a",
		Store:     store.New(location, w.link),
		Caches:    lsm.NewCaches(cache, 1<<20),
		Staleness: staleness,
		Timeout:   30 * time.Second,
		Logger:    logger,
		Retired:   func() { w.retired.Add(1) },
		Running:   &running,
	})
	t.Cleanup(running.Wait)
	return w
}

// reachedWorld is a world whose follower has just seen snapshot 0.
func reachedWorld(t *testing.T, staleness time.Duration) *world {
	w := newWorld(t, staleness)
	w.commit()
	w.check(w.Fresh(t.Context()))
	w.link.lists.Store(0)
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) change(work func(*catalog.Txn)) {
	batch, release := w.log.Begin()
	defer release()
	txn, err := catalog.Begin(w.t.Context(), batch)
	w.check(err)
	work(txn)
	w.check(txn.Finish())
	w.check(w.log.Commit(batch))
}

func (w *world) commit() {
	w.change(func(txn *catalog.Txn) {
		next := txn.Head.Snapshot + 1
		txn.AddSnapshot(next, &catalog.SnapshotRecord{})
		w.check(txn.Publish(w.t.Context(), next))
	})
}

func (w *world) expectHead(when string, want int64) {
	w.t.Helper()
	if got := w.Known().Head.Snapshot; got != want {
		w.t.Errorf("%s, the head is %d, want %d", when, got, want)
	}
}

func TestAHeadIsTrustedForTheStaleness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := reachedWorld(t, 100*time.Millisecond)
		w.commit()

		time.Sleep(99 * time.Millisecond)
		w.check(w.Fresh(t.Context()))
		w.expectHead("within the staleness", 0)

		time.Sleep(time.Millisecond)
		w.check(w.Fresh(t.Context()))
		w.expectHead("at its end", 1)
	})
}

func TestCallersShareARequestOnlyIfItBeganLateEnough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := reachedWorld(t, 0)
		w.link.delay.Store(int64(100 * time.Millisecond))
		time.Sleep(2 * time.Second)

		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() { _ = w.Sync(t.Context(), time.Second) })
		}
		callers.Wait()
		if lists := w.link.lists.Load(); lists != 1 {
			t.Errorf("ten callers made %d requests", lists)
		}

		callers.Go(func() { _ = w.Sync(t.Context(), 0) })
		time.Sleep(50 * time.Millisecond)
		w.commit()
		w.check(w.Sync(t.Context(), 0))
		w.expectHead("after a commit that the request in flight had missed", 1)
		callers.Wait()
	})
}

func TestACallerWhoGivesUpFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := reachedWorld(t, 0)
		w.commit()
		w.link.delay.Store(int64(time.Second))

		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := w.Sync(impatient, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the caller got %v", err)
		}
		time.Sleep(5 * time.Second)
		w.expectHead("once its request has ended", 1)
	})
}

func TestAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := reachedWorld(t, 0)
		w.commit()
		w.link.denied.Store(true)
		time.Sleep(time.Second)

		if err := w.Fresh(t.Context()); !errors.Is(err, store.ErrDenied) {
			t.Errorf("Fresh gives %v", err)
		}
		w.check(w.FreshIfQuick(t.Context()))
		w.expectHead("during the outage", 0)
		if age, err := w.Health(); age < time.Second || !errors.Is(err, store.ErrDenied) {
			t.Errorf("the health is %v, %v", age, err)
		}

		w.link.denied.Store(false)
		time.Sleep(5 * time.Second)
		w.check(w.FreshIfQuick(t.Context()))
		w.expectHead("after it", 1)
		if age, err := w.Health(); age != 0 || err != nil {
			t.Errorf("after it, the health is %v, %v", age, err)
		}
	})
}

func TestFreshIfQuickWaitsLessOnceARequestIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := reachedWorld(t, 0)
		w.link.delay.Store(int64(time.Hour))
		for _, want := range []time.Duration{briefWait, failingWait} {
			began := time.Now()
			w.check(w.FreshIfQuick(t.Context()))
			if waited := time.Since(began); waited != want {
				t.Errorf("it waited %v, want %v", waited, want)
			}
			time.Sleep(time.Millisecond)
		}
	})
}

func TestAPollFindsAnExpiryThatNobodyAskedAbout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := reachedWorld(t, 0)
		w.commit()
		time.Sleep(slowPoll + time.Second)
		w.expectHead("after a poll", 1)
		if w.retired.Load() != 0 {
			t.Error("a commit is taken for a retirement")
		}

		w.change(func(txn *catalog.Txn) { txn.Expire(1, 0) })
		time.Sleep(3 * slowPoll)
		if count := w.retired.Load(); count != 1 {
			t.Errorf("one expiry was told %d times", count)
		}
	})
}

func TestARootThatIsNotReadyOrNoLongerOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 0)
		nothing := func(*catalog.Catalog) error { return nil }
		if err := w.Read(t.Context(), nothing); err == nil || !strings.Contains(err.Error(), "has not finished") || w.Known() != nil {
			t.Errorf("before its first snapshot, a read gives %v", err)
		}

		w.commit()
		w.check(w.Read(t.Context(), nothing))

		w.Stop()
		w.check(w.Read(t.Context(), nothing))
		if err := w.Sync(t.Context(), 0); err == nil || err.Error() != "the root a is no longer open" {
			t.Errorf("after Stop, a sync gives %v", err)
		}
	})
}

func TestAStateOfAnotherHistoryIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours := reachedWorld(t, 0)
		ours.commit()
		ours.check(ours.Sync(t.Context(), 0))

		other := newWorld(t, 0)
		for _, where := range []string{"behind", "level with", "past"} {
			other.commit()
			if _, err := openAfter(t.Context(), ours.Known(), other.log.View()); !errors.Is(err, lsm.ErrReplaced) {
				t.Errorf("one that is %s ours gives %v", where, err)
			}
		}

		other.change(func(txn *catalog.Txn) { txn.Expire(2, 0) })
		if _, err := openAfter(t.Context(), ours.Known(), other.log.View()); err != nil {
			t.Errorf("one in which our head has expired gives %v", err)
		}
	})
}

func TestPollPeriod(t *testing.T) {
	for _, test := range []struct{ staleness, unwanted, want time.Duration }{
		{staleness: time.Second, want: time.Second},
		{staleness: minPoll, unwanted: inUseFor - 1, want: minPoll},
		{staleness: time.Second, unwanted: inUseFor, want: slowPoll},
		{staleness: minPoll - 1, want: slowPoll},
		{staleness: time.Hour, want: slowPoll},
	} {
		if got := pollPeriod(test.staleness, test.unwanted); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
