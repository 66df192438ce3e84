package engine

import (
	"context"
	"math"
)

// DuckDB has one budget for all its queries, so the one that runs out need not be the one that is large.
// Running it again alone settles both cases: a bystander gets its memory back, and a large query gets it all.

const wholeRoom = math.MaxInt32

func (e *Engine) inRoom(ctx context.Context, share int64, work func(*Session) error) error {
	if e.room.Acquire(ctx, share) != nil {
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
	defer s.conn.ExecContext(context.WithoutCancel(s.ctx), "RESET GLOBAL threads") //nolint:errcheck // it fails only with the instance
	s.Alone = true
	return work()
}
