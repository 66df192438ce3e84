// Package gc deletes what no kept snapshot needs.
//
// It deletes an object only after a commit through the log has made it impossible to name, so every
// deletion stays safe however long gc is paused, and whoever holds the root by then. Whatever a crash
// leaves undone, the next run finds.
package gc

import (
	"context"
	"errors"
	"iter"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/guard"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

// DefaultGrace is how long what is no longer needed stays, for readers and backups still at work.
const DefaultGrace = 24 * time.Hour

// Writer is what gc needs of the root's writer.
type Writer struct {
	Log *lsm.Writer
	// Commit runs a change in the commit loop.
	Commit func(context.Context, func(context.Context, *catalog.Txn) error) error
	// Floor is a serial such that every earlier object belongs to a request that has ended.
	Floor Serial
}

type collector struct {
	objects     *store.Store
	now, cutoff time.Time
	commit      func(context.Context, func(context.Context, *catalog.Txn) error) error
	// deleting is nil for a dry run.
	deleting *errgroup.Group

	mu         sync.Mutex
	report     *api.CollectResponse
	filesFreed bool
}

const (
	deleteStreams    = 32
	recordsPerCommit = 2000
)

func newCollector(objects *store.Store, now time.Time, grace time.Duration) *collector {
	report := &api.CollectResponse{Data: &api.Freed{}, Abandoned: &api.Freed{}, Catalog: &api.Freed{}}
	return &collector{objects: objects, now: now, cutoff: now.Add(-grace), report: report}
}

// Run deletes what has been needless for longer than grace.
func Run(ctx context.Context, objects *store.Store, writer Writer, now time.Time, grace time.Duration) (*api.CollectResponse, error) {
	c := newCollector(objects, now, grace)
	c.commit, c.deleting = writer.Commit, &errgroup.Group{}
	c.deleting.SetLimit(deleteStreams)
	if grace == 0 { // then no clock has a say
		c.cutoff = now.AddDate(100, 0, 0)
	}
	withCatalog := func(work func(*catalog.Catalog) error) error {
		view, release := writer.Log.Pin()
		defer release()
		current, err := catalog.Open(ctx, view)
		if err == nil {
			err = work(current)
		}
		return errors.Join(err, c.deleting.Wait())
	}
	// The first step always commits, so the second sees every commit that a request below the floor made.
	err := withCatalog(func(current *catalog.Catalog) error { return c.bury(ctx, current) })
	if err == nil {
		err = withCatalog(func(current *catalog.Catalog) error {
			return errors.Join(c.sweep(ctx, current, writer.Floor), c.deleteCondemned(ctx, current))
		})
	}
	if err == nil && c.filesFreed { // their stats hold values of their rows
		err = c.purge(ctx, writer.Log, grace)
	}
	if err == nil {
		err = writer.Log.Garbage(ctx, c.cutoff, func(info store.Info) error { return c.remove(ctx, info, c.report.Catalog) })
	}
	return c.report, errors.Join(err, c.deleting.Wait())
}

// purge rewrites the catalog without its dead records. With no grace the old one is to go at once,
// so it waits for the requests that are still reading that.
func (c *collector) purge(ctx context.Context, log *lsm.Writer, grace time.Duration) error {
	err := log.Purge(ctx)
	if err != nil || grace > 0 {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, c.objects.Patience)
	defer cancel()
	if log.AwaitUnpinned(ctx) != nil {
		c.report.Notices = append(c.report.Notices,
			"a request in progress still reads the old catalog, whose statistics may hold values of deleted rows; run gc again once it has ended")
	}
	return nil
}

// Estimate reports what Run would free. It only reads.
func Estimate(ctx context.Context, objects *store.Store, current *catalog.Catalog, now time.Time, grace time.Duration) (*api.CollectResponse, error) {
	c := newCollector(objects, now, grace)
	draft, err := catalog.Begin(ctx, current.View().NewBatch())
	if err != nil {
		return nil, err
	}
	c.commit = func(ctx context.Context, change func(context.Context, *catalog.Txn) error) error {
		return change(ctx, draft)
	}
	epoch, holder := current.View().Holder()
	if holder == nil {
		epoch++
	}
	return c.report, errors.Join(c.bury(ctx, current), c.sweep(ctx, current, Serial{Epoch: epoch}),
		current.View().Garbage(ctx, c.cutoff, func(info store.Info) error { return c.remove(ctx, info, c.report.Catalog) }))
}

// remove deletes an object in the background, and counts it.
func (c *collector) remove(ctx context.Context, info store.Info, freed *api.Freed) error {
	count := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		freed.Objects, freed.Bytes = freed.Objects+1, freed.Bytes+info.Size
	}
	if c.deleting == nil {
		count()
		return nil
	}
	c.deleting.Go(func() error {
		err := c.objects.Delete(ctx, info.Key)
		if err == nil {
			count()
		}
		return err
	})
	return context.Cause(ctx)
}

// bury deletes the dead records, and then the objects that only they used.
func (c *collector) bury(ctx context.Context, current *catalog.Catalog) error {
	var dead []catalog.Dead
	flush := func() error {
		var freed []catalog.NamedObject
		batch := dead
		err := c.commit(ctx, func(ctx context.Context, txn *catalog.Txn) error {
			for _, record := range batch {
				objects, err := txn.Bury(ctx, record)
				if freed = append(freed, objects...); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		c.report.Records, dead = c.report.Records+int64(len(dead)), nil
		for _, object := range freed {
			if !object.Condemned || c.deleting == nil {
				err = errors.Join(err, c.remove(ctx, store.Info{Key: object.Name, Size: object.Size}, c.report.Data))
			}
		}
		return err
	}
	err := current.EachDead(ctx, c.cutoff, c.now, func(record catalog.Dead) error {
		c.filesFreed = c.filesFreed || record.IsFile()
		if dead = append(dead, record); len(dead) == recordsPerCommit {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// deleteCondemned deletes the registered objects that gc was allowed to, if they are still the same.
func (c *collector) deleteCondemned(ctx context.Context, current *catalog.Catalog) error {
	var done []string
	for object, err := range current.Objects(ctx, "") {
		if err != nil {
			return err
		}
		if !object.Condemned || !object.Owned || store.IsOutside(object.Name) {
			continue
		}
		info, err := c.objects.Stat(ctx, object.Name)
		if err == nil && info.Version == object.Version {
			err = c.remove(ctx, info, c.report.Data)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrSize) {
			return err
		}
		done = append(done, object.Name)
	}
	if err := c.deleting.Wait(); err != nil || len(done) == 0 {
		return err
	}
	return c.commit(ctx, func(_ context.Context, txn *catalog.Txn) error {
		for _, name := range done {
			txn.Disown(name)
		}
		return nil
	})
}

// sweep deletes the data objects that have no record and can never get one, and what dead writers left.
func (c *collector) sweep(ctx context.Context, current *catalog.Catalog, floor Serial) error {
	lake := current.View().Lake()
	next, stop := iter.Pull2(current.Objects(ctx, ownPrefix(lake)))
	defer stop()
	recorded, recordErr, more := next()
	isAbandoned := func(key string) bool {
		if epoch, ok := presence.EpochOf(key); ok {
			return epoch < floor.Epoch
		}
		for more && recordErr == nil && recorded.Name < key {
			recorded, recordErr, more = next()
		}
		made, ours := parseObjectKey(lake, key)
		hasEnded := made.before(floor) || guard.IsRemoved(guard.SpareUploads)
		return strings.HasPrefix(key, store.TempPrefix) || ours && hasEnded && recordErr == nil && (!more || recorded.Name != key)
	}
	for _, folder := range []string{DataFolder, store.TempFolder, presence.Folder} {
		for info, err := range c.objects.Walk(ctx, folder, "") {
			if err == nil && !info.Modified.After(c.cutoff) && isAbandoned(info.Key) {
				err = c.remove(ctx, info, c.report.Abandoned)
			}
			if err = errors.Join(err, recordErr); err != nil {
				return err
			}
		}
	}
	return nil
}
