package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

func newEngine(t *testing.T, pool int) *Engine {
	e := New(Options{Dirs: []string{t.TempDir()}, Pool: pool})
	t.Cleanup(e.Close)
	return e
}

func TestOnlyAPoolUsesAConnectionAgain(t *testing.T) {
	for pool, want := range map[int][]string{0: nil, 1: {"mine"}} {
		e := newEngine(t, pool)
		assert.NoError(t, e.With(t.Context(), func(s *Session) error { return s.Exec("CREATE TEMP TABLE mine (n INT)") }))
		assert.NoError(t, e.With(t.Context(), func(s *Session) error {
			wantRows(t, s, "SELECT table_name FROM duckdb_tables()", want...)
			return nil
		}))
	}
}

func TestAFullPoolMakesASessionWait(t *testing.T) {
	e := newEngine(t, 1)
	gaveUp := errors.New("gave up")

	assert.NoError(t, e.With(t.Context(), func(*Session) error {
		ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, gaveUp)
		defer cancel()
		if err := e.With(ctx, func(*Session) error { return nil }); !errors.Is(err, gaveUp) {
			t.Errorf("a second session gave %v", err)
		}
		return nil
	}))

	// The session that gave up has not kept the place.
	assert.NoError(t, e.With(t.Context(), func(s *Session) error { return s.Exec("SELECT 1") }))
}

func TestPreparedStatementsAreBoundedAndAFailedOneIsDropped(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		var got int
		run := func(query string, arg any) error {
			return s.Each(query, []any{arg}, []any{&got}, func() error { return nil })
		}

		for n := range 2 * preparedStatements {
			assert.NoError(t, run(fmt.Sprint("SELECT ?::INT + ", n), 100))
			if got != 100+n {
				t.Errorf("100 + %d gave %d", n, got)
			}
		}
		if kept := s.conn.prepared.Len(); kept != preparedStatements {
			t.Errorf("%d statements are kept", kept)
		}

		const query = "SELECT (?::VARCHAR)::INT"
		wantRefusal(t, run(query, "seven"), "Conversion Error")
		if s.conn.prepared.Contains(query) {
			t.Error("the statement that failed is kept")
		}
	})
}

func TestAnInvalidatedInstanceIsReplaced(t *testing.T) {
	for _, c := range []struct {
		name, failure string
		// generations are those in which the work runs.
		generations []int
	}{
		{name: "the culprit fails", failure: "INTERNAL Error: a corrupt file", generations: []int{1}},
		{name: "a bystander runs again", failure: "FATAL Error: database has been invalidated", generations: []int{1, 2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := newEngine(t, 0)
			var generations []int
			err := e.With(t.Context(), func(s *Session) error {
				generations = append(generations, s.Generation)
				if s.Generation == 1 {
					return s.explain(errors.New(c.failure))
				}
				return nil
			})

			wantsFailure := len(c.generations) == 1
			if (err != nil) != wantsFailure || !slices.Equal(generations, c.generations) || e.Generation() != 2 {
				t.Errorf("got %v, after runs in generations %v; the next is %d", err, generations, e.Generation())
			}
		})
	}
}

func TestCloseLetsASessionFinishAndStartsNoOther(t *testing.T) {
	e := newEngine(t, 0)
	assert.NoError(t, e.With(t.Context(), func(s *Session) error {
		e.Close()
		return s.Exec("SELECT 1")
	}))

	if err := e.With(t.Context(), func(*Session) error { return nil }); err == nil {
		t.Error("a session started after Close")
	}
}
