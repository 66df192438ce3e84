package service

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"
)

// The two ways to lock a table, as weights of its semaphore.
const (
	shared    = 1
	exclusive = math.MaxInt32
)

// tableLocks has a readers-writer lock for each table. They are semaphores because a request must be
// able to stop waiting, which sync.RWMutex does not allow. The zero value is ready for use.
type tableLocks struct {
	mu      sync.Mutex // guards the map, and is not held while waiting
	byTable map[uint64]*semaphore.Weighted
}

// lock locks all of some tables, or none. Their ids must be sorted, so that two requests cannot deadlock.
func (l *tableLocks) lock(ctx context.Context, tables []uint64, weight int64) (unlock func(), err error) {
	var held []*semaphore.Weighted
	unlock = func() {
		for _, table := range held {
			table.Release(weight)
		}
	}

	for _, id := range tables {
		table := l.of(id)
		if err := table.Acquire(ctx, weight); err != nil {
			unlock()
			return nil, context.Cause(ctx)
		}
		held = append(held, table)
	}
	return unlock, nil
}

func (l *tableLocks) of(table uint64) *semaphore.Weighted {
	l.mu.Lock()
	defer l.mu.Unlock()

	if l.byTable == nil {
		l.byTable = map[uint64]*semaphore.Weighted{}
	}
	if l.byTable[table] == nil {
		l.byTable[table] = semaphore.NewWeighted(exclusive)
	}
	return l.byTable[table]
}
