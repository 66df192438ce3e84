package follow

import (
	"context"
	"fmt"
	"time"

	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// syncRun is one request for the head, which any number of callers may wait for.
type syncRun struct {
	began time.Time
	// earlier is the error of the run before. It tells a caller who gives up why this one is slow.
	earlier error
	// err is set before done is closed.
	err  error
	done chan struct{}
}

// Fresh is Sync with the root's own staleness.
func (f *Follower) Fresh(ctx context.Context) error {
	f.asked.Store(time.Now().Unix())
	return f.Sync(ctx, f.options.Staleness)
}

// Sync makes sure that Known has every commit older than maxAge. Callers share requests.
func (f *Follower) Sync(ctx context.Context, maxAge time.Duration) error {
	called := time.Now()
	for {
		run, isOwn, err := f.join(called, maxAge)
		if err != nil || run == nil {
			return err
		}

		select {
		case <-run.done:
		case <-ctx.Done():
			cause := run.earlier
			if cause == nil {
				cause = context.Cause(ctx)
			}
			return fmt.Errorf("sync of %s: %w", f.options.Store.Location, cause)
		}

		// A run that began too long before the call may have missed a commit, and then it takes another.
		if isOwn || between(run.began, called) < maxAge {
			return run.err
		}
	}
}

// join returns the run to wait for, which it starts if there is none. It returns nil if the head is new enough.
func (f *Follower) join(called time.Time, maxAge time.Duration) (run *syncRun, isOwn bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()

	if !f.confirmed.IsZero() && between(f.confirmed, called) < maxAge {
		return nil, false, nil
	}
	if f.life.Err() != nil {
		return nil, false, fmt.Errorf("the root %s is no longer open", f.options.Name)
	}
	if f.running != nil {
		return f.running, false, nil
	}

	own := &syncRun{began: time.Now(), earlier: f.failure, done: make(chan struct{})}
	f.running = own
	f.attempted = own.began
	f.options.Running.Go(func() { f.finish(own, f.fetch()) })
	return own, true, nil
}

// fetch asks the store for the head. It has no caller's context, so that one who gives up fails no other.
func (f *Follower) fetch() error {
	if source := f.Source(); source != nil {
		return f.syncSource(source)
	}
	ctx, cancel := context.WithTimeout(f.life, f.options.Timeout)
	defer cancel()

	if reader := f.reader.Load(); reader != nil {
		if _, err := reader.Sync(ctx); err != nil {
			return err
		}
		return f.advance(ctx)
	}

	reader, err := lsm.OpenReader(ctx, f.options.Store, f.options.Caches)
	if err != nil {
		return f.trySource(err)
	}
	f.reader.Store(reader)
	return f.advance(ctx)
}

// finish records how a run ended, and wakes those who wait for it.
func (f *Follower) finish(run *syncRun, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()

	wasHealthy := f.failure == nil && f.Head() != nil
	if err != nil && wasHealthy && f.life.Err() == nil {
		f.options.Logger.Warn("the head cannot be confirmed", "root", f.options.Store.Location.String(), "error", err)
	}

	f.running = nil
	f.took = time.Since(run.began)
	f.failure = err
	if err == nil {
		f.confirmed = run.began
	}
	run.err = err
	close(run.done)
}

// Health returns how long ago the head was confirmed, and the error of the last sync if that failed.
func (f *Follower) Health() (time.Duration, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return between(f.confirmed, time.Now()), f.failure
}

// between is the time from one instant to another. The monotonic clock stands still while a machine sleeps, so
// the wall clock decides if it says at least a second more.
func between(from, to time.Time) time.Duration {
	monotonic := to.Sub(from)
	wall := to.Round(0).Sub(from.Round(0))
	if monotonic > 0 && wall >= monotonic+time.Second {
		return wall
	}
	return monotonic
}

const (
	// briefWait is how long an answer that can do without a root's newest head waits for it.
	briefWait = 1500 * time.Millisecond
	// failingWait is the same for a root in trouble. It is long enough, most times, for a store that has come back.
	failingWait = 50 * time.Millisecond
)

// FreshIfQuick is Fresh, unless the root has been reached before and is now slow or failing. Then Known stays as it is.
func (f *Follower) FreshIfQuick(ctx context.Context) error {
	if f.Head() == nil {
		return f.Fresh(ctx)
	}

	wait := briefWait
	if f.isInTrouble() {
		wait = failingWait
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = f.Fresh(ctx) // Health has the error
	return nil
}

func (f *Follower) isInTrouble() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	isStuck := f.running != nil && time.Since(f.running.began) > briefWait
	return isStuck || f.failure != nil
}
