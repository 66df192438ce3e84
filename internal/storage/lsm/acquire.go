package lsm

import (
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
	view := r.View()
	entry := &records.LogEntry{Epoch: view.seq + 1, Opened: self}
	if rival, err := putEntry(ctx, view, entry); err != nil {
		return nil, err
	} else if rival != nil {
		return nil, ErrLostRace
	}

	var overwrote bool
	var group errgroup.Group
	group.Go(func() (err error) {
		overwrote, err = overwrites(ctx, r.store, entry)
		return err
	})
	newest, err := newestManifest(ctx, r.store)
	if err = errors.Join(err, group.Wait()); err == nil && overwrote {
		newest, err = newestManifest(ctx, r.store) // the slot may have been freed in between
	}
	switch {
	case err != nil:
		return nil, err
	case newest.seq >= entry.Seq: // the log had passed the slot, and it was free only because it had been freed
		return nil, ErrLostRace
	case overwrote:
		return nil, fmt.Errorf("%s: the store ignores put-if-absent (If-None-Match), so two writers could overwrite each other's commits; use a store that honours it", r.store.Location)
	case newest == view.manifest:
		view, err = view.after(entry)
	default: // the last writer may have deleted what the older manifest names
		err = r.load(ctx)
		view = r.View()
	}
	if err != nil {
		return nil, err
	}
	if string(view.nonce) != string(entry.Nonce) {
		return nil, ErrLostRace
	}
	return newWriter(view, logger), nil
}

// overwrites puts an entry a second time, which a store with a working put-if-absent refuses.
func overwrites(ctx context.Context, objects *store.Store, entry *records.LogEntry) (bool, error) {
	data, err := marshalFrame(frameEntry, entry)
	for tries := 0; err == nil; tries++ {
		switch err = objects.Create(ctx, slotKey(entry.Seq), data); {
		case err == nil:
			return true, nil
		case errors.Is(err, store.ErrExists):
			return false, nil
		case errors.Is(err, store.ErrUnavailable) && tries < 8 && store.Backoff(ctx, tries):
			err = nil
		}
	}
	return false, err
}
