package service

import (
	"context"
	"errors"
	"testing"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/plan"
)

// runAttempts runs a request that changes the table a. Each attempt, counted from 1, ends its planning
// by calling during. It returns how many there were.
func (x *fixture) runAttempts(during func(attempt int) error) (attempts int, err error) {
	j, end := x.s.newJob("")
	defer end()
	mutations := rig.Request(x, `{"comment": {"table": "a", "text": "new"}}`).Mutations

	draft := func(ctx context.Context, p *plan.Plan) error {
		if err := p.Mutate(ctx, mutations, plan.Inputs{}); err != nil {
			return err
		}
		attempts++
		return during(attempts)
	}
	err = x.s.run(x.Context(), request{job: j.Job, draft: draft, commit: func(context.Context, *plan.Plan) error { return nil }})
	return attempts, err
}

func TestOnlyASecondAttemptKeepsRivalsOffItsTables(t *testing.T) {
	withFixture(t, func(x *fixture) {
		x.commit(create("a"), create("b"))

		_, err := x.runAttempts(func(attempt int) error {
			sameTable := x.beginCommit(rig.Request(x, rig.AppendText("a", "id\n1\n")))
			otherTable := x.beginCommit(rig.Request(x, rig.AppendText("b", "id\n1\n")))
			if sameTable.hasEnded() != (attempt == 1) || !otherTable.hasEnded() {
				x.Errorf("in attempt %d, the rivals have ended: %t and %t", attempt, sameTable.hasEnded(), otherTable.hasEnded())
			}
			if attempt == 1 {
				return plan.ErrRedo
			}
			return nil
		})
		rig.Check(x, err)
		x.wantTables("a 2, b 2")
	})
}

func TestWhichFailuresAreTriedAgain(t *testing.T) {
	for _, c := range []struct {
		name     string
		failure  error
		rival    bool
		attempts int
	}{
		{name: "a refusal", failure: fault.Invalid.Errorf("no"), rival: true, attempts: 1},
		{name: "a missing object", failure: store.ErrNotFound, attempts: 1},
		{name: "a missing object that a rival may have replaced", failure: store.ErrNotFound, rival: true, attempts: 2},
		{name: "a missing record that a rival may have replaced", failure: catalog.ErrGone, rival: true, attempts: 2},
		{name: "a plan that never stands", failure: plan.ErrRedo, attempts: maxAttempts},
	} {
		t.Run(c.name, func(t *testing.T) {
			withFixture(t, func(x *fixture) {
				x.commit(create("a"), create("b"))
				attempts, err := x.runAttempts(func(int) error {
					if c.rival {
						x.commit(rig.AppendText("b", "id\n1\n"))
					}
					return c.failure
				})
				if attempts != c.attempts || !errors.Is(err, c.failure) {
					x.Errorf("got %v after %d attempts", err, attempts)
				}
			})
		})
	}
}

func TestARequestThatStopsWaitingHoldsNoLock(t *testing.T) {
	withFixture(t, func(x *fixture) {
		var locks tableLocks
		lock := func(weight int64, tables ...uint64) *call[func()] {
			return begin(x, func(ctx context.Context) (func(), error) { return locks.lock(ctx, tables, weight) })
		}

		first := lock(shared, 2)
		second := lock(shared, 2)
		if !first.hasEnded() || !second.hasEnded() {
			x.Fatal("two cannot share a table")
		}
		both := lock(exclusive, 1, 2)
		behind := lock(shared, 1)
		if both.hasEnded() || behind.hasEnded() {
			x.Fatal("one should wait for table 2, and the other behind it for table 1")
		}

		both.cancel()
		if !behind.hasEnded() || !errors.Is(both.err, context.Canceled) {
			x.Errorf("table 1 is still locked after %v", both.err)
		}
	})
}
