package simulation

import (
	"context"
	"fmt"

	"github.com/anishathalye/porcupine"

	"github.com/rlfs/rlfs/internal/job/verify"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
)

// change appends a row with an id that no other has. A nil one, in the history, is a read of the head.
type change struct {
	id         int64
	replace    bool
	ifSnapshot int64
}

type outcome struct {
	snapshot         int64
	conflict, failed bool
}

func (w *world) record(input any, result outcome, call int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history = append(w.history, porcupine.Operation{Input: input, Output: result, Call: call, Return: w.clock.Add(1)})
}

// model is a lake without faults, whose state is its head.
var model = porcupine.Model{
	Init: func() any { return int64(1) },
	Step: func(state, input, output any) (bool, any) {
		head, result := state.(int64), output.(outcome)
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
	changes := map[int64]change{}
	for _, operation := range w.history {
		if c, ok := operation.Input.(change); ok {
			changes[operation.Output.(outcome).snapshot] = c
		}
	}
	var ids []int64
	for number := int64(2); changes[number].id > 0; number++ {
		if changes[number].replace {
			ids = nil
		}
		ids = append(ids, changes[number].id)
		if got, read := w.seen[number]; read && got != fmt.Sprint(ids) {
			w.fail("snapshot %d has the rows %s, not %v", number, got, ids)
		}
	}
	report, err := verify.Run(store.WithBackend(ctx, &w.memory), root, verify.Options{Options: snapshots.Options{Memory: 1 << 20, Logger: quiet}, Data: true, Progress: func(string, int64, int64) {}})
	if err != nil || len(report.Problems) > 0 {
		w.fail("verify: %v %+v", err, report)
	}
}
