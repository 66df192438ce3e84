// Package follow keeps up with the head of one root. The head never moves back.
package follow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Options configure a Follower.
type Options struct {
	// Name is the root's, for messages.
	Name   string
	Store  *store.Store
	Caches *lsm.Caches
	// Staleness is how old a head may be for Fresh.
	Staleness time.Duration
	// Timeout bounds one sync.
	Timeout time.Duration
	Logger  *slog.Logger
	// Retired is called when a snapshot or a file that was readable no longer is.
	Retired func()
	// OpenSource, if set, is tried for a place that holds no root. It is given the error that showed that.
	OpenSource func(ctx context.Context, noRoot error) (foreign.Lake, error)
	// Running counts the follower's goroutines, so that its owner can wait for them after Stop.
	Running *sync.WaitGroup
}

// Follower has the newest state of a root that has been seen. It is safe for concurrent use.
type Follower struct {
	options Options
	life    context.Context
	stop    context.CancelFunc

	reader atomic.Pointer[lsm.Reader]
	state  atomic.Pointer[catalog.Catalog]
	// source is set in place of those if the place holds another system's lake.
	source atomic.Pointer[foreign.Lake]
	// asked is when a caller last wanted the head, in Unix seconds.
	asked atomic.Int64

	mu sync.Mutex
	// confirmed is when the last sync that succeeded began, and attempted is when the last of all did.
	confirmed, attempted time.Time
	running              *syncRun
	// took is how long the last sync lasted.
	took time.Duration
	// failure is the error of the last sync.
	failure error
}

// Start follows a root until Stop, or until life ends. It makes no request yet.
func Start(life context.Context, options Options) *Follower {
	f := &Follower{options: options}
	f.life, f.stop = context.WithCancel(life)
	f.asked.Store(time.Now().Unix())
	options.Running.Go(f.poll)
	return f
}

// Stop ends the polls and the syncs. The state that is known can still be read.
func (f *Follower) Stop() {
	// With mu held, no sync is about to start, so Running does not grow once this returns.
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stop()
}

// Staleness is how old a head may be for Fresh.
func (f *Follower) Staleness() time.Duration { return f.options.Staleness }

// Known is the newest state that has been seen, or nil if the root has never been reached.
func (f *Follower) Known() *catalog.Catalog { return f.state.Load() }

// Read runs work on the newest state that has been seen. If gc has taken an SST from under it, work
// is run again on a newer one.
func (f *Follower) Read(ctx context.Context, work func(*catalog.Catalog) error) error {
	if f.Head() == nil {
		if err := f.Sync(ctx, 0); err != nil {
			return err
		}
	}
	if f.Source() != nil {
		return fault.Usage.Errorf("%s is another system's lake, which has no catalog of rlfs's", f.options.Store.Location)
	}

	for {
		state := f.Known()
		err := work(state)
		if !errors.Is(err, lsm.ErrStale) {
			return err
		}

		if _, err := f.reader.Load().Reload(ctx, state.View(), err); err != nil {
			return err
		}
		if err := f.advance(ctx); err != nil {
			return err
		}
	}
}

// advance moves Known to the reader's view.
func (f *Follower) advance(ctx context.Context) error {
	reader := f.reader.Load()
	for {
		old := f.Known()
		view := reader.View()
		if old != nil && old.View() == view {
			return nil
		}

		next, err := openAfter(ctx, old, view)
		if errors.Is(err, lsm.ErrStale) {
			if _, err := reader.Reload(ctx, view, err); err != nil {
				return fmt.Errorf("%s: %w", f.options.Store.Location, err)
			}
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.options.Store.Location, err)
		}

		won := f.state.CompareAndSwap(old, next)
		if !won { // another caller has moved it meanwhile
			continue
		}
		if old != nil && old.Head.RetentionChanges != next.Head.RetentionChanges {
			f.options.Retired()
		}
		return nil
	}
}

// openAfter opens the state that is to take the place of old, which may be nil.
func openAfter(ctx context.Context, old *catalog.Catalog, view *lsm.View) (*catalog.Catalog, error) {
	next, err := catalog.Open(ctx, view)
	if err != nil {
		return nil, err
	}
	if next.Head.Snapshot < 0 {
		return nil, errors.New("its init or its first import has not finished; wait for that, or run it again")
	}
	if old == nil {
		return next, nil
	}
	if err := checkContinues(ctx, old, next); err != nil {
		return nil, err
	}
	return next, nil
}

// checkContinues refuses a root that was restored from a backup, even if it has since been written past our head.
func checkContinues(ctx context.Context, old, next *catalog.Catalog) error {
	if old.View().SameManifest(next.View()) { // then the log's chain vouches for it
		return nil
	}
	if next.Head.Snapshot < old.Head.Snapshot {
		return lsm.ErrReplaced
	}

	snapshot, err := next.Snapshot(ctx, old.Head.Snapshot)
	if errors.Is(err, catalog.ErrExpired) { // nothing is left to tell by
		return nil
	}
	if err != nil {
		return err
	}
	if snapshot.Nonce != old.Head.Nonce {
		return lsm.ErrReplaced
	}
	return nil
}
