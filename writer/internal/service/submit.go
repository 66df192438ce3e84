package service

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// submission is a change waiting for the commit loop.
type submission struct {
	change func(context.Context, *catalog.Txn) error
	// settled, if set, is called once the change's fate is known or the loop has stopped.
	settled func()

	claimed atomic.Bool
	done    chan error
}

// claim succeeds once: either for the loop, or for a caller who gives up. Whoever wins calls finish.
// So a change that the loop has not yet taken can be withdrawn, and is then known not to land.
func (sub *submission) claim() bool { return sub.claimed.CompareAndSwap(false, true) }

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

// onBranch makes a change for the main line into one for a branch, unless that is nil.
func onBranch(branch *catalog.BranchRecord, change func(context.Context, *catalog.Txn) error) func(context.Context, *catalog.Txn) error {
	return func(ctx context.Context, main *catalog.Txn) error {
		return main.OnBranch(branch, func(txn *catalog.Txn) error { return change(ctx, txn) })
	}
}

// await is submit for a whole submission.
func (s *Service) await(ctx context.Context, sub *submission) error {
	sub.done = make(chan error, 1)
	start := time.Now()
	ticker := time.NewTicker(s.Places.Root.Patience / 8)
	defer ticker.Stop()

	queue := s.queue
	for {
		select {
		case queue <- sub:
			queue = nil // so that it is sent once
		case err := <-sub.done:
			return err
		case <-ctx.Done():
			return s.giveUp(sub, context.Cause(ctx))
		case <-s.life.Done():
			return s.giveUp(sub, context.Cause(s.life))
		case <-ticker.C:
			if err := s.checkStall(start); err != nil {
				return s.giveUp(sub, err)
			}
		}
	}
}

// checkStall fails once a caller has waited too long behind one put. The loop itself never gives up a put
// that may have landed, so without this its callers would wait for as long as the store is down.
func (s *Service) checkStall(waitingSince time.Time) error {
	stalled := s.Stalled()
	waited := min(stalled, time.Since(waitingSince))
	if waited <= s.Places.Root.Patience*5/4 {
		return nil
	}
	return fmt.Errorf("the store has not taken a write to %s for %s", s.Places.Root.Location, stalled.Round(time.Second))
}

// giveUp stops waiting for a submission, and says as much of its fate as is known.
func (s *Service) giveUp(sub *submission, cause error) error {
	if sub.claim() {
		sub.finish(cause)
	}
	if s.life.Err() != nil { // if the loop has the submission, it is about to answer
		return <-sub.done
	}

	select {
	case err := <-sub.done:
		return err
	default:
		return fault.Unknown.Errorf("it is not known whether the commit landed: %w", cause)
	}
}
