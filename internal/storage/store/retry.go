package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	// shortestStall gives an attempt a fair chance however little patience is left.
	shortestStall = 2 * time.Second
	longestPause  = time.Second
)

// retrier makes the attempts of a call.
type retrier struct {
	patience time.Duration
	stall    time.Duration
	// requests and failures count the attempts.
	requests, failures *atomic.Int64
	store              *Store
}

func (s *Store) retrier(requests *atomic.Int64) retrier {
	return retrier{patience: s.Patience, stall: s.stall, requests: requests, failures: &s.counted.Failures, store: s}
}

// retry repeats a call while it fails with ErrUnavailable and there is patience left.
//
// An attempt uses up no more patience than it could have spent stalled. So a long transfer that breaks
// near its end is tried again, and so is a request during which the process was suspended.
func (r retrier) retry(ctx context.Context, call func(context.Context) error) error {
	if r.store.IsDown() {
		r.patience = min(r.patience, r.store.patienceWhileDown())
	}

	var cause error
	for tries := 0; ; tries++ {
		start := time.Now()
		err := r.attempt(ctx, call)
		if !errors.Is(err, ErrUnavailable) {
			return err
		}

		// The attempt that the deadline cut off says less than the one before it.
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		r.patience -= min(time.Since(start), r.stallLimit())
		if r.patience <= 0 {
			return cause
		}

		start = time.Now()
		mayGoOn := Backoff(ctx, tries)
		if !mayGoOn {
			return cause
		}
		r.patience -= min(time.Since(start), longestPause)
	}
}

// stallLimit is how long the next attempt may go without progress.
func (r retrier) stallLimit() time.Duration { return min(r.stall, max(r.patience, shortestStall)) }

// attempt makes a call once, counts it, and notes what it shows of an outage.
func (r retrier) attempt(ctx context.Context, call func(context.Context) error) error {
	if ctx.Value(uncounted{}) == nil {
		r.requests.Add(1)
	}
	began := time.Now()
	err := watched(ctx, r.stallLimit(), call)

	answered := err == nil || errors.Is(err, ErrNotFound) || errors.Is(err, ErrExists)
	interrupted := errors.Is(ctx.Err(), context.Canceled)
	if !answered && !interrupted {
		r.failures.Add(1)
	}

	if interrupted { // which says nothing of the store
		return err
	}
	if errors.Is(err, ErrUnavailable) {
		waited := min(time.Since(began), r.stallLimit())
		r.store.outage.extend(waited, r.store.Patience)
	} else {
		r.store.outage.end()
	}
	return err
}

// Backoff sleeps before the next try, and reports false if ctx ended first.
func Backoff(ctx context.Context, tries int) bool {
	delay := min(10*time.Millisecond<<min(tries, 8), longestPause)
	timer := time.NewTimer(delay/2 + rand.N(delay/2))
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
