package mirror

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

// table finds or makes the mirrors of one of a lake's tables. Callers who want the same share the work.
type table struct {
	*followed
	id     int64
	folder *folder
	// A version waits for the one before it, from which it is quickly made. The newest do not wait for the past.
	newestLane, pastLane ctxlock.Mutex

	mu    sync.Mutex
	tasks map[wantKey]*task
}

// want is the versions that a mirror must have: first, last, and all between.
type want struct {
	first, last lakes.Version
	name        names.Table
}

type wantKey struct {
	first, last           int64
	firstStamp, lastStamp string
}

func (w want) key() wantKey {
	return wantKey{first: w.first.ID, last: w.last.ID, firstStamp: w.first.Stamp, lastStamp: w.last.Stamp}
}

func (w want) isOneVersion() bool { return w.first.ID == w.last.ID }

// task is the search for a mirror. Its other fields are set before done is closed.
type task struct {
	done   chan struct{}
	mirror *mirror
	err    error
	ended  time.Time
}

// isSpent reports whether a task has ended with a result that no longer holds.
func (t *task) isSpent() bool {
	select {
	case <-t.done:
	default:
		return false
	}

	// A reader that meets a failure tries several paths at once, and each would cost all of the work again.
	const failureLasts, refusalLasts = time.Second, time.Minute
	switch {
	case t.err == nil:
		return t.mirror.isLost.Load()
	case errors.Is(t.err, fault.ErrInvalid):
		return time.Since(t.ended) > refusalLasts
	default:
		return time.Since(t.ended) > failureLasts
	}
}

// hold returns a mirror that has what is wanted.
func (t *table) hold(ctx context.Context, w want) (*mirror, error) {
	running := t.start(w)
	select {
	case <-running.done:
		return running.mirror, running.err
	case <-ctx.Done():
	}

	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("table %s is being read for the first time, and %w; try again shortly", w.name, fault.ErrInProgress)
	}
	return nil, context.Cause(ctx)
}

// mostTasks bounds the results that a table remembers. One that is forgotten is soon found again.
const mostTasks = 1024

// start returns the task for a want, which it starts if there is none.
func (t *table) start(w want) *task {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.tasks[w.key()]
	if known != nil && !known.isSpent() {
		return known
	}
	if len(t.tasks) >= mostTasks {
		clear(t.tasks)
	}

	started := &task{done: make(chan struct{})}
	t.tasks[w.key()] = started
	finish := func() {
		started.mirror, started.err = t.run(t.life, w)
		started.ended = time.Now()
		close(started.done)
	}
	if !t.spawn(finish) {
		finish() // which fails at once
	}
	return started
}

func (t *table) run(ctx context.Context, w want) (*mirror, error) {
	isNewest := w.isOneVersion() && t.isRecent(w.last)
	lane := t.pastLane
	if isNewest {
		lane = t.newestLane
	}
	if err := lane.Lock(ctx); err != nil {
		return nil, err
	}
	defer lane.Unlock()

	found, err := t.provide(ctx, w, isNewest)
	if errors.Is(err, errLost) { // the mirror was of no use, and is now out of the way
		found, err = t.provide(ctx, w, isNewest)
	}

	what := w.name.String()
	if !isNewest {
		what += " at " + describeVersion(w.last)
	}
	err = explain(what, t.scratch.Hide(err))
	t.board.settle(what, err)
	return found, err
}

func describeVersion(version lakes.Version) string {
	if version.Label != "" {
		return "version " + version.Label
	}
	return fmt.Sprint("snapshot ", version.ID)
}

// explain says what failed. A table that cannot be read must not look like one that is not there, or like a mistyped path.
func explain(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, importer.ErrMissingFile):
		return fmt.Errorf("table %s %w: %s", what, foreign.ErrUnreadable, err.Error())
	case fault.NotFound.Is(err):
		return fault.NotFound.Errorf("table %s %w: %w", what, catalog.ErrExpired, err)
	case fault.Invalid.Is(err), errors.Is(err, store.ErrNotAllowed):
		return fault.Failed.Errorf("table %s %w: %w", what, foreign.ErrUnreadable, err)
	default:
		return fmt.Errorf("table %s: %w", what, err)
	}
}
