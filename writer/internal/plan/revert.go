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
	if err := p.revertTables(ctx, n, tables); err != nil {
		return err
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
	// awaitsName is set if the table has been left with no name, and is to get the one that it had before n.
	awaitsName bool
}

// revertTables gives no table its earlier name until all have given up theirs, since snapshot n may have
// passed a name from one to another.
func (p *Plan) revertTables(ctx context.Context, n int64, changes []*records.Change) error {
	var nameless []*reverting
	for _, change := range changes {
		r, err := p.beginReverting(ctx, n, change)
		if err != nil {
			return err
		}
		if err := r.run(ctx); err != nil {
			return err
		}
		if r.awaitsName {
			nameless = append(nameless, r)
		}
	}

	for _, r := range nameless {
		if err := p.nameTable(ctx, r.t, r.before.FullName()); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) beginReverting(ctx context.Context, n int64, change *records.Change) (*reverting, error) {
	t, err := p.load(ctx, change.TableId)
	if err != nil {
		return nil, err
	}
	before, err := p.catalog.Table(ctx, change.TableId, n-1)
	if err != nil {
		return nil, err
	}
	after, err := p.catalog.Table(ctx, change.TableId, n)
	if err != nil {
		return nil, err
	}
	if err := p.checkUnchanged(t.base); err != nil {
		return nil, err
	}
	if err := p.listFiles(ctx, t); err != nil {
		return nil, err
	}

	t.did(revertOperation)
	t.reverts = append(t.reverts, n)
	t.restsOnAllFiles = true
	return &reverting{Plan: p, t: t, n: n, change: change, before: before, after: after}, nil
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
	return r.giveUpNewName(ctx)
}

func (r *reverting) tableChangedSince() error {
	return fault.Conflict.Errorf("it changed table %s as a whole, and snapshot %d has changed the table since; use rlfs restore or rlfs alter instead", r.t.name, r.t.base.Changed)
}

// undoWhole puts the table back as it was before n, which created, dropped or redefined it.
func (r *reverting) undoWhole(ctx context.Context) error {
	if !exists(r.before) {
		return r.undoCreate(ctx)
	}

	if err := r.rewind(ctx, r.t, r.n-1, revertOperation); err != nil {
		return err
	}
	if r.t.dropped {
		r.awaitsName = true
		return nil
	}
	return r.giveUpNewName(ctx)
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

// giveUpNewName frees the name that n gave the table, if it renamed it.
func (r *reverting) giveUpNewName(ctx context.Context) error {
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
	b.free()
	r.t.did("rename")
	r.awaitsName = true
	return nil
}
