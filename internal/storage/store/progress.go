package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// stallTimeout is how long an attempt may go without progress. Tests shorten it.
var stallTimeout = 10 * time.Second

// progressStep is how many bytes count as progress, so that a trickle cannot keep an attempt alive.
const progressStep = 32 << 10

// watch cancels an attempt that has stalled. An attempt that keeps moving may take any time.
type watch struct {
	limit time.Duration
	timer *time.Timer
	moved atomic.Int64
}

type watchKey struct{}

// watched makes a call with a context that ends once the call has made no progress for limit.
func watched(ctx context.Context, limit time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	w := &watch{limit: limit, timer: time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) })}
	defer w.timer.Stop()

	err := call(context.WithValue(ctx, watchKey{}, w))
	stalled := errors.Is(context.Cause(ctx), context.DeadlineExceeded)
	if stalled && errors.Is(err, context.Canceled) { // which would read as an interruption by the user
		return fmt.Errorf("%w: it made no progress for %v: %w", ErrUnavailable, limit.Round(time.Millisecond), context.DeadlineExceeded)
	}
	return err
}

// progress tells the watch of the attempt that ctx belongs to, if any, that bytes have moved.
func progress(ctx context.Context, bytes int) {
	w, ok := ctx.Value(watchKey{}).(*watch)
	if !ok {
		return
	}

	moved := w.moved.Add(int64(bytes))
	if moved >= progressStep {
		w.moved.Store(0)
		w.timer.Reset(w.limit)
	}
}

// progressReader counts what is read from it as progress.
type progressReader struct {
	io.ReadCloser
	ctx context.Context
}

func (r progressReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	progress(r.ctx, n)
	return n, err
}

// progressReaderAt counts what is read from it as progress.
type progressReaderAt struct {
	io.ReaderAt
	ctx context.Context
}

func (r progressReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(p, offset)
	progress(r.ctx, n)
	return n, err
}
