package lsm

import (
	"context"
	"errors"
	"fmt"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// Check reads every manifest and log entry under a root, and every SST of its current state. It calls
// report for each damaged object, and fails only if it cannot go on.
func Check(ctx context.Context, objects *store.Store, caches *Caches, report func(key string, problem error)) (checked int, err error) {
	note := func(key string, err error) error {
		checked++
		if errors.Is(err, ErrDamaged) || errors.Is(err, store.ErrSize) {
			report(key, err)
		} else if !errors.Is(err, store.ErrNotFound) { // a running gc may take what was just listed
			return err
		}
		return nil
	}
	for _, folder := range []string{ManifestFolder, LogFolder} {
		for info, err := range objects.Walk(ctx, folder, "") {
			if name, ok := parseManifestKey(info.Key); ok {
				_, err = readManifest(ctx, objects, name)
			} else if seq, ok := parseSlotKey(info.Key); ok {
				_, err = readEntry(ctx, objects, seq)
			}
			if err := note(info.Key, err); err != nil {
				return checked, err
			}
		}
	}
	reader, err := OpenReader(ctx, objects, caches)
	if err != nil {
		return checked, err
	}
	for view := reader.View(); ; {
		var missing string
		for _, seq := range view.fences {
			if _, err := readEntry(ctx, objects, seq); errors.Is(err, store.ErrNotFound) {
				report(slotKey(seq), damaged("it is missing, and it is what stops a deposed writer"))
			}
		}
		for _, sst := range view.ssts() {
			if err := sst.check(ctx); errors.Is(err, ErrStale) {
				missing = sst.Key
			} else if err := note(sst.Key, err); err != nil {
				return checked, err
			}
		}
		if missing == "" {
			return checked, nil
		}
		if view, err = reader.Reload(ctx, view, ErrStale); errors.Is(err, ErrDamaged) {
			report(missing, err)
			return checked, nil
		} else if err != nil {
			return checked, err
		}
	}
}

func (v *View) ssts() (all []*sst) {
	for _, l := range v.layers {
		if l.run != nil {
			all = append(all, l.run.ssts...)
		}
	}
	return all
}

// Size returns how many SSTs the view reads, their bytes, and the length of the log's tail.
func (v *View) Size() (ssts int, bytes int64, tail uint64) {
	for _, s := range v.ssts() {
		ssts, bytes = ssts+1, bytes+s.Size
	}
	return ssts, bytes, v.seq - v.manifest.seq
}

func (s *sst) check(ctx context.Context) error {
	it := newIterator(ctx, []layer{{run: &run{ssts: []*sst{s}}}}, "", lastKey)
	it.keepDeletes = true
	var pairs int64
	for previous := ""; it.Next(); previous = it.Key() {
		if pairs++; it.Key() <= previous {
			return fmt.Errorf("%s: %w", s.object, damaged("its keys are out of order"))
		}
	}
	if it.Err() == nil && pairs != s.Pairs {
		return fmt.Errorf("%s: %w", s.object, damaged("it has %d keys, not the %d on record", pairs, s.Pairs))
	}
	return it.Err()
}
