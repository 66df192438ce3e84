package lsm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Purge merges everything into one run, so that no SST in use still holds a deleted value.
func (w *Writer) Purge(ctx context.Context) error {
	return w.exclusively(ctx, func() error {
		if err := w.flush(ctx); err != nil {
			return err
		}
		_, err := w.mergeRuns(ctx, true)
		return err
	})
}

func (w *Writer) exclusively(ctx context.Context, work func() error) error {
	for _, t := range []turn{w.merging, w.flushing} {
		if err := t.take(ctx); err != nil {
			return err
		}
		defer t.give()
	}
	return work()
}

// Garbage calls found for each manifest, SST and log entry that stopped being needed before cutoff.
// Deleting them is safe at any later time, even for a writer that has since been deposed.
func (w *Writer) Garbage(ctx context.Context, cutoff time.Time, found func(store.Info) error) error {
	sweep := sweep{needed: map[string]bool{}}
	// Invariant "intent before deletion": a manifest of this epoch, and then an entry in the log.
	// Whoever takes over later finds that manifest or a newer one, and never needs what it replaced.
	err := w.exclusively(ctx, func() error {
		if err := w.flush(ctx); err != nil {
			return err
		}
		sweep.before = w.nextSerial()
		if err := w.appendEmpty(ctx); err != nil {
			return err
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		sweep.view = w.view
		for p := range w.pinned {
			if sweep.keep(p.view); p.since.Before(sweep.before) {
				sweep.before = p.since
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return sweep.run(ctx, cutoff, found)
}

// appendEmpty shows that the writer still holds the log. The put goes on if the caller gives up,
// since no other entry may be tried in a slot whose state is in doubt.
func (w *Writer) appendEmpty(ctx context.Context) error {
	objects := w.View().store
	ctx, cancel := context.WithTimeoutCause(ctx, objects.Patience*5/4, fmt.Errorf("write to %s: %w", objects.Location, store.ErrUnavailable))
	defer cancel()
	if err := w.appending.take(ctx); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		defer w.appending.give()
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
	return (&sweep{view: v, before: v.manifest.Serial, needed: map[string]bool{}}).run(ctx, cutoff, found)
}

type sweep struct {
	view *View
	// before bounds the SSTs that may go: a later one may belong to work in progress.
	before Serial
	needed map[string]bool
}

func (s *sweep) keep(view *View) {
	for _, sst := range view.ssts() {
		s.needed[sst.Key] = true
	}
}

// run keeps the manifest that was the newest at cutoff, and all that came after it. That is a courtesy
// to readers and to backups in progress; safety needs only the current manifest.
func (s *sweep) run(ctx context.Context, cutoff time.Time, found func(store.Info) error) error {
	objects := s.view.store
	s.keep(s.view)
	var oldest *manifestName
	for info, err := range objects.Walk(ctx, ManifestFolder, "") {
		name, ok := parseManifestKey(info.Key)
		switch {
		case err != nil || !ok || s.view.manifest.Before(name.Serial):
		case oldest != nil:
			err = found(info)
		case !info.Modified.After(cutoff):
			oldest = &name
			var manifest *records.Manifest
			if manifest, err = readManifest(ctx, objects, name); err == nil {
				s.keep(newView(objects, s.view.caches, name, manifest))
			}
		}
		if err != nil {
			return err
		}
	}
	if oldest == nil {
		return nil
	}
	for info, err := range objects.Walk(ctx, SSTFolder, "") {
		if made, ok := parseSSTKey(info.Key); ok && made.Before(s.before) && made.Before(oldest.Serial) && !s.needed[info.Key] {
			err = found(info)
		}
		if err != nil {
			return err
		}
	}
	for info, err := range objects.Walk(ctx, LogFolder, "") {
		seq, ok := parseSlotKey(info.Key)
		if ok && seq >= min(oldest.seq, s.view.manifest.seq) {
			break
		}
		if ok && !slices.Contains(s.view.fences, seq) {
			err = found(info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
