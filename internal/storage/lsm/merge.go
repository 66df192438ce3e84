package lsm

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/records"
)

const (
	// A run is merged with all newer ones once they reach 1/mergeRatio of it, in bytes or as
	// tombstones against its pairs. That keeps the runs logarithmic in number.
	mergeRatio = 4
	retryAfter = 5 * time.Second
)

// nudge wakes the background work. The caller holds w.mu.
func (w *Writer) nudge() {
	for _, wake := range w.wake {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

func (w *Writer) maintain(wake chan struct{}, work func(context.Context) (bool, error)) {
	for {
		select {
		case <-wake:
		case <-w.life.Done():
			return
		}
		if _, err := work(w.life); err != nil && w.life.Err() == nil {
			w.logger.Warn("the log could not be folded into SSTs; commits go on, and it will be tried again", "error", err)
			select {
			case <-time.After(retryAfter):
			case <-w.life.Done():
			}
		}
	}
}

func (w *Writer) flushIfDue(ctx context.Context) (bool, error) {
	if err := w.flushing.take(ctx); err != nil {
		return false, err
	}
	defer w.flushing.give()
	if view := w.View(); view.tailWeight() < 1 && !slices.ContainsFunc(view.layers[:view.tail], func(l layer) bool { return l.run != nil }) {
		return false, nil
	}
	err := w.flush(ctx)
	return err == nil, err
}

// flush publishes a manifest that covers the whole log so far. The caller holds w.flushing.
func (w *Writer) flush(ctx context.Context) error {
	w.mu.Lock()
	view := *w.view
	view.frozen = true
	w.view = &view
	count := view.tail
	for count < len(view.layers) && view.layers[count].size() <= Sizes.Absorbed && !w.inMerge[view.layers[count].run] {
		count++
	}
	inputs := view.layers[:count]
	defer w.reserve(inputs)()
	w.mu.Unlock()

	// A run from the log may be huge, so it stays as it is, and the layers between such runs are merged.
	var outputs []layer
	for start := 0; start < count; {
		end := start + 1
		for large := func(l layer) bool { return l.run != nil && l.size() > Sizes.Absorbed }; end < count && !large(inputs[start]) && !large(inputs[end]); {
			end++
		}
		merged := inputs[start:end]
		if len(merged) > 1 || merged[0].mem != nil {
			var err error
			if merged, err = w.merge(ctx, merged, end == len(view.layers)); err != nil {
				return err
			}
		}
		outputs, start = append(outputs, merged...), end
	}
	return w.publish(ctx, &view, inputs, outputs)
}

func (w *Writer) mergeIfDue(ctx context.Context) (bool, error) {
	if err := w.merging.take(ctx); err != nil {
		return false, err
	}
	defer w.merging.give()
	return w.mergeRuns(ctx, false)
}

// mergeRuns merges the runs that are due, or all of them. The caller holds w.merging.
func (w *Writer) mergeRuns(ctx context.Context, all bool) (bool, error) {
	w.mu.Lock()
	runs := w.view.layers[w.view.tail:]
	for len(runs) > 0 && w.inMerge[runs[0].run] {
		runs = runs[1:]
	}
	var count int
	var size, tombstones int64
	for i, l := range runs {
		if i > 0 && (all || size*mergeRatio >= l.run.size || tombstones*mergeRatio >= l.run.pairs) {
			count = i + 1
		}
		size, tombstones = size+l.run.size, tombstones+l.run.tombstones
	}
	defer w.reserve(runs[:count])()
	w.mu.Unlock()
	if count == 0 {
		return false, nil
	}
	outputs, err := w.merge(ctx, runs[:count], count == len(runs))
	if err == nil {
		err = w.publish(ctx, nil, runs[:count], outputs)
	}
	return err == nil, err
}

// reserve marks runs as being merged. The caller holds w.mu, but not when it calls release.
func (w *Writer) reserve(layers []layer) (release func()) {
	for _, l := range layers {
		if l.run != nil {
			w.inMerge[l.run] = true
		}
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, l := range layers {
			delete(w.inMerge, l.run)
		}
	}
}

// merge writes layers as one run, or as none if nothing is left of them.
func (w *Writer) merge(ctx context.Context, layers []layer, bottom bool) ([]layer, error) {
	pairs := newIterator(ctx, layers, "", lastKey)
	pairs.keepDeletes = !bottom
	record, err := w.writeRun(ctx, pairs)
	if err != nil || len(record.Ssts) == 0 {
		return nil, err
	}
	return []layer{w.View().runLayer(record)}, nil
}

func (w *Writer) writeRun(ctx context.Context, pairs *Iterator) (*records.Run, error) {
	view := w.View()
	out := runWriter{save: func(ctx context.Context, data []byte) (string, error) {
		key := sstKey(w.nextSerial())
		// Cached as it is written, or the next commit would wait to read it back.
		view.caches.Bytes.Remember(sstObject(view.store, view.lake, key, int64(len(data))), data)
		return key, view.store.PutBytes(ctx, key, data)
	}}
	for pairs.Next() {
		if err := out.add(ctx, pairs.current); err != nil {
			return nil, err
		}
	}
	if err := pairs.Err(); err != nil {
		return nil, err
	}
	return out.finish(ctx)
}

func (w *Writer) nextSerial() Serial { return Serial{Epoch: w.epoch, Count: w.serials.Add(1)} }

// publish writes a manifest in which outputs stand for inputs, and then moves the view to it. A flush
// gives the view that it covers; a merge covers what the last manifest did.
func (w *Writer) publish(ctx context.Context, flushed *View, inputs, outputs []layer) error {
	if err := w.publishing.take(ctx); err != nil {
		return err
	}
	defer w.publishing.give()
	// swap returns a view's layers with the change made, and how many of them are then from the log.
	swap := func(view *View) ([]layer, int) {
		at, tail := 0, view.tail
		if flushed != nil {
			tail -= flushed.tail
			at = tail
		} else {
			at = slices.Index(view.layers, inputs[0])
		}
		return slices.Concat(view.layers[:at], outputs, view.layers[at+len(inputs):]), tail
	}

	view := w.View()
	manifest := proto.CloneOf(view.base)
	if flushed != nil {
		manifest = &records.Manifest{LakeId: view.lake, Seq: flushed.seq, Nonce: flushed.nonce, Epoch: flushed.epoch, Writer: flushed.writer, Fences: flushed.fences}
	}
	manifest.Runs = nil
	layers, tail := swap(view)
	for _, l := range layers[tail:] {
		manifest.Runs = append(manifest.Runs, l.run.Run)
	}
	name := manifestName{w.nextSerial(), manifest.Seq}
	data, err := marshalFrame(frameManifest, manifest)
	if err == nil {
		err = view.store.PutBytes(ctx, name.key(), data)
	}
	if err != nil {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	next := *w.view
	next.layers, next.tail = swap(w.view)
	next.manifest, next.base = name, manifest
	w.view = &next
	w.nudge()
	return nil
}
