package stage

import (
	"context"
	"errors"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func TestParallelStopsAtTheFirstError(t *testing.T) {
	failure := errors.New("the third failed")
	var started int
	err := Parallel(t.Context(), 1, 100, func(_ context.Context, i int) error {
		started++
		if i == 2 {
			return failure
		}
		return nil
	})

	// The fourth may already have been waiting for its turn.
	if !errors.Is(err, failure) || started > 4 {
		t.Errorf("got %v after %d items", err, started)
	}
}

func TestParallelDoesNotPassOffSkippedWorkAsDone(t *testing.T) {
	stopped := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	err := Parallel(ctx, 1, 100, func(context.Context, int) error {
		cancel(stopped)
		return nil
	})
	if !errors.Is(err, stopped) {
		t.Errorf("got %v", err)
	}
}

func TestProgressNeverPassesItsTotal(t *testing.T) {
	x := newFixture(t)
	nothing := func(context.Context, int) error { return nil }

	rig.Check(t, x.job.Each(t.Context(), "checking", 3, nothing))
	rig.Check(t, x.job.Continue(t.Context(), 2, nothing))
	if got, want := x.job.Progress(), (Progress{Step: "checking", Done: 3, Total: 3}); got != want {
		t.Errorf("got %+v", got)
	}
}
