package lsm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

var (
	// ErrNoLake means that a location holds no manifest.
	ErrNoLake = errors.New("there is no lake here")
	// ErrReplaced means that a root no longer holds the history that a reader has seen.
	ErrReplaced = errors.New("the root was replaced, or restored from a backup, since it was opened; open it again")
)

// Reader follows a root. It only lists and reads.
type Reader struct {
	store  *store.Store
	caches *Caches
	view   atomic.Pointer[View]

	turn *semaphore.Weighted // held by a sync, and guards the rest
	// listed is how the view's last slot looked in a listing.
	listed   store.Info
	reloadAt float64
}

const (
	// A reader keeps a long tail rather than move to a new manifest, whose SSTs it has not cached.
	readerTailWeight = 16
	// One that is further behind than syncSlots does better to start from the newest manifest.
	syncSlots    = 256
	entryStreams = 64
)

// errBehind means that the log does not continue a view: its slots were freed, or it is damaged.
type errBehind struct{ seq uint64 }

func (e errBehind) Error() string { return fmt.Sprintf("slot %d does not continue the log", e.seq) }

// OpenReader reads a root's current state.
func OpenReader(ctx context.Context, objects *store.Store, caches *Caches) (*Reader, error) {
	r := &Reader{store: objects, caches: caches, turn: semaphore.NewWeighted(1)}
	return r, r.load(ctx)
}

// View is the newest state that the reader has seen.
func (r *Reader) View() *View { return r.view.Load() }

// Sync returns a view that includes every commit which was complete when it was called.
// If there was none since the last, it costs one request.
func (r *Reader) Sync(ctx context.Context) (*View, error) {
	if err := r.turn.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer r.turn.Release(1)
	view := r.View()
	slots, err := listSlots(ctx, r.store, view.seq, syncSlots)
	if err != nil {
		return nil, err
	}
	rewritten := len(slots) > 0 && slots[0].Key == r.listed.Key && slots[0].Version != r.listed.Version
	if len(slots) < syncSlots && !rewritten && view.tailWeight() < r.reloadAt && (view.seq > 0 || len(slots) > 0) {
		if err := r.advance(ctx, view, slots); !errors.As(err, &errBehind{}) {
			return r.View(), err
		}
	}
	err = r.load(ctx)
	return r.View(), err
}

// Reload moves on from a view whose read failed with ErrStale. If the newest manifest still needs
// the missing SST, the catalog is damaged.
func (r *Reader) Reload(ctx context.Context, stale *View, cause error) (*View, error) {
	if err := r.turn.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer r.turn.Release(1)
	if r.View().manifest == stale.manifest {
		if err := r.load(ctx); err != nil {
			return nil, err
		}
	}
	if r.View().manifest == stale.manifest {
		return nil, damaged("%v", cause)
	}
	return r.View(), nil
}

// load starts afresh from the newest manifest.
func (r *Reader) load(ctx context.Context) error {
	var failed error
	for tried := (manifestName{seq: ^uint64(0)}); ; {
		name, err := newestManifest(ctx, r.store)
		if err != nil {
			return err
		}
		if name == tried { // nothing that the newest manifest needs is ever deleted
			return failed
		}
		tried = name
		err = r.loadFrom(ctx, name)
		if behind, ok := errors.AsType[errBehind](err); ok {
			failed = fmt.Errorf("%s: %w", r.store.Location.Join(slotKey(behind.seq)), damaged("it is missing, or does not follow the entry before it"))
		} else if errors.Is(err, store.ErrNotFound) {
			failed = err
		} else {
			if err == nil {
				r.reloadAt = r.View().tailWeight() + readerTailWeight
			}
			return err
		}
	}
}

func (r *Reader) loadFrom(ctx context.Context, name manifestName) error {
	var slots []store.Info
	var group errgroup.Group
	group.Go(func() (err error) {
		slots, err = listSlots(ctx, r.store, name.seq, 0)
		return err
	})
	manifest, err := readManifest(ctx, r.store, name)
	if listErr := group.Wait(); err != nil || listErr != nil {
		return errors.Join(err, listErr)
	}
	return r.advance(ctx, newView(r.store, r.caches, name, manifest), slots)
}

// advance applies the listed slots that come after a view, and publishes the result.
//
// It lists rather than probing for the next slot, because "not found" would also be the answer for a
// slot that was freed. The last slot is never freed (invariant "the head stays"), so a listing always
// ends at the true head, and the chain of nonces vouches for every entry before it.
func (r *Reader) advance(ctx context.Context, view *View, slots []store.Info) error {
	old, listed := r.View(), store.Info{}
	diverged := old != nil && (!bytes.Equal(view.lake, old.lake) || view.seq == old.seq && !bytes.Equal(view.nonce, old.nonce))
	for len(slots) > 0 || view.seq > 0 {
		if len(slots) == 0 {
			return errBehind{view.seq}
		}
		if listed = slots[len(slots)-1]; slots[0].Key == slotKey(view.seq) {
			slots = slots[1:]
		}
		var last *records.LogEntry
		for batch := range slices.Chunk(slots, entryStreams) {
			entries, err := r.readEntries(ctx, view.seq+1, batch)
			for i := 0; err == nil && i < len(entries); i++ {
				if last = entries[i]; !view.follows(last) {
					return errBehind{view.seq + 1}
				}
				diverged = diverged || old != nil && last.Seq == old.seq && !bytes.Equal(last.Nonce, old.nonce)
				view, err = view.after(last)
			}
			if err != nil {
				return err
			}
		}
		// Between the listing and the read, the slot may have been freed and then taken by a writer
		// who had slept. Only an epoch's first entry can be such a stray, and never the last slot.
		if last.GetOpened() == nil {
			break
		}
		var err error
		if slots, err = listSlots(ctx, r.store, view.seq, 0); err != nil {
			return err
		}
	}
	if diverged || old != nil && view.seq < old.seq {
		return ErrReplaced
	}
	r.listed = listed
	r.view.Store(view)
	return nil
}

func (r *Reader) readEntries(ctx context.Context, first uint64, slots []store.Info) ([]*records.LogEntry, error) {
	for i, slot := range slots {
		if slot.Key != slotKey(first+uint64(i)) {
			return nil, errBehind{first + uint64(i)}
		}
	}
	entries := make([]*records.LogEntry, len(slots))
	var group errgroup.Group
	for i := range slots {
		group.Go(func() (err error) {
			if entries[i], err = readEntry(ctx, r.store, first+uint64(i)); errors.Is(err, store.ErrNotFound) {
				return errBehind{first + uint64(i)}
			}
			return err
		})
	}
	return entries, group.Wait()
}
