package gc

import (
	"context"
	"errors"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/store"
)

const recordsPerCommit = 2000

// bury deletes the dead records, and then the objects that only they used. It commits at least once.
func (c *collector) bury(ctx context.Context, current *catalog.Catalog) error {
	var batch []catalog.Dead
	err := current.EachDead(ctx, c.cutoff, c.now, func(record catalog.Dead) error {
		if record.IsFile() {
			c.buriedFiles = true
		}
		batch = append(batch, record)
		if len(batch) < recordsPerCommit {
			return nil
		}

		full := batch
		batch = nil
		return c.buryBatch(ctx, full)
	})
	if err != nil {
		return err
	}
	return c.buryBatch(ctx, batch)
}

func (c *collector) buryBatch(ctx context.Context, dead []catalog.Dead) error {
	var freed []catalog.NamedObject
	err := c.commit(ctx, func(ctx context.Context, txn *catalog.Txn) error {
		for _, record := range dead {
			objects, err := txn.Bury(ctx, record)
			if err != nil {
				return err
			}
			freed = append(freed, objects...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.report.Records += int64(len(dead))

	for _, object := range freed {
		if object.Condemned && !c.isEstimate() { // deleteCondemned first sees that it is still the same
			continue
		}
		if err := c.remove(ctx, store.Info{Key: object.Name, Size: object.Size}, c.report.Data); err != nil {
			return err
		}
	}
	return nil
}

// deleteCondemned deletes the objects that a user registered, allowing gc to delete them, and that no file uses any more.
// Their records stay, so that no later commit can name what a paused run may yet delete.
func (c *collector) deleteCondemned(ctx context.Context, current *catalog.Catalog) error {
	var done []string
	for object, err := range current.Objects(ctx, "") {
		if err != nil {
			return err
		}
		mayDelete := object.Condemned && object.Owned && !store.IsOutside(object.Name)
		if !mayDelete {
			continue
		}
		if err := c.removeIfSame(ctx, object); err != nil {
			return err
		}
		done = append(done, object.Name)
	}

	// An object is disowned only once it has gone, so that the next run tries again after a failure.
	if err := c.deleting.Wait(); err != nil {
		return err
	}
	if len(done) == 0 {
		return nil
	}
	return c.commit(ctx, func(_ context.Context, txn *catalog.Txn) error {
		for _, name := range done {
			txn.Disown(name)
		}
		return nil
	})
}

// removeIfSame spares an object that its owner has written again since it was registered.
func (c *collector) removeIfSame(ctx context.Context, object catalog.NamedObject) error {
	info, err := c.objects.Stat(ctx, object.Name)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrSize) {
		return nil
	}
	if err != nil {
		return err
	}

	if info.Version != object.Version {
		return nil
	}
	return c.remove(ctx, info, c.report.Data)
}
