package lsm

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// mutex is a lock that is held across requests to the store. Those may stall, so waiting for it can be given up.
type mutex struct{ held *semaphore.Weighted }

func newMutex() mutex { return mutex{held: semaphore.NewWeighted(1)} }

func (m mutex) lock(ctx context.Context) error {
	if err := m.held.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	return nil
}

func (m mutex) unlock() { m.held.Release(1) }
