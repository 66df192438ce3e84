package lsm

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/records"
)

// retryAfter is the rest after maintenance has failed.
const retryAfter = 5 * time.Second

// chore is a flush or a merge. It reports whether it was due, and so has been done.
type chore func(context.Context) (done bool, err error)

// maintain tries a chore each time that it is woken, until the writer ends.
func (w *Writer) maintain(wake <-chan struct{}, doIfDue chore) {
	for {
		select {
		case <-wake:
		case <-w.life.Done():
			return
		}

		_, err := doIfDue(w.life)
		if err == nil || w.life.Err() != nil {
			continue
		}
		w.logger.Warn("the log could not be folded into SSTs; commits go on, and it will be tried again", "error", err)
		select {
		case <-time.After(retryAfter):
		case <-w.life.Done():
		}
	}
}

// setView moves to a new view, and wakes the maintenance that it may need. The caller holds w.mu.
func (w *Writer) setView(view *View) {
	w.view = view
	wake(w.flushWake)
	wake(w.mergeWake)
}

func wake(sleeper chan<- struct{}) {
	select {
	case sleeper <- struct{}{}:
	default: // it is to wake already
	}
}

// finishMaintenance flushes and merges until neither is due. A writer that lasts one command may end
// before its background work has begun, and the tail would otherwise grow with each such writer.
func (w *Writer) finishMaintenance(ctx context.Context) error {
	if err := repeatWhileDue(ctx, w.flushIfDue); err != nil {
		return err
	}
	return repeatWhileDue(ctx, w.mergeIfDue)
}

func repeatWhileDue(ctx context.Context, doIfDue chore) error {
	for {
		done, err := doIfDue(ctx)
		if err != nil {
			return err
		}
		if !done {
			return nil
		}
	}
}

// pauseMaintenance takes w.merging and w.flushing.
func (w *Writer) pauseMaintenance(ctx context.Context) (resume func(), err error) {
	if err := w.merging.Lock(ctx); err != nil {
		return nil, err
	}
	if err := w.flushing.Lock(ctx); err != nil {
		w.merging.Unlock()
		return nil, err
	}
	return func() {
		w.flushing.Unlock()
		w.merging.Unlock()
	}, nil
}

// reserve marks runs as being merged. The caller holds w.mu.
func (w *Writer) reserve(layers []layer) {
	for _, l := range layers {
		if l.isRun() {
			w.inMerge[l.run] = true
		}
	}
}

// unreserve undoes reserve. The caller does not hold w.mu.
func (w *Writer) unreserve(layers []layer) {
	w.mu.Lock()
	defer w.mu.Unlock()

	for _, l := range layers {
		delete(w.inMerge, l.run)
	}
}

// replacement is the result of a flush or a merge: runs that stand for some adjacent layers.
type replacement struct {
	inputs, outputs []layer
	// flushed is the view whose whole tail the inputs begin with. It is nil for a merge.
	flushed *View
}

// in returns a view's layers with the replacement made, and how many of them are then from the log.
// Commits may have added layers on top since the inputs were chosen.
func (r replacement) in(view *View) (layers []layer, tail int) {
	var at int
	if r.flushed != nil {
		tail = view.tail - r.flushed.tail
		at = tail
	} else {
		tail = view.tail
		at = slices.Index(view.layers, r.inputs[0])
	}
	return slices.Concat(view.layers[:at], r.outputs, view.layers[at+len(r.inputs):]), tail
}

// manifest describes a view with the replacement made. After a merge, it covers the same log as the last one.
func (r replacement) manifest(view *View) *records.Manifest {
	var manifest *records.Manifest
	if r.flushed != nil {
		manifest = &records.Manifest{
			LakeId: view.lake,
			Seq:    r.flushed.seq,
			Nonce:  r.flushed.nonce,
			Epoch:  r.flushed.epoch,
			Writer: r.flushed.writer,
			Fences: r.flushed.fences,
		}
	} else {
		manifest = proto.CloneOf(view.base)
		manifest.Runs = nil
	}
	manifest.Format = view.format

	layers, tail := r.in(view)
	for _, l := range layers[tail:] {
		manifest.Runs = append(manifest.Runs, l.run.Run)
	}
	return manifest
}

// publish writes a manifest with a replacement made, and then moves the view to it. The put need not be
// conditional, since a deposed writer's manifests sort after its successor's (invariant "later epochs win").
func (w *Writer) publish(ctx context.Context, r replacement) error {
	if err := w.publishing.Lock(ctx); err != nil {
		return err
	}
	defer w.publishing.Unlock()

	view := w.View()
	manifest := r.manifest(view)
	name := manifestName{Serial: w.nextSerial(), seq: manifest.Seq}
	data, err := marshalFrame(frameManifest, manifest)
	if err != nil {
		return err
	}
	if err := view.store.PutBytes(ctx, name.key(), data); err != nil {
		return err
	}

	// Commits have gone on during the put, so the replacement is made again in the view as it now is.
	w.mu.Lock()
	defer w.mu.Unlock()
	next := *w.view
	next.layers, next.tail = r.in(w.view)
	next.manifest = name
	next.base = manifest
	w.setView(&next)
	return nil
}
