package simulation

import (
	"context"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/rlfs/rlfs/internal/job/verify"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
)

// headRead stands in the history for a reader's look at the head. Every other operation is a change.
type headRead struct{}

// outcome is the snapshot that an operation made or saw, or else how it was refused.
type outcome struct {
	snapshot         int64
	conflict, failed bool
}

// record adds an operation that began at call on the world's clock, and has just returned.
func (w *world) record(input any, result outcome, call int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history = append(w.history, porcupine.Operation{Input: input, Output: result, Call: call, Return: w.clock.Add(1)})
}

// model is a lake without faults, whose state is its head.
var model = porcupine.Model{
	Init: func() any { return int64(1) },
	Step: func(state, input, output any) (isPossible bool, next any) {
		head := state.(int64)
		result := output.(outcome)
		c, isChange := input.(change)
		switch {
		case !isChange:
			return result.snapshot == head, head
		case result.failed:
			return true, head
		case c.ifSnapshot > 0 && c.ifSnapshot < head:
			return result.conflict, head
		}
		return result.snapshot == head+1, head + 1
	},
}

// check ends a run. The last reads pin the head, so a commit that was lost, doubled, or landed after
// it was refused leaves a history that cannot be ordered.
func (w *world) check(ctx context.Context) {
	if !porcupine.CheckOperations(model, w.history) {
		w.fail("the history is not linearizable: %+v", w.history)
		return
	}
	w.checkRows()
	w.checkStore(ctx)
}

// checkRows compares what readers saw in each snapshot with the changes that led to it.
func (w *world) checkRows() {
	madeBy := map[int64]change{}
	for _, operation := range w.history {
		if c, ok := operation.Input.(change); ok {
			madeBy[operation.Output.(outcome).snapshot] = c
		}
	}

	var want []int64
	for number := int64(2); ; number++ {
		c, ok := madeBy[number]
		if !ok {
			return
		}
		if c.replace {
			want = nil
		}
		want = append(want, c.id)

		if got, wasRead := w.seen[number]; wasRead && !slices.Equal(got, want) {
			w.fail("snapshot %d has the rows %v, not %v", number, got, want)
		}
	}
}

func (w *world) checkStore(ctx context.Context) {
	report, err := verify.Run(store.WithBackend(ctx, &w.memory), root, verify.Options{
		Options:  snapshots.Options{Memory: 1 << 20, Logger: quiet},
		Data:     true,
		Progress: func(string, int64, int64) {},
	})
	if err != nil {
		w.fail("verify: %v", err)
		return
	}
	if len(report.Problems) > 0 {
		w.fail("verify: %+v", report.Problems)
	}
}

func TestTheModelAllowsOnlySoundHistories(t *testing.T) {
	type step struct {
		input  any
		result outcome
	}
	commit := func(snapshot int64) step { return step{input: change{}, result: outcome{snapshot: snapshot}} }
	read := func(snapshot int64) step { return step{input: headRead{}, result: outcome{snapshot: snapshot}} }
	ifAt1 := func(result outcome) step { return step{input: change{ifSnapshot: 1}, result: result} }
	refused := step{input: change{}, result: outcome{failed: true}}

	for _, c := range []struct {
		name  string
		steps []step // each ends before the next begins
		sound bool
	}{
		{name: "commits in turn", steps: []step{commit(2), commit(3), read(3)}, sound: true},
		{name: "a refusal changes nothing", steps: []step{refused, read(1)}, sound: true},
		{name: "a stale condition conflicts", steps: []step{commit(2), ifAt1(outcome{conflict: true})}, sound: true},
		{name: "a lost commit", steps: []step{commit(2), read(1)}},
		{name: "a doubled commit", steps: []step{commit(2), read(3)}},
		{name: "two commits with one number", steps: []step{commit(2), commit(2)}},
		{name: "a refused commit that landed", steps: []step{refused, read(2)}},
		{name: "a stale condition that passed", steps: []step{commit(2), ifAt1(outcome{snapshot: 3})}},
		{name: "a conflict with nothing", steps: []step{ifAt1(outcome{conflict: true})}},
	} {
		w := &world{}
		for _, s := range c.steps {
			w.record(s.input, s.result, w.clock.Add(1))
		}
		if got := porcupine.CheckOperations(model, w.history); got != c.sound {
			t.Errorf("%s: allowed is %t", c.name, got)
		}
	}
}
