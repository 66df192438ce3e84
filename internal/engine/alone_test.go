package engine

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
)

// hungry needs about 150 MB that cannot be spilled.
const hungry = "SELECT len(string_agg(repeat('x', 1000))) FROM range(100000)"

func TestWorkThatRunsOutIsRunAgainAlone(t *testing.T) {
	e := New(Options{Dirs: []string{t.TempDir()}, Memory: 32 << 20, RetryAlone: true})
	defer e.Close()

	var alone []bool
	var threads int
	err := e.With(t.Context(), func(s *Session) error {
		alone = append(alone, s.Alone)
		if !s.Alone {
			return s.Exec(hungry)
		}
		return s.Row("SELECT current_setting('threads')", &threads)
	})
	if err != nil || !slices.Equal(alone, []bool{false, true}) || threads != 1 {
		t.Errorf("got %v, after tries that were alone: %v, the last on %d threads", err, alone, threads)
	}
}

func TestWorkThatCannotFitFailsNoOther(t *testing.T) {
	e := New(Options{Dirs: []string{t.TempDir()}, Memory: 32 << 20, RetryAlone: true})
	defer e.Close()

	var ended atomic.Bool
	go func() {
		defer ended.Store(true)
		for range 10 {
			err := e.With(t.Context(), func(s *Session) error { return s.Exec(hungry) })
			if !errors.Is(err, ErrMemory) {
				t.Errorf("the large work gave %v", err)
			}
		}
	}()

	for !ended.Load() {
		err := e.With(t.Context(), func(s *Session) error {
			return s.Exec("SELECT len(string_agg(repeat('x', 1000))) FROM range(3000)")
		})
		if err != nil {
			t.Errorf("the small work failed: %v", err)
		}
	}
}
