package capture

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

var errStreamEnded = errors.New("the stream has ended")

// batch is consecutive lines of a feed, checked against one definition of its table.
type batch struct {
	definition *schema.Definition
	encoded    []byte
	tally      rows.Tally
	lastLine   int64
	rejects    []*api.Reject
	sealBefore scalar.Key

	started time.Time
	size    int
	// full is set when the reader has a line that must go in the next batch.
	full bool
}

// batchItem is one line of a feed: a row, a reject, or nothing.
type batchItem struct {
	line       int64
	definition *schema.Definition
	row        []byte
	reject     *api.Reject
	sealBefore scalar.Key
}

func (b *batch) accepts(item batchItem) bool {
	return b.size < maxBatch && b.definition == item.definition
}

func (b *batch) add(item batchItem) {
	b.lastLine = item.line
	if item.row != nil {
		b.encoded = append(b.encoded, item.row...)
		b.tally.Add(item.row)
		b.size += len(item.row)
	}
	if item.reject != nil {
		b.rejects = append(b.rejects, item.reject)
		b.size += len(item.reject.Text) + len(item.reject.Error)
	}
	if item.sealBefore != nil {
		b.sealBefore = item.sealBefore
	}
}

// batcher hands batches from a stream's reader to its committer. It holds one batch, which grows for as
// long as the committer is busy. A channel of finished batches would instead queue up small ones behind
// a slow store.
type batcher struct {
	// changed wakes the committer, and taken the reader.
	changed chan struct{}
	taken   *sync.Cond
	// wasTaken is set when the committer takes a batch, and cleared when the reader has noticed.
	wasTaken atomic.Bool
	// waitingSince is when the reader began to wait for the feed, in Unix nanoseconds, or zero if it is not waiting.
	waitingSince atomic.Int64
	// waited is how long the reader has waited for the feed during the current batch, less any wait under way.
	waited atomic.Int64

	mu      sync.Mutex
	current *batch
	// spare is the buffer of a batch that has been written out.
	spare []byte
	// ended is set when the reader has stopped, for the reason in err. closed is set when the committer has.
	ended  bool
	err    error
	closed bool
}

func newBatcher() *batcher {
	b := &batcher{changed: make(chan struct{}, 1)}
	b.taken = sync.NewCond(&b.mu)
	return b
}

func (b *batcher) wakeCommitter() {
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// startsAnother reports, once for each batch that is taken, that the next line will begin another.
func (b *batcher) startsAnother() bool {
	if !b.wasTaken.Load() { // it is asked for every line, and a load is cheaper than a swap
		return false
	}
	return b.wasTaken.Swap(false)
}

// add waits while the batch is full, which is what pushes back on the feed.
func (b *batcher) add(item batchItem) error {
	b.mu.Lock()
	defer b.mu.Unlock()

	for !b.closed && b.current != nil && !b.current.accepts(item) {
		b.current.full = true
		b.wakeCommitter()
		b.taken.Wait()
	}
	if b.closed {
		return errStreamEnded
	}

	if b.current == nil {
		b.current = &batch{definition: item.definition, encoded: b.spare[:0], started: time.Now()}
		b.spare = nil
		b.waited.Store(0)
		b.wakeCommitter()
	}
	b.current.add(item)
	return nil
}

// end says that the reader has stopped, and why if not at the end of the feed.
func (b *batcher) end(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()

	b.ended = true
	b.err = err
	b.wakeCommitter()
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

	b.spare = done.encoded
	done.encoded = nil
}

// next waits until a batch is due. After the last, it returns nil and the reader's error.
func (b *batcher) next(ctx context.Context, interval time.Duration) (*batch, error) {
	for ctx.Err() == nil {
		b.mu.Lock()
		due, left := b.takeIfDue(interval)
		ended, readErr := b.ended, b.err
		b.mu.Unlock()
		if due != nil {
			return due, nil
		}
		if ended {
			return nil, readErr
		}

		var timer <-chan time.Time
		if left > 0 {
			timer = time.After(left)
		}
		select {
		case <-b.changed:
		case <-timer:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// takeIfDue returns the current batch if it is due. Otherwise it returns how long that may still fill,
// or zero if there is none. The caller holds b.mu.
func (b *batcher) takeIfDue(interval time.Duration) (*batch, time.Duration) {
	current := b.current
	if current == nil {
		return nil, 0
	}
	left := timeLeft(time.Since(current.started), b.idleTime(), interval)
	if left > 0 && !b.ended && !current.full {
		return nil, left
	}

	b.current = nil
	b.wasTaken.Store(true)
	b.taken.Broadcast()
	return current, 0
}

// idleTime is how long the reader has waited for the feed during the current batch.
func (b *batcher) idleTime() time.Duration {
	idle := time.Duration(b.waited.Load())
	if since := b.waitingSince.Load(); since != 0 {
		idle += time.Since(time.Unix(0, since))
	}
	return idle
}

// timeLeft is how long a batch of some age may still fill. If the reader has seldom been idle, the feed
// has a backlog. Its rows are then late anyway, and larger batches catch up sooner, so a batch may take
// up to four intervals, in short extensions.
func timeLeft(age, idle, interval time.Duration) time.Duration {
	hasBacklog := idle < age/4
	mayExtend := age >= interval && age/4 < interval
	if hasBacklog && mayExtend {
		return interval / 8
	}
	return interval - age
}

// timedFeed tells a batcher how long its reader waits for the feed.
type timedFeed struct {
	feed    io.Reader
	batches *batcher
}

func (f timedFeed) Read(p []byte) (int, error) {
	start := time.Now()
	f.batches.waitingSince.Store(start.UnixNano())
	n, err := f.feed.Read(p)
	f.batches.waitingSince.Store(0)
	f.batches.waited.Add(int64(time.Since(start)))
	return n, err
}
