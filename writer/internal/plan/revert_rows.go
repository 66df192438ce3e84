package plan

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// undoRows deletes the rows that n inserted, and inserts those that it deleted.
func (r *reverting) undoRows(ctx context.Context) error {
	if err := r.readPast(ctx, r.t.base.ID, r.n-1); err != nil {
		return err
	}
	inserted, deleted, err := r.catalog.Changes(ctx, r.t.base.ID, r.n-1, r.n)
	if err != nil {
		return err
	}
	if err := r.checkNotUndone(ctx, len(deleted) > 0); err != nil {
		return err
	}

	// A file that is still there goes whole. The rows of the others have been carried into later files.
	live := numbersOf(r.t.stored)
	var whole []*draftFile
	var moved []catalog.ChangedFile
	for _, f := range inserted {
		if live[f.Number] {
			whole = append(whole, &draftFile{entry: f.Entry})
		} else {
			moved = append(moved, f)
		}
	}
	r.t.deleteFiles(whole)
	if err := r.deleteByValue(ctx, moved); err != nil {
		return err
	}

	files, err := r.inPresentShape(ctx, deleted)
	if err != nil {
		return err
	}
	r.t.add(records.Origin_ORIGIN_INSERTED, files...)
	return nil
}

// checkNotUndone refuses to undo a commit twice, or to bring back rows that a restore may have brought back already.
func (r *reverting) checkNotUndone(ctx context.Context, deletedRows bool) error {
	numbers, err := r.catalog.History(ctx, r.t.base.ID, r.n+1, r.head)
	if err != nil {
		return err
	}
	later, err := r.catalog.Commits(ctx, numbers)
	if err != nil {
		return err
	}

	for _, snapshot := range later {
		for _, change := range snapshot.GetChanges() {
			if change.TableId != r.t.base.ID {
				continue
			}
			reverted := slices.Contains(change.Reverts, r.n)
			restored := deletedRows && slices.Contains(change.Operations, restoreOperation)
			if reverted || restored {
				return fault.Conflict.Errorf("snapshot %d has reverted it already, or restored table %s", snapshot.Number, r.t.name)
			}
		}
	}
	return nil
}

// inPresentShape returns files of the change feed with the columns that the table has now.
func (r *reverting) inPresentShape(ctx context.Context, changed []catalog.ChangedFile) ([]*stage.File, error) {
	return r.inShapeOf(ctx, r.t.base.ID, r.t.definition, changed)
}

// inShapeOf returns files of a table's change feed with the columns of a later definition.
func (p *Plan) inShapeOf(ctx context.Context, id uint64, definition *schema.Definition, changed []catalog.ChangedFile) ([]*stage.File, error) {
	each := make([][]*stage.File, len(changed))
	err := p.job.Each(ctx, "reading changes", len(changed), func(ctx context.Context, i int) error {
		then, err := p.catalog.Definition(ctx, id, changed[i].Definition)
		if err != nil {
			return err
		}
		files, err := p.filesToAddAgain(ctx, id, []catalog.Entry{changed[i].Entry})
		if err != nil {
			return err
		}
		each[i], err = p.catchUp(ctx, files, then, definition, keepWhole)
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(each...), nil
}
