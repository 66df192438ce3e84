// Package ctxlock has a lock whose waiters can give up. It is for work that may take long or stall, such as
// requests to a store.
package ctxlock

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Mutex is held by one caller at a time. It must be made by New.
type Mutex struct{ held *semaphore.Weighted }

// New returns a mutex that is free.
func New() Mutex { return Mutex{held: semaphore.NewWeighted(1)} }

// Lock waits for the mutex. If ctx ends first, Lock returns its cause, and the caller does not hold the mutex.
func (m Mutex) Lock(ctx context.Context) error {
	if err := m.held.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	return nil
}

// Unlock frees the mutex.
func (m Mutex) Unlock() { m.held.Release(1) }
