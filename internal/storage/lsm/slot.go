package lsm

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/guard"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// putEntry writes an entry to the slot after a view. If another's entry has the slot, it returns that.
// An error of kind fault.Unknown means that the entry may have landed; after any other it has not.
func putEntry(ctx context.Context, view *View, entry *records.LogEntry) (rival *records.LogEntry, err error) {
	entry.Seq = view.seq + 1
	entry.LakeId = view.lake
	entry.PreviousNonce = view.nonce
	entry.Nonce = random(16)
	entry.Format = max(entry.Format, view.format)
	data, err := marshalFrame(frameEntry, entry)
	if err != nil {
		return nil, err
	}

	start := time.Now()
	inDoubt := false // whether some try so far may have landed
	for tries := 0; ; tries++ {
		err := takeSlot(ctx, view.store, entry, data)
		if err == nil {
			return nil, nil
		}
		collided := errors.Is(err, store.ErrExists)
		if collided {
			rival, err = whoseSlot(ctx, view.store, entry, inDoubt)
			if err == nil {
				return rival, nil
			}
		}

		// A proxy may have sent the put twice, so even a first try's collision can be with itself.
		inDoubt = inDoubt || collided || store.MayHaveLanded(err)
		// An epoch's first entry carries nothing, so its fate need not be known.
		mustFindOut := inDoubt && entry.Opened == nil
		isPatient := time.Since(start) <= view.store.Patience
		mayPass := inDoubt || errors.Is(err, store.ErrUnavailable)

		wantsRetry := mayPass && !errors.Is(err, ErrDamaged)
		mayRetry := isPatient || mustFindOut
		if wantsRetry && mayRetry && store.Backoff(ctx, tries) {
			continue
		}
		if mustFindOut {
			return nil, fault.Unknown.Errorf("it is not known whether the commit landed: %w", err)
		}
		return nil, err
	}
}

// takeSlot makes one try at writing an entry's slot, which must be free (invariant "the log is the fence").
func takeSlot(ctx context.Context, objects *store.Store, entry *records.LogEntry, data []byte) error {
	if guard.IsRemoved(guard.Fence) && entry.Opened == nil { // Acquire would notice an opening that overwrites
		return objects.PutBytes(ctx, slotKey(entry.Seq), data)
	}
	return objects.Create(ctx, slotKey(entry.Seq), data)
}

// isOurs reports whether the entry found in a slot is the one that we have been trying to put there
// (invariant "a collision may be your own retry").
func isOurs(found, ours *records.LogEntry) bool {
	if guard.IsRemoved(guard.Nonce) {
		return ours.Opened == nil
	}
	if guard.IsRemoved(guard.ReadBack) {
		return false
	}
	return bytes.Equal(found.Nonce, ours.Nonce)
}

// whoseSlot reads back a slot that was found taken, and returns its entry unless that is ours.
func whoseSlot(ctx context.Context, objects *store.Store, ours *records.LogEntry, inDoubt bool) (*records.LogEntry, error) {
	found, err := readEntry(ctx, objects, ours.Seq)
	if err != nil {
		return nil, err
	}
	if isOurs(found, ours) {
		return nil, nil
	}
	if ours.Opened != nil {
		return found, nil
	}

	// An earlier try of ours may have landed. A successor's gc may then have freed the slot, and a writer
	// who had slept may have put a stray entry in it. The slot's true entry is either ours or a fence, and
	// a manifest that covers the slot lists every fence.
	name, err := newestManifest(ctx, objects)
	if err != nil && inDoubt {
		return nil, err
	}
	if err != nil { // no earlier try can have landed, so the manifest is not needed
		return found, nil
	}
	if name.seq < ours.Seq { // the slot cannot have been freed yet
		return found, nil
	}
	manifest, err := readManifest(ctx, objects, name)
	if err != nil {
		return nil, err
	}

	wasFenced := slices.Contains(manifest.Fences, ours.Seq)
	isSameLake := bytes.Equal(manifest.LakeId, ours.LakeId)
	if inDoubt && isSameLake && !wasFenced {
		return nil, nil
	}
	return found, nil
}
