package icebergrest

import (
	"context"
	"fmt"
	"io"
	"time"
)

// watch ends an attempt that has stalled. A long reply that keeps coming may take longer.
type watch struct {
	limit  time.Duration
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func newWatch(ctx context.Context, limit time.Duration) (context.Context, *watch) {
	ctx, cancel := context.WithCancelCause(ctx)
	stall := func() { cancel(fmt.Errorf("it sent nothing for %v: %w", limit, context.DeadlineExceeded)) }
	return ctx, &watch{limit: limit, timer: time.AfterFunc(limit, stall), cancel: cancel}
}

func (w *watch) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// reader counts each read of a body as progress.
func (w *watch) reader(body io.Reader) io.Reader { return watchedReader{body: body, watch: w} }

type watchedReader struct {
	body  io.Reader
	watch *watch
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watch.timer.Reset(r.watch.limit)
	return r.body.Read(p)
}
