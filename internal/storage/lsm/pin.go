package lsm

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// pin is a view that is being read.
type pin struct {
	view *View
	// since comes before every SST that a batch on the view may write.
	since    Serial
	released chan struct{}
}

// Pin returns the current view, and keeps this writer from deleting its SSTs, or any that are
// written from now on, until it is released.
func (w *Writer) Pin() (view *View, release func()) {
	w.mu.Lock()
	defer w.mu.Unlock()

	p := &pin{view: w.view, since: w.nextSerial(), released: make(chan struct{})}
	w.pinned[p] = true
	return p.view, sync.OnceFunc(func() { w.unpin(p) })
}

func (w *Writer) unpin(p *pin) {
	w.mu.Lock()
	defer w.mu.Unlock()

	delete(w.pinned, p)
	close(p.released)
}

// AwaitUnpinned returns once the views that are pinned now have been released.
func (w *Writer) AwaitUnpinned(ctx context.Context) error {
	w.mu.Lock()
	pins := slices.Collect(maps.Keys(w.pinned))
	w.mu.Unlock()

	for _, p := range pins {
		select {
		case <-p.released:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
