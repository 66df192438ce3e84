// Package gc deletes what no kept snapshot needs.
//
// It deletes an object only after a commit through the log has made it impossible to name, so every
// deletion stays safe however long gc is paused, and whoever holds the root by then. Whatever a crash
// leaves undone, the next run finds.
package gc

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// DefaultGrace is how long what is no longer needed stays, for readers and backups still at work.
const DefaultGrace = 24 * time.Hour

// Writer is what gc needs of the root's writer.
type Writer struct {
	Log *lsm.Writer
	// Commit runs a change in the commit loop.
	Commit func(context.Context, func(context.Context, *catalog.Txn) error) error
	// Floor is a serial such that every earlier data object belongs to a request that has ended.
	Floor lsm.Serial
}

// collector is one run of gc, or one estimate.
type collector struct {
	objects *store.Store
	now     time.Time
	// cutoff ends the grace: only what was needless by then may go.
	cutoff time.Time
	commit func(context.Context, func(context.Context, *catalog.Txn) error) error
	// deleting runs the deletions. It is nil for an estimate.
	deleting *errgroup.Group
	// buriedFiles is set once the record of any file has been found dead.
	buriedFiles bool

	// mu guards the report's counts of objects and bytes, to which deletions add as they finish.
	mu     sync.Mutex
	report *api.CollectResponse
}

const deleteStreams = 32

func newCollector(objects *store.Store, now time.Time, grace time.Duration) *collector {
	report := &api.CollectResponse{Data: &api.Freed{}, Abandoned: &api.Freed{}, Catalog: &api.Freed{}}
	return &collector{objects: objects, now: now, cutoff: now.Add(-grace), report: report}
}

// Run deletes what has been needless for longer than grace. After an error, the report has what was done.
func Run(ctx context.Context, objects *store.Store, writer Writer, now time.Time, grace time.Duration) (*api.CollectResponse, error) {
	c := newCollector(objects, now, grace)
	c.commit = writer.Commit
	c.deleting = &errgroup.Group{}
	c.deleting.SetLimit(deleteStreams)
	if grace == 0 { // everything needless goes, even if a clock that ran ahead has dated it in the future
		c.cutoff = endOfTime(now)
	}

	// Deletions that have begun are waited for, also after a failure.
	err := c.run(ctx, writer, grace)
	deleteErr := c.deleting.Wait()
	if err != nil {
		return c.report, err
	}
	return c.report, deleteErr
}

func (c *collector) run(ctx context.Context, writer Writer, grace time.Duration) error {
	if err := c.phase(ctx, writer.Log, c.bury); err != nil {
		return err
	}

	// bury always commits, so this phase sees every commit that a request below the floor made.
	err := c.phase(ctx, writer.Log, func(ctx context.Context, current *catalog.Catalog) error {
		if err := c.sweep(ctx, current, writer.Floor); err != nil {
			return err
		}
		return c.deleteCondemned(ctx, current)
	})
	if err != nil {
		return err
	}

	if c.buriedFiles { // the old catalog has their stats, which hold values of their rows
		if err := c.purge(ctx, writer.Log, grace); err != nil {
			return err
		}
	}
	return writer.Log.Garbage(ctx, c.cutoff, func(info store.Info) error { return c.remove(ctx, info, c.report.Catalog) })
}

// phase does some work on the newest catalog, and waits for the deletions that it began.
func (c *collector) phase(ctx context.Context, log *lsm.Writer, work func(context.Context, *catalog.Catalog) error) error {
	view, release := log.Pin()
	defer release()
	current, err := catalog.Open(ctx, view)
	if err != nil {
		return err
	}

	if err := work(ctx, current); err != nil {
		return err
	}
	return c.deleting.Wait()
}

// purge rewrites the catalog without its dead records. With no grace the old one is to go at once,
// so it waits for the requests that are still reading that.
func (c *collector) purge(ctx context.Context, log *lsm.Writer, grace time.Duration) error {
	if err := log.Purge(ctx); err != nil {
		return err
	}
	if grace > 0 {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, c.objects.Patience)
	defer cancel()
	if err := log.AwaitUnpinned(ctx); err != nil {
		c.report.Notices = append(c.report.Notices,
			"a request in progress still reads the old catalog, whose statistics may hold values of deleted rows; run gc again once it has ended")
	}
	return nil
}

// Estimate reports what Run would free. It only reads.
func Estimate(ctx context.Context, objects *store.Store, current *catalog.Catalog, now time.Time, grace time.Duration) (*api.CollectResponse, error) {
	c, err := newEstimator(ctx, objects, current, now, grace)
	if err != nil {
		return nil, err
	}

	// Which of a running writer's requests have ended is not known here, so none of its objects counts as abandoned.
	epoch, holder := current.View().Holder()
	floor := lsm.Serial{Epoch: epoch}
	if holder == nil {
		floor.Epoch++
	}

	if err := c.bury(ctx, current); err != nil {
		return c.report, err
	}
	if err := c.sweep(ctx, current, floor); err != nil {
		return c.report, err
	}
	err = current.View().Garbage(ctx, c.cutoff, func(info store.Info) error { return c.remove(ctx, info, c.report.Catalog) })
	return c.report, err
}

// Freeable reports the table data that Run would free once every grace period is over. It reads only the catalog.
func Freeable(ctx context.Context, current *catalog.Catalog, now time.Time) (*api.Freed, error) {
	c, err := newEstimator(ctx, nil, current, now, 0)
	if err != nil {
		return nil, err
	}
	c.cutoff = endOfTime(now)

	if err := c.bury(ctx, current); err != nil {
		return nil, err
	}
	return c.report.Data, nil
}

func endOfTime(now time.Time) time.Time { return now.AddDate(100, 0, 0) }

// newEstimator returns a collector whose commits go to a draft.
func newEstimator(ctx context.Context, objects *store.Store, current *catalog.Catalog, now time.Time, grace time.Duration) (*collector, error) {
	draft, err := catalog.Begin(ctx, current.View().NewBatch())
	if err != nil {
		return nil, err
	}

	c := newCollector(objects, now, grace)
	c.commit = func(ctx context.Context, change func(context.Context, *catalog.Txn) error) error {
		return change(ctx, draft)
	}
	return c, nil
}

func (c *collector) isEstimate() bool { return c.deleting == nil }

// remove deletes an object in the background, and counts it once it has gone.
func (c *collector) remove(ctx context.Context, info store.Info, freed *api.Freed) error {
	if c.isEstimate() {
		c.count(info, freed)
		return nil
	}

	c.deleting.Go(func() error {
		if err := c.objects.Delete(ctx, info.Key); err != nil {
			return err
		}
		c.count(info, freed)
		return nil
	})
	return context.Cause(ctx)
}

func (c *collector) count(info store.Info, freed *api.Freed) {
	c.mu.Lock()
	defer c.mu.Unlock()
	freed.Objects++
	freed.Bytes += info.Size
}
