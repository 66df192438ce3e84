package lsm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/platform/guard"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Garbage calls found for each manifest, SST and log entry that stopped being needed before cutoff.
// Deleting them is safe at any later time, even for a writer that has since been deposed.
func (w *Writer) Garbage(ctx context.Context, cutoff time.Time, found func(store.Info) error) error {
	s, err := w.beginSweep(ctx)
	if err != nil {
		return err
	}
	return s.run(ctx, cutoff, found)
}

// beginSweep writes a manifest of this epoch, and then an entry in the log (invariant "intent before
// deletion"). Whoever takes over later finds that manifest or a newer one, and never needs what it
// replaced. Only checking that the log is still ours would not do, since that may change at once.
func (w *Writer) beginSweep(ctx context.Context) (*sweep, error) {
	resume, err := w.pauseMaintenance(ctx)
	if err != nil {
		return nil, err
	}
	defer resume()

	if err := w.flush(ctx); err != nil {
		return nil, err
	}
	floor := w.nextSerial()
	if err := w.appendEmpty(ctx); err != nil {
		return nil, err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	s := newSweep(w.view, floor)
	for p := range w.pinned {
		s.keep(p.view)
		if p.since.Before(s.floor) {
			s.floor = p.since
		}
	}
	return s, nil
}

// appendEmpty shows that the writer still holds the log. The put goes on if the caller gives up,
// since no other entry may be tried in a slot whose state is in doubt.
func (w *Writer) appendEmpty(ctx context.Context) error {
	objects := w.View().store
	timedOut := fmt.Errorf("write to %s: %w", objects.Location, store.ErrUnavailable)
	ctx, cancel := context.WithTimeoutCause(ctx, objects.Patience*5/4, timedOut)
	defer cancel()

	if err := w.appending.Lock(ctx); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		defer w.appending.Unlock()
		done <- w.append(w.life, &records.LogEntry{})
	}()

	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Garbage calls found for what a writer's Garbage would find, near enough. None of it may be deleted.
func (v *View) Garbage(ctx context.Context, cutoff time.Time, found func(store.Info) error) error {
	return newSweep(v, v.manifest.Serial).run(ctx, cutoff, found)
}

// sweep is one search for garbage.
type sweep struct {
	view *View
	// floor bounds the SSTs that may go: a later one may belong to work in progress.
	floor Serial
	// needed has the keys of the SSTs that some view still reads.
	needed map[string]bool
}

func newSweep(view *View, floor Serial) *sweep {
	s := &sweep{view: view, floor: floor, needed: map[string]bool{}}
	s.keep(view)
	return s
}

func (s *sweep) keep(view *View) {
	for _, sst := range view.ssts() {
		s.needed[sst.Key] = true
	}
}

// run keeps the manifest that was the newest at cutoff, and all that came after it. That is a courtesy
// to readers and to backups in progress; safety needs only the current manifest.
func (s *sweep) run(ctx context.Context, cutoff time.Time, found func(store.Info) error) error {
	oldestKept, err := s.findManifests(ctx, cutoff, found)
	if err != nil {
		return err
	}
	if oldestKept == nil { // everything is newer than the cutoff
		return nil
	}

	if err := s.findSSTs(ctx, *oldestKept, found); err != nil {
		return err
	}
	return s.findSlots(ctx, *oldestKept, found)
}

// findManifests goes through the manifests, newest first. It returns the first that is as old as cutoff,
// and calls found for the rest.
func (s *sweep) findManifests(ctx context.Context, cutoff time.Time, found func(store.Info) error) (oldestKept *manifestName, _ error) {
	objects := s.view.store
	for info, err := range objects.Walk(ctx, ManifestFolder, "") {
		if err != nil {
			return nil, err
		}
		name, ok := parseManifestKey(info.Key)
		if !ok || s.view.manifest.Before(name.Serial) {
			continue
		}

		if oldestKept != nil {
			if err := found(info); err != nil {
				return nil, err
			}
			continue
		}
		if info.Modified.After(cutoff) {
			continue
		}
		manifest, err := readManifest(ctx, objects, name)
		if err != nil {
			return nil, err
		}
		s.keep(newView(objects, s.view.caches, name, manifest))
		oldestKept = &name
	}
	return oldestKept, nil
}

func (s *sweep) findSSTs(ctx context.Context, oldestKept manifestName, found func(store.Info) error) error {
	for info, err := range s.view.store.Walk(ctx, SSTFolder, "") {
		if err != nil {
			return err
		}
		made, ok := parseSSTKey(info.Key)
		isOld := ok && made.Before(s.floor) && made.Before(oldestKept.Serial)
		if !isOld || s.needed[info.Key] {
			continue
		}
		if err := found(info); err != nil {
			return err
		}
	}
	return nil
}

// findSlots stops short of the last slot that the manifests cover (invariant "the head stays").
func (s *sweep) findSlots(ctx context.Context, oldestKept manifestName, found func(store.Info) error) error {
	firstKept := min(oldestKept.seq, s.view.manifest.seq)
	for info, err := range s.view.store.Walk(ctx, LogFolder, "") {
		if err != nil {
			return err
		}
		seq, ok := parseSlotKey(info.Key)
		if ok && seq >= firstKept {
			return nil
		}
		if !ok || s.isFence(seq) {
			continue
		}
		if err := found(info); err != nil {
			return err
		}
	}
	return nil
}

// isFence reports whether a deposed writer could still wake and try a slot (invariant "fences stay").
func (s *sweep) isFence(seq uint64) bool {
	if guard.IsRemoved(guard.KeepFences) {
		return false
	}
	return slices.Contains(s.view.fences, seq)
}
