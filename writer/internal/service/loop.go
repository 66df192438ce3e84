package service

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

const (
	// maxGroup bounds the commits that share one entry of the log.
	maxGroup = 1024
	// yieldPause is how long a busy writer leaves its next slot to one that is taking over.
	yieldPause = time.Second
)

// submission is a change waiting for the commit loop.
type submission struct {
	change func(context.Context, *catalog.Txn) error
	// claimed is won either by the loop, which then answers on done, or by a caller who gives up.
	claimed atomic.Bool
	done    chan error
	// settled, if set, is called once the change's fate is known or the loop has stopped.
	settled func()
}

func (sub *submission) finish(err error) {
	if sub.settled != nil { // first, or the caller could find its own change still open
		sub.settled()
	}
	sub.done <- err
}

// submit runs a change in the commit loop, and returns once it is durable. An error of kind
// fault.Unknown means that it may be; after any other it is not, and never will be.
func (s *Service) submit(ctx context.Context, change func(context.Context, *catalog.Txn) error) error {
	return s.await(ctx, &submission{change: change})
}

func (s *Service) await(ctx context.Context, sub *submission) error {
	sub.done = make(chan error, 1)
	patience := s.Places.Root.Patience
	ticker := time.NewTicker(patience / 8)
	defer ticker.Stop()
	var cause error
	for queue, start := s.queue, time.Now(); cause == nil; {
		select {
		case queue <- sub:
			queue = nil
		case err := <-sub.done:
			return err
		case <-ctx.Done():
			cause = context.Cause(ctx)
		case <-s.life.Done():
			cause = context.Cause(s.life)
		case <-ticker.C:
			if since := s.puttingSince.Load(); since != nil && min(time.Since(*since), time.Since(start)) > patience+patience/4 {
				cause = fmt.Errorf("the store has not taken a write to %s for %s", s.Places.Root.Location, time.Since(*since).Round(time.Second))
			}
		}
	}
	if sub.claimed.CompareAndSwap(false, true) {
		sub.finish(cause)
	}
	if s.life.Err() != nil { // the loop is about to answer
		return <-sub.done
	}
	select {
	case err := <-sub.done:
		return err
	default:
		return fault.Unknown.Errorf("it is not known whether the commit landed: %w", cause)
	}
}

// loop commits, in one put, whatever has arrived during the last.
func (s *Service) loop() {
	var expected int
	var linger time.Duration
	for {
		group := s.gather(expected, linger)
		if len(group) == 0 {
			return
		}
		if s.yielding.Swap(false) {
			select {
			case <-time.After(yieldPause):
			case <-s.life.Done():
			}
		}
		results, took := s.commitGroup(group)
		expected, linger = len(group)+len(s.queue), took/4
		for i, sub := range group {
			sub.finish(results[i])
		}
	}
}

// gather waits for one submission, and takes those behind it. Clients who were answered together
// come back together, so it lingers a little for as many as there just were: otherwise they would
// settle into two groups that take turns, and each would wait for two puts.
func (s *Service) gather(expected int, linger time.Duration) (group []*submission) {
	patience := time.NewTimer(linger)
	defer patience.Stop()
	for lingering := patience.C; len(group) < maxGroup; {
		if len(group) > 0 && len(s.queue) == 0 && (len(group) >= expected || lingering == nil) {
			break
		}
		select {
		case sub := <-s.queue:
			if sub.claimed.CompareAndSwap(false, true) {
				group = append(group, sub)
			}
		case <-lingering:
			lingering = nil
		case <-s.life.Done():
			return group
		}
	}
	return group
}

// commitGroup gives each change a snapshot of its own, and lets each fail on its own.
func (s *Service) commitGroup(group []*submission) (results []error, took time.Duration) {
	batch, release := s.log.Begin()
	defer release()
	results = make([]error, len(group))
	var head *records.Head
	for i, sub := range group {
		fork := batch.Fork()
		changed, err := s.change(fork, sub)
		if results[i] = err; err == nil {
			batch, head = fork, changed
		}
	}
	if head == nil {
		return results, 0
	}
	start := time.Now()
	s.puttingSince.Store(&start)
	err := s.log.Commit(batch)
	if err == nil {
		s.head.Store(head)
	}
	s.puttingSince.Store(nil)
	s.lastPut.Store(new(time.Now()))
	for i := 0; err != nil && i < len(results); i++ {
		if results[i] == nil || !fault.Unknown.Is(err) {
			results[i] = err
		} else { // its refusal may rest on a change that never landed
			results[i] = fault.Failed.Errorf("nothing was committed: the writer lost touch with the store")
		}
	}
	return results, time.Since(start)
}

func (s *Service) change(batch *lsm.Batch, sub *submission) (*records.Head, error) {
	txn, err := catalog.Begin(s.life, batch)
	if err == nil {
		err = sub.change(s.life, txn)
	}
	if err = cmp.Or(context.Cause(s.life), err); err != nil {
		return nil, err
	}
	return txn.Head, txn.Finish()
}
