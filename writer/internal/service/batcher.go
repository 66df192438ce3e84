package service

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// maxBatch is the bytes at which a batch is committed at once, and the feed made to wait.
const maxBatch = 16 << 20

// batch is consecutive rows of a feed, checked against one definition of its table.
type batch struct {
	definition *schema.Definition
	encoded    []byte
	tally      rows.Tally
	lastLine   int64
	rejects    []*api.Reject
	sealBefore scalar.Key

	started time.Time
	size    int
	full    bool
}

// batchItem is one line of a feed: a row, a reject, or nothing.
type batchItem struct {
	line       int64
	definition *schema.Definition
	row        []byte
	reject     *api.Reject
	sealBefore scalar.Key
}

// batcher hands batches from a stream's reader to its committer.
type batcher struct {
	// changed wakes the committer, and taken the reader.
	changed chan struct{}
	taken   *sync.Cond
	fresh   atomic.Bool
	// waitingSince is when the reader began to wait for the feed, or zero, and waited how long it has for this batch.
	waitingSince, waited atomic.Int64

	mu      sync.Mutex
	current *batch
	spare   []byte
	ended   bool
	err     error
	closed  bool
}

func newBatcher() *batcher {
	b := &batcher{changed: make(chan struct{}, 1)}
	b.taken = sync.NewCond(&b.mu)
	return b
}

func (b *batcher) wake() {
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// isFresh reports, once for each batch taken, that the next row will begin another.
func (b *batcher) isFresh() bool { return b.fresh.Load() && b.fresh.Swap(false) }

// add waits while the batch is full, which is what pushes back on the feed.
func (b *batcher) add(item batchItem) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.closed && b.current != nil && (b.current.size >= maxBatch || b.current.definition != item.definition) {
		b.current.full = true
		b.wake()
		b.taken.Wait()
	}
	if b.closed {
		return errors.New("the stream has ended")
	}
	if b.current == nil {
		b.current, b.spare = &batch{definition: item.definition, encoded: b.spare[:0], started: time.Now()}, nil
		b.waited.Store(0)
		b.wake()
	}
	c := b.current
	c.lastLine, c.size = item.line, c.size+len(item.row)
	if item.row != nil {
		c.encoded = append(c.encoded, item.row...)
		c.tally.Add(item.row)
	}
	if item.reject != nil {
		c.rejects, c.size = append(c.rejects, item.reject), c.size+len(item.reject.Text)+len(item.reject.Error)
	}
	if item.sealBefore != nil {
		c.sealBefore = item.sealBefore
	}
	return nil
}

// end says that the reader has stopped, and why if not at the end of the feed.
func (b *batcher) end(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ended, b.err = true, err
	b.wake()
}

// close says that the committer has stopped.
func (b *batcher) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.taken.Broadcast()
}

// recycle gives back a batch's buffer.
func (b *batcher) recycle(done *batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spare, done.encoded = done.encoded, nil
}

// timedFeed notes how long its reader waits.
type timedFeed struct {
	io.Reader
	*batcher
}

func (f timedFeed) Read(p []byte) (int, error) {
	start := time.Now()
	f.waitingSince.Store(start.UnixNano())
	defer func() {
		f.waitingSince.Store(0)
		f.waited.Add(int64(time.Since(start)))
	}()
	return f.Reader.Read(p)
}

// dueIn is how long a batch may still fill. While the feed has a backlog its rows are late anyway,
// and larger batches catch up sooner, so one may then take up to four intervals.
func (b *batcher) dueIn(c *batch, interval time.Duration) time.Duration {
	age, waited := time.Since(c.started), time.Duration(b.waited.Load())
	if since := b.waitingSince.Load(); since != 0 {
		waited += time.Since(time.Unix(0, since))
	}
	if age >= interval && age/4 < interval && waited < age/4 {
		return interval / 8
	}
	return interval - age
}

// next waits until a batch is due. After the last, it returns nil and the reader's error.
func (b *batcher) next(ctx context.Context, interval time.Duration) (*batch, error) {
	for ctx.Err() == nil {
		var due <-chan time.Time
		b.mu.Lock()
		current, ended, err := b.current, b.ended, b.err
		var left time.Duration
		if current != nil {
			left = b.dueIn(current, interval)
		}
		if current != nil && (ended || current.full || left <= 0) {
			b.current = nil
			b.fresh.Store(true)
			b.taken.Broadcast()
			b.mu.Unlock()
			return current, nil
		}
		b.mu.Unlock()
		if ended {
			return nil, err
		}
		if current != nil {
			due = time.After(left)
		}
		select {
		case <-b.changed:
		case <-due:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}
