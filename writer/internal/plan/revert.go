package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

const revertOperation = "revert"

// revert undoes one commit and keeps the later ones.
func (p *Plan) revert(ctx context.Context, m *api.Revert) error {
	if err := p.revertSnapshot(ctx, m.Snapshot); err != nil {
		return fmt.Errorf("cannot revert snapshot %d: %w", m.Snapshot, err)
	}
	return nil
}

func (p *Plan) revertSnapshot(ctx context.Context, n int64) error {
	changes, err := p.changesToRevert(ctx, n)
	if err != nil {
		return err
	}

	var views []names.Table
	var tables []*records.Change
	for _, change := range slices.Backward(changes) {
		if change.TableId == 0 {
			views = append(views, names.Table{Schema: change.Schema, Name: change.Name})
		} else {
			tables = append(tables, change)
		}
	}

	// The snapshot may have given a table's name to a view, or a view's to a table. So its views
	// go before any table comes back, and the earlier views come back last.
	for _, name := range views {
		if err := p.removeView(ctx, n, name); err != nil {
			return err
		}
	}
	for _, change := range tables {
		if err := p.revertTable(ctx, n, change); err != nil {
			return err
		}
	}
	for _, name := range views {
		if err := p.bringViewBack(ctx, n-1, name); err != nil {
			return err
		}
	}
	return nil
}

// changesToRevert returns what a snapshot did, compactions aside. Both it and the one before it must be kept.
func (p *Plan) changesToRevert(ctx context.Context, n int64) ([]*records.Change, error) {
	snapshot, err := p.readSnapshot(ctx, n)
	if err != nil {
		return nil, err
	}
	if n == 0 {
		return nil, fault.Invalid.Errorf("snapshot 0 made the lake, and cannot be reverted")
	}
	if _, err := p.readSnapshot(ctx, n-1); err != nil {
		return nil, err
	}
	if err := p.catalog.CheckChanges(ctx, n-1, n); err != nil {
		return nil, err
	}

	changes := slices.DeleteFunc(slices.Clone(snapshot.Changes), func(c *records.Change) bool { return isOnly(c.Operations, compactOperation) })
	if len(changes) == 0 {
		return nil, fault.Invalid.Errorf("it only compacted files, and changed no row")
	}
	return changes, nil
}

func isOnly(operations []string, operation string) bool {
	return len(operations) == 1 && operations[0] == operation
}

// removeView removes the view, if any, that snapshot n left under a name.
func (p *Plan) removeView(ctx context.Context, n int64, name names.Table) error {
	b, err := p.bind(ctx, name)
	if err != nil {
		return err
	}
	after, err := p.catalog.Lookup(ctx, n, name)
	if err != nil {
		return err
	}
	if !sameName(after, b.was) {
		return fault.Conflict.Errorf("a later commit has changed view %s", name)
	}

	b.view = nil
	b.didToView(revertOperation)
	return nil
}

// bringViewBack gives a free name the view, if any, that it had at a snapshot.
func (p *Plan) bringViewBack(ctx context.Context, snapshot int64, name names.Table) error {
	then, err := p.catalog.Lookup(ctx, snapshot, name)
	if err != nil {
		return err
	}
	if then == nil || then.View == nil {
		return nil
	}

	b, err := p.claimForView(ctx, names.Table{Schema: name.Schema, Name: then.GetName()})
	if err != nil {
		return err
	}
	b.view = then.View
	return nil
}

// reverting is the work of undoing what snapshot n did to one table.
type reverting struct {
	*Plan
	t      *table
	n      int64
	change *records.Change
	// before and after are the table at n-1 and at n. before is nil if n created it.
	before, after *catalog.Table
}

func (p *Plan) revertTable(ctx context.Context, n int64, change *records.Change) error {
	t, err := p.load(ctx, change.TableId)
	if err != nil {
		return err
	}
	before, err := p.catalog.Table(ctx, change.TableId, n-1)
	if err != nil {
		return err
	}
	after, err := p.catalog.Table(ctx, change.TableId, n)
	if err != nil {
		return err
	}
	if err := p.checkUnchanged(t.base); err != nil {
		return err
	}
	if err := p.listFiles(ctx, t); err != nil {
		return err
	}

	t.did(revertOperation)
	t.reverts = append(t.reverts, n)
	t.restsOnAllFiles = true

	r := &reverting{Plan: p, t: t, n: n, change: change, before: before, after: after}
	return r.run(ctx)
}

// run can undo anything while n is the table's last change. After that, it can undo only rows and a rename.
func (r *reverting) run(ctx context.Context) error {
	if isOnly(r.change.Operations, "seal") {
		return fault.Invalid.Errorf("it sealed table %s; move the boundary back with rlfs seal ‹reopen›", r.t.name)
	}
	if r.t.dropped != r.after.Dropped {
		return r.tableChangedSince()
	}

	changedWhole := !exists(r.before) || r.after.Dropped || r.before.Definition != r.after.Definition
	isLatest := r.t.base.Changed <= r.n
	if changedWhole && isLatest {
		return r.undoWhole(ctx)
	}

	if changedWhole {
		loadedRows := r.change.RowsInserted > 0 && !slices.Contains(r.change.Operations, restoreOperation)
		if !loadedRows {
			return r.tableChangedSince()
		}
		r.job.Notice("table %s keeps the columns that snapshot %d gave it, since later commits use them", r.t.name, r.n)
	}
	if err := r.undoRows(ctx); err != nil {
		return err
	}
	if err := r.forgetAdoptions(ctx, r.t, r.n-1, r.n); err != nil {
		return err
	}
	return r.undoRename(ctx)
}

func (r *reverting) tableChangedSince() error {
	return fault.Conflict.Errorf("it changed table %s as a whole, and snapshot %d has changed the table since; use rlfs restore or rlfs alter instead", r.t.name, r.t.base.Changed)
}

// undoWhole puts the table back as it was before n, which created, dropped or redefined it.
func (r *reverting) undoWhole(ctx context.Context) error {
	if !exists(r.before) {
		return r.undoCreate(ctx)
	}

	if r.t.dropped {
		if err := r.undrop(ctx, r.t, r.before.FullName()); err != nil {
			return err
		}
		return r.rewind(ctx, r.t, r.n-1, revertOperation)
	}

	if err := r.rewind(ctx, r.t, r.n-1, revertOperation); err != nil {
		return err
	}
	return r.undoRename(ctx)
}

func (r *reverting) undoCreate(ctx context.Context) error {
	if r.t.dropped { // n both restored and dropped it, and its name may be another's by now
		return nil
	}

	b, err := r.bind(ctx, r.t.name)
	if err != nil {
		return err
	}
	return r.dropTable(ctx, b)
}

func (r *reverting) undoRename(ctx context.Context) error {
	if !exists(r.before) || r.before.FullName() == r.after.FullName() {
		return nil
	}
	if r.t.name != r.after.FullName() {
		return fault.Conflict.Errorf("table %s has been renamed again since", r.after.FullName())
	}

	b, err := r.bind(ctx, r.t.name)
	if err != nil {
		return err
	}
	return r.renameTable(ctx, b, r.before.FullName())
}
