package plan

import (
	"context"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const restoreOperation = "restore"

// readSnapshot makes the plan rest on an old snapshot's being kept.
func (p *Plan) readSnapshot(ctx context.Context, n int64) (catalog.Snapshot, error) {
	p.snapshotsRead = append(p.snapshotsRead, n)
	return p.catalog.Snapshot(ctx, n)
}

// past is a table at an old snapshot.
type past struct {
	table    uint64
	snapshot int64
}

// readPast makes the plan rest on a table's own history being kept, from a snapshot on.
func (p *Plan) readPast(ctx context.Context, table uint64, snapshot int64) error {
	p.pastsRead = append(p.pastsRead, past{table: table, snapshot: snapshot})
	return p.catalog.CheckTableKept(ctx, table, snapshot)
}

// restore rewinds the table that has the name now, if it existed then under any name. Otherwise it brings
// back the table or the view that had the name then.
func (p *Plan) restore(ctx context.Context, m *api.Restore) error {
	b, err := p.bindText(ctx, m.Table)
	if err != nil {
		return err
	}
	if _, err := p.readSnapshot(ctx, m.To); err != nil {
		return err
	}

	if b.table != nil && b.table.base != nil {
		then, err := p.catalog.Table(ctx, b.table.base.ID, m.To)
		if err != nil {
			return err
		}
		if exists(then) {
			return p.rewind(ctx, b.table, m.To, restoreOperation)
		}
	}
	return p.restoreName(ctx, b, m.To)
}

// exists reports whether a table, at the snapshot of a state, had been made and not dropped.
func exists(state *catalog.Table) bool { return state != nil && !state.Dropped }

func (p *Plan) restoreName(ctx context.Context, b *binding, snapshot int64) error {
	then, err := p.catalog.Lookup(ctx, snapshot, b.name)
	if err != nil {
		return err
	}

	switch {
	case then == nil:
		return fault.NotFound.Errorf("there was no table %s at snapshot %d; rlfs log shows when there was", b.name, snapshot)
	case then.View != nil && b.table == nil:
		return p.restoreView(ctx, b, then.View)
	case then.View == nil && b.view == nil:
		return p.restoreDropped(ctx, b, then.TableId, snapshot)
	}
	return fault.Conflict.Errorf("%s was a table at one time and a view at the other; drop it first", b.name)
}

func (p *Plan) restoreView(ctx context.Context, b *binding, view *records.View) error {
	if err := p.checkViewUnchanged(b); err != nil {
		return err
	}

	b.free()
	if _, err := p.claimForView(ctx, b.name); err != nil {
		return err
	}
	b.view = view
	b.didToView(restoreOperation)
	return nil
}

func (p *Plan) restoreDropped(ctx context.Context, b *binding, id uint64, snapshot int64) error {
	t, err := p.load(ctx, id)
	if err != nil {
		return err
	}
	if !t.dropped {
		return fault.Invalid.Errorf("the table that was %s at snapshot %d is now %s; restore it under that name", b.name, snapshot, t.name)
	}

	if b.table != nil { // it gives way to the older table, and can be restored in its turn
		if err := p.checkUnchanged(b.table.base); err != nil {
			return err
		}
		if err := p.dropTable(ctx, b); err != nil {
			return err
		}
	}

	if err := p.nameTable(ctx, t, b.name); err != nil {
		return err
	}
	return p.rewind(ctx, t, snapshot, restoreOperation)
}

// rewind gives a table the rows and the definition that it had at a snapshot. It copies no data.
func (p *Plan) rewind(ctx context.Context, t *table, snapshot int64, operation string) error {
	if len(t.added) > 0 || len(t.carried) > 0 {
		return fault.Usage.Errorf("table %s cannot be restored after the same request has changed its files", t.name)
	}
	if err := p.readPast(ctx, t.base.ID, snapshot); err != nil {
		return err
	}
	then, definition, err := p.tableAt(ctx, t.base.ID, snapshot)
	if err != nil {
		return err
	}
	if err := p.checkUnchanged(t.base); err != nil {
		return err
	}

	// The id of a later column must never be used again.
	definition = proto.CloneOf(definition)
	definition.NextColumnId = max(definition.NextColumnId, t.definition.NextColumnId)
	if err := p.carrySeal(t, definition); err != nil {
		return err
	}
	t.definition = definition
	t.did(operation)

	if err := p.rewindFiles(ctx, t, then, snapshot); err != nil {
		return err
	}
	t.adoptedSince = &then.AdoptedSince
	return p.forgetAdoptions(ctx, t, snapshot, math.MaxInt64)
}

// rewindFiles deletes the files that came after a snapshot, and adds again those that have gone since. A file that
// was there then and still is has not been edited, so it has the right columns.
func (p *Plan) rewindFiles(ctx context.Context, t *table, then *catalog.Table, snapshot int64) error {
	if err := p.listFiles(ctx, t); err != nil {
		return err
	}
	t.restsOnAllFiles = true

	isLater := func(e catalog.Entry) bool { return e.Begin > snapshot }
	for _, e := range t.stored {
		if isLater(e) {
			t.deleted = append(t.deleted, e)
		}
	}
	t.stored = slices.DeleteFunc(t.stored, isLater)

	wanted, err := p.catalog.Files(ctx, then)
	if err != nil {
		return err
	}
	kept := numbersOf(t.stored)
	missing := slices.DeleteFunc(wanted, func(e catalog.Entry) bool { return kept[e.Number] })
	files, err := p.filesToAddAgain(ctx, then.ID, missing)
	if err != nil {
		return err
	}
	t.add(records.Origin_ORIGIN_INSERTED, files...)
	return nil
}

func (p *Plan) filesToAddAgain(ctx context.Context, id uint64, entries []catalog.Entry) ([]*stage.File, error) {
	files, err := p.storedFiles(ctx, id, entries, nil)
	if err != nil {
		return nil, err
	}
	return p.withLayouts(ctx, id, files)
}
