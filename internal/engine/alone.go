package engine

import (
	"context"
	"errors"
	"math"
)

// wholeRoom is the size of Engine.room, which is more than there can be sessions.
const wholeRoom = math.MaxInt32

// runOrRetryAlone runs work beside the other sessions and, if it runs out of memory, again with no other.
//
// DuckDB has one budget for all its queries, so the one that runs out need not be the one that is large.
// Running it again alone settles both cases: a small query gets its memory back, and a large one gets it all.
func (e *Engine) runOrRetryAlone(ctx context.Context, work func(*Session) error) error {
	err := e.runInRoom(ctx, 1, work)
	if !errors.Is(err, ErrMemory) {
		return err
	}

	return e.runInRoom(ctx, wholeRoom, func(s *Session) error {
		return s.Frugally(func() error { return work(s) })
	})
}

func (e *Engine) runInRoom(ctx context.Context, share int64, work func(*Session) error) error {
	if err := e.room.Acquire(ctx, share); err != nil {
		return context.Cause(ctx)
	}
	defer e.room.Release(share)
	return e.run(ctx, work)
}

// Frugally runs work on one thread, since each thread has buffers of its own. That holds for the whole
// engine, so the session must be its only one.
func (s *Session) Frugally(work func() error) error {
	if err := s.Exec("SET GLOBAL threads = 1"); err != nil {
		return err
	}
	defer s.cleanUp("RESET GLOBAL threads")

	s.Alone = true
	return work()
}
