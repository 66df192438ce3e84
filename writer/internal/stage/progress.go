package stage

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Progress is how far a job has come with its current step.
type Progress struct {
	Step        string
	Done, Total int64
}

// Progress returns how far the job has come.
func (s *shared) Progress() Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.progress
}

// Begin starts counting a step's progress.
func (s *shared) Begin(step string, total int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress = Progress{Step: step, Total: total}
}

// Report sets the step and its progress, for work that does its own counting.
func (s *shared) Report(step string, done, total int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress = Progress{Step: step, Done: done, Total: total}
}

// Advance adds to the current step's progress.
func (s *shared) Advance(done int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.Done = min(s.progress.Done+done, s.progress.Total)
}

// Each runs work for each of count items, several at once, as a step whose progress is shown.
func (j *Job) Each(ctx context.Context, step string, count int, work func(ctx context.Context, i int) error) error {
	j.Begin(step, int64(count))
	return j.Continue(ctx, count, work)
}

// Continue is Each for more items of the current step.
func (j *Job) Continue(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	return Parallel(ctx, parallelFiles, count, func(ctx context.Context, i int) error {
		defer j.Advance(1)
		return work(ctx, i)
	})
}

// Parallel runs work for each of count items, up to limit at once, and stops at the first error.
func Parallel(ctx context.Context, limit, count int, work func(ctx context.Context, i int) error) error {
	if count == 1 {
		return work(ctx, 0)
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := 0; i < count && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return work(groupCtx, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx) // if it has ended, some items may never have been started
}
