package plan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

const restoreOperation = "restore"

// readSnapshot makes the plan rest on an old snapshot's being kept.
func (p *Plan) readSnapshot(ctx context.Context, n int64) (catalog.Snapshot, error) {
	p.read = append(p.read, n)
	return p.catalog.Snapshot(ctx, n)
}

// restore takes the table that has the name now, if it existed then under any name, and otherwise
// the one that had the name then.
func (p *Plan) restore(ctx context.Context, m *api.Restore) error {
	b, err := p.bindText(ctx, m.Table)
	if err == nil {
		_, err = p.readSnapshot(ctx, m.To)
	}
	if err != nil {
		return err
	}
	if t := b.table; t != nil && t.base != nil {
		if then, err := p.catalog.Table(ctx, t.base.ID, m.To); err != nil {
			return err
		} else if then != nil && !then.Dropped {
			return p.rewind(ctx, t, m.To, restoreOperation)
		}
	}
	then, err := p.catalog.Lookup(ctx, m.To, b.name)
	if err != nil {
		return err
	}
	if then == nil {
		return fault.NotFound.Errorf("there was no table %s at snapshot %d; rlfs log shows when there was", b.name, m.To)
	}
	if then.View != nil && b.table == nil {
		b.view, b.viewOperations = then.View, append(b.viewOperations, restoreOperation)
		return p.checkViewUnchanged(b)
	}
	if then.View != nil || b.view != nil {
		return fault.Conflict.Errorf("%s was a table at one time and a view at the other; drop it first", b.name)
	}
	t, err := p.load(ctx, then.TableId)
	if err != nil {
		return err
	}
	if !t.dropped {
		return fault.Invalid.Errorf("the table that was %s at snapshot %d is now %s; restore it under that name", b.name, m.To, t.name)
	}
	if b.table != nil { // it gives way to the older table, and can be restored in its turn
		err = cmp.Or(p.checkUnchanged(b.table.base), p.dropBound(ctx, b))
	}
	return cmp.Or(err, p.undrop(ctx, t, b.name), p.rewind(ctx, t, m.To, restoreOperation))
}

func (p *Plan) undrop(ctx context.Context, t *table, name names.Table) error {
	b, err := p.claim(ctx, name, false)
	if err == nil {
		b.table, t.name, t.dropped = t, b.name, false
	}
	return err
}

// rewind gives a table the rows and the definition that it had at a snapshot. It copies no data.
func (p *Plan) rewind(ctx context.Context, t *table, snapshot int64, operation string) error {
	if len(t.added) > 0 || len(t.carried) > 0 {
		return fault.Usage.Errorf("table %s cannot be restored after the same request has changed its files", t.name)
	}
	then, definition, err := p.tableAt(ctx, t.base.ID, snapshot)
	if err = cmp.Or(err, p.checkUnchanged(t.base), p.list(ctx, t)); err != nil {
		return err
	}
	definition = proto.CloneOf(definition)
	definition.NextColumnId = max(definition.NextColumnId, t.definition.NextColumnId)
	wanted, err := p.catalog.Files(ctx, then)
	if err = cmp.Or(err, p.carrySeal(t, definition)); err != nil {
		return err
	}
	t.did(operation)
	// A file that is in both has not been edited, so the columns are the same too.
	kept := map[uint64]bool{}
	t.definition, t.complete = definition, true
	t.stored = slices.DeleteFunc(t.stored, func(e catalog.Entry) bool {
		if kept[e.Number] = e.Begin <= snapshot; !kept[e.Number] {
			t.deleted = append(t.deleted, e)
		}
		return !kept[e.Number]
	})
	members, err := p.storedMembers(ctx, then.ID, slices.DeleteFunc(wanted, func(e catalog.Entry) bool { return kept[e.Number] }), nil)
	if err != nil {
		return err
	}
	files, err := p.withLayouts(ctx, then.ID, members)
	t.add(records.Origin_ORIGIN_INSERTED, files...)
	t.adoptedSince = &then.AdoptedSince
	return cmp.Or(err, p.forgetAdoptions(ctx, t, snapshot, math.MaxInt64))
}

// forgetAdoptions lets the objects that some snapshots adopted be adopted again.
func (p *Plan) forgetAdoptions(ctx context.Context, t *table, after, upTo int64) error {
	objects, err := p.catalog.AdoptedBetween(ctx, t.base.ID, after, upTo)
	for _, object := range objects {
		t.adopt(object, nil)
	}
	return err
}
