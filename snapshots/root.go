package snapshots

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Root follows one root's head. The head never moves back.
type Root struct {
	Name      string
	id        uint64
	roots     *Roots
	places    *store.Places
	staleness time.Duration
	life      context.Context
	stop      context.CancelFunc

	reader atomic.Pointer[lsm.Reader]
	state  atomic.Pointer[catalog.Catalog]
	asked  atomic.Int64 // when a caller last wanted the head, in Unix seconds

	mu sync.Mutex
	// confirmed is when the last sync that succeeded began, and attempted when the last of all did.
	confirmed, attempted time.Time
	running              *syncRun
	failure              error
	tables               map[uint64]*TableData
}

type syncRun struct {
	began time.Time
	done  chan struct{}
	err   error
}

// rootsOpened numbers the roots of this process.
var rootsOpened atomic.Uint64

func newRoot(roots *Roots, name string, places *store.Places) *Root {
	r := &Root{Name: name, id: rootsOpened.Add(1), roots: roots, places: places, staleness: DefaultStaleness, tables: map[uint64]*TableData{}}
	if given := roots.Options.MaxStaleness; given != nil {
		r.staleness = *given
	} else if r.Location().IsLocal() {
		r.staleness = 0
	}
	r.life, r.stop = context.WithCancel(roots.life)
	r.asked.Store(time.Now().Unix())
	roots.running.Go(r.follow)
	return r
}

func (r *Root) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop() // its store stays open: files of it may still be being read
}

// ID tells the root from every other that this process has opened, whatever their names and locations.
// Its address would not: that is used again once a root that has left the set has been collected.
func (r *Root) ID() uint64 { return r.id }

// Location is where the root is.
func (r *Root) Location() store.Location { return r.places.Root.Location }

// Places are the root's store and the prefixes that it may use besides.
func (r *Root) Places() *store.Places { return r.places }

// Lake is the root on its own.
func (r *Root) Lake() *Lake { return &Lake{roots: r.roots, only: r} }

// Known is the newest state that has been seen, or nil if the root has never been reached.
func (r *Root) Known() *catalog.Catalog { return r.state.Load() }

// LakeID is the random id that the root got when it was made.
func (r *Root) LakeID() string { return hex.EncodeToString(r.Known().View().Lake()) }

// Health returns how long ago the head was confirmed, and the error of the last sync if that failed.
func (r *Root) Health() (time.Duration, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return between(r.confirmed, time.Now()), r.failure
}

// between takes the longer of what the two clocks say: the monotonic one stands still while a machine sleeps.
func between(from, to time.Time) time.Duration {
	if steady := to.Sub(from); steady <= 0 || to.Round(0).Sub(from.Round(0)) < steady+time.Second {
		return steady
	}
	return to.Round(0).Sub(from.Round(0))
}

// fresh is Sync with the root's own staleness.
func (r *Root) fresh(ctx context.Context) error {
	r.asked.Store(time.Now().Unix())
	return r.Sync(ctx, r.staleness)
}

// Sync makes sure that Known has every commit older than maxAge. Callers share requests.
func (r *Root) Sync(ctx context.Context, maxAge time.Duration) error {
	for now := time.Now(); ; {
		r.mu.Lock()
		if !r.confirmed.IsZero() && between(r.confirmed, now) < maxAge {
			r.mu.Unlock()
			return nil
		}
		if r.life.Err() != nil {
			r.mu.Unlock()
			return fmt.Errorf("the root %s is no longer open", r.Name)
		}
		run, mine := r.running, r.running == nil
		if mine {
			run = &syncRun{began: time.Now(), done: make(chan struct{})}
			r.running, r.attempted = run, run.began
			r.roots.running.Go(func() { r.sync(run) })
		}
		earlier := r.failure
		r.mu.Unlock()
		select {
		case <-run.done:
		case <-ctx.Done():
			return fmt.Errorf("sync of %s: %w", r.Location(), cmp.Or(earlier, context.Cause(ctx)))
		}
		if mine || between(run.began, now) < maxAge {
			return run.err
		}
	}
}

// sync belongs to no caller, so that one who gives up fails no other.
func (r *Root) sync(run *syncRun) {
	ctx, cancel := context.WithTimeout(r.life, r.roots.Options.Timeout)
	defer cancel()
	var err error
	if reader := r.reader.Load(); reader != nil {
		_, err = reader.Sync(ctx)
	} else if reader, err = lsm.OpenReader(ctx, r.places.Root, r.roots.caches); err == nil {
		r.reader.Store(reader)
	}
	if err == nil {
		err = r.adopt(ctx)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && r.failure == nil && r.Known() != nil && r.life.Err() == nil {
		r.roots.Options.Logger.Warn("the head cannot be confirmed", "root", r.Location().String(), "error", err)
	}
	if r.running, r.failure, run.err = nil, err, err; err == nil {
		r.confirmed = run.began
	}
	close(run.done)
}

// adopt moves Known to the reader's view.
func (r *Root) adopt(ctx context.Context) error {
	for reader := r.reader.Load(); ; {
		old, view := r.Known(), reader.View()
		if old != nil && old.View() == view {
			return nil
		}
		next, err := catalog.Open(ctx, view)
		if err == nil {
			err = checkContinues(ctx, old, next)
		}
		if errors.Is(err, lsm.ErrStale) {
			if _, err = reader.Reload(ctx, view, err); err == nil {
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.Location(), err)
		}
		if r.state.CompareAndSwap(old, next) {
			if old != nil && old.Head.RetentionChanges != next.Head.RetentionChanges {
				r.roots.retire()
			}
			return nil
		}
	}
}

// checkContinues refuses a root that is not ready, or that was restored and has since been written past our head.
func checkContinues(ctx context.Context, old, next *catalog.Catalog) error {
	if next.Head.Snapshot < 0 {
		return errors.New("its init or its first import has not finished; wait for that, or run it again")
	}
	if old == nil || old.View().SameManifest(next.View()) { // then the log's chain vouches for it
		return nil
	}
	if next.Head.Snapshot < old.Head.Snapshot {
		return lsm.ErrReplaced
	}
	snapshot, err := next.Snapshot(ctx, old.Head.Snapshot)
	if err == nil && snapshot.Nonce != old.Head.Nonce {
		return lsm.ErrReplaced
	}
	if errors.Is(err, catalog.ErrExpired) {
		return nil
	}
	return err
}

// Read runs work on the newest state that has been seen. If gc has taken an SST from under it, work
// is run again on a newer one.
//
// Read is plumbing, exported for rlfs's own jobs that walk a whole catalog.
func (r *Root) Read(ctx context.Context, work func(*catalog.Catalog) error) error {
	for {
		if r.Known() == nil {
			if err := r.Sync(ctx, 0); err != nil {
				return err
			}
		}
		state := r.Known()
		err := work(state)
		if !errors.Is(err, lsm.ErrStale) {
			return err
		}
		if _, err := r.reader.Load().Reload(ctx, state.View(), err); err != nil {
			return err
		}
		if err := r.adopt(ctx); err != nil {
			return err
		}
	}
}

const (
	// A root that is in use is polled once a staleness period, so that readers seldom wait for a sync.
	// Any other is polled only to learn, well within a minute, of snapshots that have expired.
	inUseFor = 10 * time.Minute
	slowPoll = 20 * time.Second
	minPoll  = 200 * time.Millisecond
)

func (r *Root) follow() {
	for began := time.Now(); ; {
		period := slowPoll
		if r.staleness >= minPoll && r.staleness < slowPoll && time.Since(time.Unix(r.asked.Load(), 0)) < inUseFor {
			period = r.staleness
		}
		r.mu.Lock()
		wait := period - min(time.Since(r.attempted), time.Since(began))
		r.mu.Unlock()
		if wait <= 0 {
			began = time.Now()
			_ = r.Sync(r.life, 0) // Health has the error
			continue
		}
		select {
		case <-time.After(wait):
		case <-r.life.Done():
			return
		}
	}
}
