package lsm

import (
	"context"
	"slices"
)

func (w *Writer) flushIfDue(ctx context.Context) (bool, error) {
	if err := w.flushing.Lock(ctx); err != nil {
		return false, err
	}
	defer w.flushing.Unlock()

	view := w.View()
	tailHasRun := slices.ContainsFunc(view.layers[:view.tail], layer.isRun) // which cannot be merged until a manifest has it
	if view.tailWeight() < 1 && !tailHasRun {
		return false, nil
	}
	if err := w.flush(ctx); err != nil {
		return false, err
	}
	return true, nil
}

// flush publishes a manifest that covers the whole log so far. The caller holds w.flushing.
func (w *Writer) flush(ctx context.Context) error {
	view, inputs := w.freeze()
	defer w.unreserve(inputs)

	var outputs []layer
	for start := 0; start < len(inputs); {
		end := start + flushedTogether(inputs[start:])
		runs, err := w.asRun(ctx, inputs[start:end], tombstonesAbove(view.layers[end:]))
		if err != nil {
			return err
		}
		outputs = append(outputs, runs...)
		start = end
	}
	return w.publish(ctx, replacement{inputs: inputs, outputs: outputs, flushed: view})
}

// freeze makes later commits start a new layer. It returns the view so far, and reserves the layers to
// flush: the tail, and the small runs just below it.
func (w *Writer) freeze() (*View, []layer) {
	w.mu.Lock()
	defer w.mu.Unlock()

	view := *w.view
	view.frozen = true
	w.view = &view

	count := view.tail
	for _, l := range view.layers[view.tail:] {
		if l.isLargeRun() || w.inMerge[l.run] {
			break
		}
		count++
	}
	inputs := view.layers[:count]
	w.reserve(inputs)
	return &view, inputs
}

func (l layer) isLargeRun() bool { return l.isRun() && l.size() > Sizes.Absorbed }

// flushedTogether is how many of some layers, from the first on, become one run. A run from the log may
// be huge, so it stays as it is, and the layers between such runs are merged.
func flushedTogether(layers []layer) int {
	firstLarge := slices.IndexFunc(layers, layer.isLargeRun)
	if firstLarge < 0 {
		return len(layers)
	}
	return max(firstLarge, 1)
}

// asRun is merge, except that it writes nothing for layers that are one run already.
func (w *Writer) asRun(ctx context.Context, layers []layer, t tombstones) ([]layer, error) {
	if len(layers) == 1 && layers[0].isRun() {
		return layers, nil
	}
	return w.merge(ctx, layers, t)
}
