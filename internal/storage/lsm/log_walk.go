package lsm

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// logWalk moves a view along the log, entry by entry.
type logWalk struct {
	view *View
	// listed is how the view's last slot looked in a listing.
	listed store.Info
	// old is what the reader had seen before, if anything, and diverged is set if the walk has contradicted it.
	old      *View
	diverged bool
}

// toHead applies a listing that starts at the view's own slot. It fails with a gapError if that does not continue the view.
func (w *logWalk) toHead(ctx context.Context, slots []store.Info) error {
	if len(slots) == 0 && w.view.seq == 0 { // nobody has written to the lake yet
		return nil
	}

	for {
		if len(slots) == 0 {
			return gapError{seq: w.view.seq}
		}
		w.listed = slots[len(slots)-1]
		if slots[0].Key == slotKey(w.view.seq) {
			slots = slots[1:]
		}
		if err := w.apply(ctx, slots); err != nil {
			return err
		}

		// Between the listing and the read, the last slot may have been freed, and then taken by a writer
		// who had slept. Such a stray entry always opens an epoch, and is never the end of the log. So an
		// entry that opens an epoch is trusted only once another listing has ended with it.
		endsWithOpening := len(slots) > 0 && w.view.epoch == w.view.seq
		if !endsWithOpening {
			return nil
		}
		var err error
		slots, err = listSlots(ctx, w.view.store, w.view.seq, noLimit)
		if err != nil {
			return err
		}
	}
}

func (w *logWalk) apply(ctx context.Context, slots []store.Info) error {
	for some := range slices.Chunk(slots, entryStreams) {
		entries, err := readEntries(ctx, w.view.store, w.view.seq+1, some)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := w.step(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *logWalk) step(entry *records.LogEntry) error {
	if !w.view.isFollowedBy(entry) {
		return gapError{seq: w.view.seq + 1}
	}
	next, err := w.view.after(entry)
	if err != nil {
		return err
	}

	w.view = next
	if next.contradicts(w.old) {
		w.diverged = true
	}
	return nil
}

// readEntries reads listed slots side by side. They must be consecutive, from first on.
func readEntries(ctx context.Context, objects *store.Store, first uint64, slots []store.Info) ([]*records.LogEntry, error) {
	for i, slot := range slots {
		seq := first + uint64(i)
		if slot.Key != slotKey(seq) {
			return nil, gapError{seq: seq}
		}
	}

	entries := make([]*records.LogEntry, len(slots))
	var group errgroup.Group
	for i := range slots {
		seq := first + uint64(i)
		group.Go(func() (err error) {
			entries[i], err = readEntry(ctx, objects, seq)
			if errors.Is(err, store.ErrNotFound) {
				return gapError{seq: seq}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return entries, nil
}
