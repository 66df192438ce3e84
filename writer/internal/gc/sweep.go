package gc

import (
	"context"
	"iter"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/guard"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

// sweep deletes the data objects that have no record and can never get one, and what dead writers left.
func (c *collector) sweep(ctx context.Context, current *catalog.Catalog, floor lsm.Serial) error {
	if err := c.sweepData(ctx, current, floor); err != nil {
		return err
	}

	err := c.sweepFolder(ctx, store.TempFolder, func(key string) (bool, error) {
		return strings.HasPrefix(key, store.TempPrefix), nil
	})
	if err != nil {
		return err
	}

	return c.sweepFolder(ctx, presence.Folder, func(key string) (bool, error) {
		epoch, ok := presence.EpochOf(key)
		return ok && epoch < floor.Epoch, nil
	})
}

func (c *collector) sweepData(ctx context.Context, current *catalog.Catalog, floor lsm.Serial) error {
	lake := current.View().Lake()
	next, stop := iter.Pull2(current.Objects(ctx, ownPrefix(lake)))
	defer stop()
	recorded := &objectRecords{next: next}

	return c.sweepFolder(ctx, DataFolder, func(key string) (bool, error) {
		made, ours := parseObjectKey(lake, key)
		if !ours {
			return false, nil
		}
		hasEnded := made.Before(floor) || guard.IsRemoved(guard.SpareUploads)
		if !hasEnded { // its request may yet commit it
			return false, nil
		}

		isRecorded, err := recorded.has(key)
		if err != nil {
			return false, err
		}
		return !isRecorded, nil
	})
}

// sweepFolder asks, in key order, about each object that is older than the grace, and deletes those that are abandoned.
func (c *collector) sweepFolder(ctx context.Context, folder string, isAbandoned func(key string) (bool, error)) error {
	for info, err := range c.objects.Walk(ctx, folder, "") {
		if err != nil {
			return err
		}
		if info.Modified.After(c.cutoff) {
			continue
		}

		abandoned, err := isAbandoned(info.Key)
		if err != nil {
			return err
		}
		if !abandoned {
			continue
		}
		if err := c.remove(ctx, info, c.report.Abandoned); err != nil {
			return err
		}
	}
	return nil
}

// objectRecords reads the catalog's objects in step with a listing, which spares a lookup for each key.
type objectRecords struct {
	next func() (catalog.NamedObject, error, bool)
	// name is that of the last record read.
	name string
}

// has reports whether an object has a record. Keys must come in order.
func (r *objectRecords) has(key string) (bool, error) {
	for r.name < key {
		object, err, more := r.next()
		if err != nil {
			return false, err
		}
		if !more {
			return false, nil
		}
		r.name = object.Name
	}
	return r.name == key, nil
}
