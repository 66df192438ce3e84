package lsm

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// putEntry writes an entry to the slot after a view. If another's entry has the slot, it returns that.
// An error of kind fault.Unknown means that the entry may have landed; after any other it has not.
func putEntry(ctx context.Context, view *View, entry *records.LogEntry) (rival *records.LogEntry, err error) {
	entry.Seq, entry.LakeId, entry.PreviousNonce, entry.Nonce = view.seq+1, view.lake, view.nonce, random(16)
	data, err := marshalFrame(frameEntry, entry)
	if err != nil {
		return nil, err
	}
	start, inDoubt := time.Now(), false
	for tries := 0; ; tries++ {
		err := view.store.Create(ctx, slotKey(entry.Seq), data)
		if err == nil {
			return nil, nil
		}
		collided := errors.Is(err, store.ErrExists)
		if collided {
			if rival, err = whoseSlot(ctx, view.store, entry, inDoubt); err == nil {
				return rival, nil
			}
		}
		// A proxy may have sent the put twice, so even a first try's collision can be with itself.
		inDoubt = inDoubt || collided || store.MayHaveLanded(err)
		impatient := time.Since(start) > view.store.Patience
		if !inDoubt && (impatient || !errors.Is(err, store.ErrUnavailable)) {
			return nil, err
		}
		// An epoch's first entry carries nothing, so its fate need not be known.
		if errors.Is(err, ErrDamaged) || impatient && entry.Opened != nil || !store.Backoff(ctx, tries) {
			if inDoubt && entry.Opened == nil {
				return nil, fault.Unknown.Errorf("it is not known whether the commit landed: %w", err)
			}
			return nil, err
		}
	}
}

// whoseSlot reads back a slot that was found taken, and returns its entry unless that is ours.
func whoseSlot(ctx context.Context, objects *store.Store, ours *records.LogEntry, inDoubt bool) (*records.LogEntry, error) {
	found, err := readEntry(ctx, objects, ours.Seq)
	if err != nil || bytes.Equal(found.Nonce, ours.Nonce) {
		return nil, err
	}
	if ours.Opened != nil {
		return found, nil
	}
	// Ours may have landed, been freed, and been replaced by a stray. The slot's true entry is either
	// ours or a fence, and a manifest that covers the slot lists every fence.
	name, err := newestManifest(ctx, objects)
	if err != nil && !inDoubt || err == nil && name.seq < ours.Seq {
		return found, nil
	} else if err != nil {
		return nil, err
	}
	manifest, err := readManifest(ctx, objects, name)
	if err != nil || !slices.Contains(manifest.Fences, ours.Seq) && bytes.Equal(manifest.LakeId, ours.LakeId) && inDoubt {
		return nil, err
	}
	return found, nil
}
