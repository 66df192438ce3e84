package lsm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// ErrClosed is the cause of a writer's end when nothing went wrong.
var ErrClosed = errors.New("the writer has stopped")

// Past maxTailBytes, a commit waits for the tail to be flushed.
const maxTailBytes = 4 << 20

// Writer owns one epoch of the log.
//
// Its locks are taken in this order: merging, flushing, then appending or publishing, then mu. With one
// lock for all maintenance, a long merge would hold up the flushes, and the tail would grow meanwhile.
type Writer struct {
	epoch  uint64
	logger *slog.Logger
	// life ends, with the reason as its cause, when the writer is fenced or closed.
	life    context.Context
	end     context.CancelCauseFunc
	serials atomic.Uint64

	// appending is held for the whole of a put to the log, so that one is in flight at a time.
	appending ctxlock.Mutex
	// flushing and merging are held for the whole of that work.
	flushing, merging ctxlock.Mutex
	// publishing is held for the put of a manifest, so that each builds on the one before.
	publishing ctxlock.Mutex

	// flushWake and mergeWake each wake one of the goroutines that maintenance counts.
	flushWake, mergeWake chan struct{}
	maintenance          sync.WaitGroup

	// mu guards the rest, and is never held across a request to the store.
	mu     sync.Mutex
	view   *View
	pinned map[*pin]bool
	// inMerge holds the runs that a merge or a flush is reading, and that the other must leave alone.
	inMerge map[*run]bool
}

func newWriter(view *View, logger *slog.Logger) *Writer {
	w := &Writer{
		epoch:      view.epoch,
		logger:     logger,
		appending:  ctxlock.New(),
		flushing:   ctxlock.New(),
		merging:    ctxlock.New(),
		publishing: ctxlock.New(),
		flushWake:  make(chan struct{}, 1),
		mergeWake:  make(chan struct{}, 1),
		view:       view,
		pinned:     map[*pin]bool{},
		inMerge:    map[*run]bool{},
	}
	w.life, w.end = context.WithCancelCause(context.Background())
	w.maintenance.Go(func() { w.maintain(w.flushWake, w.flushIfDue) })
	w.maintenance.Go(func() { w.maintain(w.mergeWake, w.mergeIfDue) })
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

func (w *Writer) nextSerial() Serial { return Serial{Epoch: w.epoch, Count: w.serials.Add(1)} }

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
	if w.View().tailBytes() > maxTailBytes { // flushing has fallen behind, and memory is bounded
		if _, err := w.flushIfDue(w.life); err != nil {
			return err
		}
	}

	if err := w.appending.Lock(w.life); err != nil {
		return err
	}
	defer w.appending.Unlock()
	return w.append(w.life, &records.LogEntry{Runs: batch.runs, Pairs: batch.changes.encode(), Format: batch.view.format})
}

// append puts an entry in the next slot. The caller holds w.appending.
func (w *Writer) append(ctx context.Context, entry *records.LogEntry) error {
	if err := context.Cause(w.life); err != nil {
		return err
	}

	entry.Epoch = w.epoch
	rival, err := putEntry(ctx, w.View(), entry)
	if fault.Unknown.Is(err) {
		// No other entry may be tried in that slot. The cause is only quoted, since later commits are known to fail.
		w.end(fmt.Errorf("the writer stopped because it cannot tell the state of the log: %s", err.Error()))
	}
	if err != nil {
		return err
	}
	if rival != nil {
		err := fencedBy(rival)
		w.end(err)
		return err
	}

	// A flush or a merge may have moved the view during the put.
	w.mu.Lock()
	defer w.mu.Unlock()
	next, err := w.view.after(entry)
	if err != nil {
		w.end(err)
		return fault.Unknown.Errorf("%w", err)
	}
	w.setView(next)
	return nil
}

// fencedBy takes nil for an entry that could not be read.
func fencedBy(rival *records.LogEntry) error {
	if by := rival.GetOpened(); by != nil {
		return fault.Fenced.Errorf("another writer (process %d on %s) has taken over the root, so this one has stopped", by.Pid, by.Host)
	}
	return fault.Fenced.Errorf("another writer has taken over the root, so this one has stopped")
}

// Confirm fails if another writer has taken over. An answer that commits nothing needs it, since it
// would otherwise rest on a view that may be out of date.
func (w *Writer) Confirm(ctx context.Context) error {
	// It waits for a put in flight, but lists without the lock, which would hold up commits.
	if err := w.appending.Lock(ctx); err != nil {
		return err
	}
	view := w.View()
	w.appending.Unlock()

	slots, err := listSlots(ctx, view.store, view.seq, noLimit)
	if w.life.Err() != nil {
		return context.Cause(w.life)
	}
	if err != nil {
		return err
	}
	if len(slots) == 0 { // not even our own last entry is there
		w.end(fault.Fenced.Errorf("%w", ErrReplaced))
		return context.Cause(w.life)
	}
	last := slots[len(slots)-1].Key
	if last == slotKey(view.seq) {
		return nil
	}

	// The log has grown, but perhaps only by puts of our own since.
	if err := w.appending.Lock(ctx); err != nil {
		return err
	}
	defer w.appending.Unlock()
	ours := w.View().seq
	if last > slotKey(ours) {
		rival, _ := readEntry(ctx, view.store, ours+1) // only for the message
		w.end(fencedBy(rival))
	}
	return context.Cause(w.life)
}

// Close does the flushing and merging that is due, and ends the epoch cleanly.
func (w *Writer) Close(ctx context.Context) error {
	defer w.Abandon()
	if w.life.Err() != nil {
		return nil
	}

	// Even if this fails the epoch is closed, so that the next writer need not wait.
	maintenanceErr := w.finishMaintenance(ctx)

	if err := w.appending.Lock(ctx); err != nil {
		return err
	}
	defer w.appending.Unlock()
	closeErr := w.append(ctx, &records.LogEntry{Closed: true})
	w.end(ErrClosed) // with the lock still held, since nothing may follow the last entry
	return errors.Join(maintenanceErr, closeErr)
}

// Abandon stops the writer without a word to the store, as a crash would.
func (w *Writer) Abandon() {
	w.end(ErrClosed)
	w.maintenance.Wait()
}
