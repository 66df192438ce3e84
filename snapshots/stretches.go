package snapshots

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/catalog"
)

// RegainedColumn reports whether one of the part's columns was dropped after a snapshot, and restored.
// If so, a row that was deleted in between has lost a value that it had when it was inserted.
func (p Part) RegainedColumn(ctx context.Context, after int64) (bool, error) {
	tenure := catalog.Tenure{Table: p.State.ID, First: after, Last: p.Number}
	stretches, err := p.Root.stretches(ctx, tenure, p.Root.columnsOf(p.State))
	if err != nil {
		return false, err
	}
	return len(stretches) > 1, nil
}

// stretches cuts a tenure at each change of columns across which a row would not look the same in the target's.
func (r *Root) stretches(ctx context.Context, tenure catalog.Tenure, target tableColumns) ([]catalog.Tenure, error) {
	after, err := r.existingState(ctx, tenure.Table, tenure.Last)
	if err != nil {
		return nil, err
	}

	// A state says when its columns last changed, so the walk goes back in time, and cuts stretches off the tenure's end.
	var stretches []catalog.Tenure
	for after.ColumnsChanged > tenure.First {
		changed := after.ColumnsChanged
		before, err := r.existingState(ctx, tenure.Table, changed-1)
		if err != nil {
			return nil, err
		}
		alike, err := target.showsAlike(ctx, r.columnsOf(before), r.columnsOf(after))
		if err != nil {
			return nil, err
		}

		if !alike {
			stretches = append(stretches, catalog.Tenure{Table: tenure.Table, First: changed, Last: tenure.Last})
			tenure.Last = changed - 1
		}
		after = before
	}

	stretches = append(stretches, tenure)
	slices.Reverse(stretches)
	return stretches, nil
}

// existingState returns a table's state at a kept snapshot at which it existed.
func (r *Root) existingState(ctx context.Context, table uint64, snapshot int64) (*catalog.Table, error) {
	state, err := Snapshot{Root: r, Number: snapshot}.tableState(ctx, table)
	if err != nil {
		return nil, err
	}
	if state == nil || state.ColumnsChanged > snapshot {
		return nil, fmt.Errorf("%w: table %d has no valid state at snapshot %d", ErrDamaged, table, snapshot)
	}
	return state, nil
}
