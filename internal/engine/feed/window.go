package feed

import (
	"context"
	"math"
	"sync"
	"time"
)

// endless is the size of a window that holds a whole table.
const endless = math.MaxInt64

// growth is how many more files and pieces a careful pass may start for each piece that has been read.
const growth = 4

// patience is how long a reader waits before its piece is let in although the window is full. DuckDB may have put
// aside the readers that hold the room, and may go back to them only when this one returns.
const patience = time.Second

// window decides how far a pass runs ahead of its readers. Files and pieces are numbered from 0, in order.
type window struct {
	// size bounds held.
	size int64
	// isCareful is set if the readers may stop early. The pass then starts one piece, and more only as they ask.
	isCareful bool

	// mu guards the rest.
	mu sync.Mutex
	// changed is signalled when the rest changes, and when the pass's context ends.
	changed sync.Cond
	// held is the room of the pieces that have been started and not released.
	held int64
	// asked is the last piece that a reader has waited for, and overdue the last for which one lost patience.
	asked, overdue int
	// skipped counts the files that turned out to have no piece.
	skipped int
}

func newWindow(ctx context.Context, size int64, isCareful bool) *window {
	const none = -1
	w := &window{size: size, isCareful: isCareful, asked: none, overdue: none}
	w.changed.L = &w.mu
	context.AfterFunc(ctx, func() { w.update(func() {}) })
	return w
}

// pieceSize is the size at which files are cut, if their row groups allow.
func (w *window) pieceSize() int64 {
	if w.size == endless { // DuckDB plans by a table's statistics only if it is one file
		return endless
	}

	// Several pieces must fit, or nothing could be copied while one is read.
	const usual = 4 << 20
	return min(w.size/8, usual)
}

func (w *window) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	w.changed.Broadcast()
}

// wait needs mu.
func (w *window) wait(ctx context.Context, isReady func() bool) error {
	for ctx.Err() == nil && !isReady() {
		w.changed.Wait()
	}
	return context.Cause(ctx)
}

// isNear reports whether a file or a piece is near enough to the readers to be started. It needs mu.
func (w *window) isNear(number int) bool { return !w.isCareful || number <= growth*(w.asked+w.skipped) }

// admitFile waits until a file may be opened.
func (w *window) admitFile(ctx context.Context, number int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.wait(ctx, func() bool { return w.isNear(number) })
}

// admitPiece waits until a piece may be copied, and takes its room. One that is larger than the window has it alone.
func (w *window) admitPiece(ctx context.Context, number int, room int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()

	err := w.wait(ctx, func() bool {
		hasRoom := w.held == 0 || room <= w.size-w.held || number <= w.overdue
		return hasRoom && w.isNear(number)
	})
	if err != nil {
		return err
	}
	w.held += room
	return nil
}

// ask says that a reader waits for a piece, until it calls served.
func (w *window) ask(number int) (served func()) {
	w.update(func() { w.asked = number })
	timer := time.AfterFunc(patience, func() {
		w.update(func() { w.overdue = max(w.overdue, number) })
	})
	return func() { timer.Stop() }
}

func (w *window) skipFile() { w.update(func() { w.skipped++ }) }

func (w *window) release(room int64) { w.update(func() { w.held -= room }) }
