package lsm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// ErrLostRace means that someone else wrote to the log first. Sync, and decide again.
var ErrLostRace = errors.New("another writer took the next slot")

// Acquire opens an epoch in the slot after the reader's view, which stops any earlier writer for
// good. After it succeeds, the reader must not be used.
func (r *Reader) Acquire(ctx context.Context, self *records.WriterInfo, logger *slog.Logger) (*Writer, error) {
	before := r.View()
	entry := &records.LogEntry{Epoch: before.seq + 1, Opened: self}
	rival, err := putEntry(ctx, before, entry)
	if err != nil {
		return nil, err
	}
	if rival != nil {
		return nil, ErrLostRace
	}

	newest, err := checkOpening(ctx, r.store, entry)
	if err != nil {
		return nil, err
	}
	view, err := r.viewWith(ctx, before, entry, newest)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(view.nonce, entry.Nonce) { // someone has opened a later epoch already
		return nil, ErrLostRace
	}
	return newWriter(view, logger), nil
}

// checkOpening sees that an epoch's first entry, whose put has succeeded, is truly the end of the log.
// It returns the newest manifest.
func checkOpening(ctx context.Context, objects *store.Store, entry *records.LogEntry) (manifestName, error) {
	var overwrote bool
	var group errgroup.Group
	group.Go(func() (err error) {
		overwrote, err = overwrites(ctx, objects, entry)
		return err
	})
	newest, listErr := newestManifest(ctx, objects)
	putErr := group.Wait()
	if err := errors.Join(listErr, putErr); err != nil {
		return manifestName{}, err
	}

	if overwrote { // a sound store allows that too, if gc has freed the slot in between
		var err error
		newest, err = newestManifest(ctx, objects)
		if err != nil {
			return manifestName{}, err
		}
	}
	if newest.seq >= entry.Seq { // the log had passed the slot, and it was free only because gc had freed it
		return manifestName{}, ErrLostRace
	}
	if overwrote {
		return manifestName{}, fmt.Errorf("%s: the store ignores put-if-absent (If-None-Match), so two writers could overwrite each other's commits; use a store that honours it", objects.Location)
	}
	return newest, nil
}

// viewWith returns a view that includes an epoch's first entry, and rests on the newest manifest. The
// last writer may have deleted what an older one names.
func (r *Reader) viewWith(ctx context.Context, before *View, entry *records.LogEntry, newest manifestName) (*View, error) {
	if before.manifest == newest {
		return before.after(entry)
	}
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	return r.View(), nil
}

// overwrites puts an entry a second time, which a store with a working put-if-absent refuses.
func overwrites(ctx context.Context, objects *store.Store, entry *records.LogEntry) (bool, error) {
	data, err := marshalFrame(frameEntry, entry)
	if err != nil {
		return false, err
	}
	return createPatiently(ctx, objects, slotKey(entry.Seq), data)
}
