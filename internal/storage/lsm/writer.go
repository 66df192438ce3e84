package lsm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// Writer owns one epoch of the log.
type Writer struct {
	epoch  uint64
	logger *slog.Logger
	// life ends, with the reason as its cause, when the writer is fenced or closed.
	life context.Context
	end  context.CancelCauseFunc

	// appending is held for the whole of a put to the log, so that one is in flight at a time.
	appending turn
	// flushing and merging are held for the whole of that work, publishing for a manifest's put.
	flushing, merging, publishing turn
	wake                          [2]chan struct{}
	maintenance                   sync.WaitGroup
	serials                       atomic.Uint64

	mu     sync.Mutex
	view   *View
	pinned map[*pin]bool
	// inMerge holds the runs that a merge or a flush is reading, and that the other must leave alone.
	inMerge map[*run]bool
}

// turn is a lock that is held across requests, so waiting for it can be given up.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t turn) give() { <-t }

// ErrClosed is the cause of a writer's end when nothing went wrong.
var ErrClosed = errors.New("the writer has stopped")

func newWriter(view *View, logger *slog.Logger) *Writer {
	w := &Writer{
		epoch: view.epoch, view: view, logger: logger,
		appending: make(turn, 1), flushing: make(turn, 1), merging: make(turn, 1), publishing: make(turn, 1),
		pinned: map[*pin]bool{}, inMerge: map[*run]bool{},
	}
	w.life, w.end = context.WithCancelCause(context.Background())
	for i, work := range []func(context.Context) (bool, error){w.flushIfDue, w.mergeIfDue} {
		w.wake[i] = make(chan struct{}, 1)
		w.maintenance.Go(func() { w.maintain(w.wake[i], work) })
	}
	return w
}

// Epoch is the slot that opened the writer's epoch.
func (w *Writer) Epoch() uint64 { return w.epoch }

// Life is a context that ends when the writer can commit no more. Its cause says why.
func (w *Writer) Life() context.Context { return w.life }

// View is the state after the last commit. Use Pin for one that is read for long.
func (w *Writer) View() *View {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.view
}

// Pin returns the current view, and keeps this writer from deleting its SSTs, or any that are
// written from now on, until it is released.
func (w *Writer) Pin() (view *View, release func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := &pin{w.view, w.nextSerial(), make(chan struct{})}
	w.pinned[p] = true
	return p.view, sync.OnceFunc(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.pinned, p)
		close(p.released)
	})
}

type pin struct {
	view     *View
	since    Serial
	released chan struct{}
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

// Begin starts a batch on the current view. The caller releases it when it is committed or given up.
func (w *Writer) Begin() (batch *Batch, release func()) {
	view, release := w.Pin()
	batch = view.NewBatch()
	batch.writer = w
	return batch, release
}

// Commit makes a batch durable and visible, in one put unless it is huge. The caller orders its
// batches, each started on the view that the one before left. While it cannot tell whether the put
// landed, Commit keeps trying until the writer ends, and then fails with fault.Unknown.
func (w *Writer) Commit(batch *Batch) error {
	if err := batch.spill(Sizes.InlinePairs); err != nil {
		return err
	}
	if w.View().tailBytes() > maxTailBytes { // the folding has fallen behind, and memory is bounded
		if _, err := w.flushIfDue(w.life); err != nil {
			return err
		}
	}
	if err := w.appending.take(w.life); err != nil {
		return err
	}
	defer w.appending.give()
	return w.append(w.life, &records.LogEntry{Runs: batch.runs, Pairs: batch.changes.encode()})
}

// append puts an entry in the next slot. The caller holds w.appending.
func (w *Writer) append(ctx context.Context, entry *records.LogEntry) error {
	if err := context.Cause(w.life); err != nil {
		return err
	}
	view := w.View()
	entry.Epoch = w.epoch
	rival, err := putEntry(ctx, view, entry)
	if rival != nil {
		err = fenced(rival)
	}
	if kind := fault.KindOf(err); kind == fault.Fenced {
		w.end(err)
	} else if kind == fault.Unknown { // no other entry may be tried in that slot
		w.end(fmt.Errorf("the writer stopped because it cannot tell the state of the log: %s", err.Error()))
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if view, err = w.view.after(entry); err != nil {
		w.end(err)
		return fault.Unknown.Errorf("%w", err)
	}
	w.view = view
	w.nudge()
	return nil
}

func fenced(rival *records.LogEntry) error {
	if by := rival.GetOpened(); by != nil {
		return fault.Fenced.Errorf("another writer (process %d on %s) has taken over the root, so this one has stopped", by.Pid, by.Host)
	}
	return fault.Fenced.Errorf("another writer has taken over the root, so this one has stopped")
}

// Confirm fails if another writer has taken over. An answer that commits nothing needs it, since it
// would otherwise rest on a view that may be out of date.
func (w *Writer) Confirm(ctx context.Context) error {
	if err := w.appending.take(ctx); err != nil {
		return err
	}
	view := w.View()
	w.appending.give()
	slots, err := listSlots(ctx, view.store, view.seq, 0)
	if err == nil && len(slots) == 0 {
		w.end(fault.Fenced.Errorf("%w", ErrReplaced))
	}
	if err != nil || len(slots) == 0 || slots[len(slots)-1].Key == slotKey(view.seq) {
		return cmp.Or(context.Cause(w.life), err)
	}
	if err := w.appending.take(ctx); err != nil { // the last of them may be a put of ours
		return err
	}
	defer w.appending.give()
	if seq := w.View().seq; slots[len(slots)-1].Key > slotKey(seq) {
		rival, _ := readEntry(ctx, view.store, seq+1) // only for the message
		w.end(fenced(rival))
	}
	return context.Cause(w.life)
}

// Close does the folding and merging that is due, and ends the epoch cleanly.
func (w *Writer) Close(ctx context.Context) error {
	defer w.Abandon()
	if context.Cause(w.life) != nil {
		return nil
	}
	var err error
	for _, work := range []func(context.Context) (bool, error){w.flushIfDue, w.mergeIfDue} {
		for again := err == nil; again; {
			again, err = work(ctx)
		}
	}
	if err := w.appending.take(ctx); err != nil {
		return err
	}
	defer w.appending.give()
	defer w.end(ErrClosed) // before the turn is given: nothing may follow the last entry
	return errors.Join(err, w.append(ctx, &records.LogEntry{Closed: true}))
}

// Abandon stops the writer without a word to the store, as a crash would.
func (w *Writer) Abandon() {
	w.end(ErrClosed)
	w.maintenance.Wait()
}
