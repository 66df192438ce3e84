package lsm

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/platform/ctxlock"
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

	// syncing is held for the whole of a Sync or a Reload, and guards the rest.
	syncing ctxlock.Mutex
	// listed is how the view's last slot looked in a listing.
	listed store.Info
	// reloadAt is the weight of the tail at which the reader moves to a newer manifest.
	reloadAt float64
}

const (
	// A reader keeps a long tail rather than move to a new manifest, whose SSTs it has not cached.
	readerTailWeight = 16
	// One that is further behind than syncSlots does better to start from the newest manifest.
	syncSlots = 256
	// entryStreams is how many entries are read at once.
	entryStreams = 64
)

// gapError means that the log does not continue a view at some slot: that was freed, or it is damaged.
type gapError struct{ seq uint64 }

func (e gapError) Error() string { return fmt.Sprintf("slot %d does not continue the log", e.seq) }

// OpenReader reads a root's current state.
func OpenReader(ctx context.Context, objects *store.Store, caches *Caches) (*Reader, error) {
	r := &Reader{store: objects, caches: caches, syncing: ctxlock.New()}
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// View is the newest state that the reader has seen.
func (r *Reader) View() *View { return r.view.Load() }

// Sync returns a view that includes every commit which was complete when it was called.
// If there was none since the last, it costs one request.
func (r *Reader) Sync(ctx context.Context) (*View, error) {
	if err := r.syncing.Lock(ctx); err != nil {
		return nil, err
	}
	defer r.syncing.Unlock()

	view := r.View()
	slots, err := listSlots(ctx, r.store, view.seq, syncSlots)
	if err != nil {
		return nil, err
	}
	if r.shouldContinue(view, slots) {
		err := r.advance(ctx, view, slots)
		if err == nil {
			return r.View(), nil
		}
		if !errors.As(err, &gapError{}) {
			return nil, err
		}
	}

	if err := r.load(ctx); err != nil {
		return nil, err
	}
	return r.View(), nil
}

// shouldContinue reports whether to go on from a view with the slots that a listing found, rather than
// start afresh. The caller holds r.syncing.
func (r *Reader) shouldContinue(view *View, slots []store.Info) bool {
	if len(slots) == 0 && view.seq == 0 { // with no log, only the manifest can show that it is still the same lake
		return false
	}
	wasRewritten := len(slots) > 0 && slots[0].Key == r.listed.Key && slots[0].Version != r.listed.Version
	return !wasRewritten && len(slots) < syncSlots && view.tailWeight() < r.reloadAt
}

// Reload moves on from a view whose read failed with ErrStale. If the newest manifest still needs
// the missing SST, the catalog is damaged.
func (r *Reader) Reload(ctx context.Context, stale *View, cause error) (*View, error) {
	if err := r.syncing.Lock(ctx); err != nil {
		return nil, err
	}
	defer r.syncing.Unlock()

	if r.View().manifest == stale.manifest { // or else another caller has moved on already
		if err := r.load(ctx); err != nil {
			return nil, err
		}
	}
	if r.View().manifest == stale.manifest {
		return nil, damaged("%v", cause)
	}
	return r.View(), nil
}

// load starts afresh from the newest manifest. If something is missing, gc may have just taken it, so
// it looks for a newer one. Nothing that the newest manifest needs is ever deleted, so if there is no
// newer one, the failure stands. The caller holds r.syncing, or has the reader to itself.
func (r *Reader) load(ctx context.Context) error {
	var tried manifestName
	var failure error
	for {
		name, err := newestManifest(ctx, r.store)
		if err != nil {
			return err
		}
		if failure != nil && name == tried {
			return failure
		}
		tried = name

		err = r.loadFrom(ctx, name)
		gap, isGap := errors.AsType[gapError](err)
		switch {
		case isGap:
			failure = damagedAt(r.store.Location.Join(slotKey(gap.seq)), "it is missing, or does not follow the entry before it")
		case errors.Is(err, store.ErrNotFound):
			failure = err
		case err != nil:
			return err
		default:
			r.reloadAt = r.View().tailWeight() + readerTailWeight
			return nil
		}
	}
}

// loadFrom reads a manifest, and meanwhile lists the log after it.
func (r *Reader) loadFrom(ctx context.Context, name manifestName) error {
	var slots []store.Info
	var group errgroup.Group
	group.Go(func() (err error) {
		slots, err = listSlots(ctx, r.store, name.seq, noLimit)
		return err
	})
	manifest, readErr := readManifest(ctx, r.store, name)
	listErr := group.Wait()
	if err := errors.Join(readErr, listErr); err != nil {
		return err
	}
	return r.advance(ctx, newView(r.store, r.caches, name, manifest), slots)
}

// advance applies a listing of the log, from a view's own slot on, and makes the result the reader's view.
//
// It lists rather than probing for the next slot, because "not found" would also be the answer for a
// slot that was freed. The last slot is never freed (invariant "the head stays"), so a listing always
// ends at the true head, and the chain of nonces vouches for every entry before it.
func (r *Reader) advance(ctx context.Context, view *View, slots []store.Info) error {
	old := r.View()
	walk := &logWalk{view: view, old: old, diverged: view.contradicts(old)}
	if err := walk.toHead(ctx, slots); err != nil {
		return err
	}

	wentBack := old != nil && walk.view.seq < old.seq
	if walk.diverged || wentBack {
		return ErrReplaced
	}
	r.listed = walk.listed
	r.view.Store(walk.view)
	return nil
}
