package plan

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// clone makes a table whose files have the extents of another's. Objects are counted by their uses, so gc keeps what either needs.
func (p *Plan) clone(ctx context.Context, m *api.Clone) error {
	snapshot := p.head
	if m.Snapshot != nil {
		snapshot = *m.Snapshot
	}
	id, err := p.tableToClone(ctx, m, snapshot)
	if err != nil {
		return err
	}
	source, definition, err := p.tableAt(ctx, id, snapshot)
	if err != nil {
		return err
	}

	name, err := nameBeside(source.FullName(), m.NewName)
	if err != nil {
		return err
	}
	t := &table{definition: definition, ancestor: source.Family(), operations: []string{"clone"}}
	p.tables = append(p.tables, t)
	if err := p.nameTable(ctx, t, name); err != nil {
		return err
	}
	t.tookRows(snapshot, source.FullName().String())

	entries, err := p.catalog.Files(ctx, source)
	if err != nil {
		return err
	}
	files, err := p.filesToAddAgain(ctx, id, entries)
	if err != nil {
		return err
	}
	t.add(records.Origin_ORIGIN_INSERTED, files...)
	return p.cloneAdoptions(ctx, t, source, snapshot)
}

// tableToClone finds a table as restore does: the one that has the name now if it existed then, or else the one that had it then.
func (p *Plan) tableToClone(ctx context.Context, m *api.Clone, snapshot int64) (id uint64, err error) {
	b, err := p.bindText(ctx, m.Table)
	if err != nil {
		return 0, err
	}
	if _, err := p.readSnapshot(ctx, snapshot); err != nil {
		return 0, err
	}
	isChanged := b.table != nil && len(b.table.operations) > 0
	if isChanged && m.Snapshot == nil {
		return 0, fault.Usage.Errorf("table %s cannot be cloned after the same request has changed it; clone it first", b.name)
	}

	if b.table != nil && b.table.base != nil {
		then, err := p.catalog.Table(ctx, b.table.base.ID, snapshot)
		if err != nil {
			return 0, err
		}
		if exists(then) {
			return then.ID, p.readPast(ctx, then.ID, snapshot)
		}
	}

	then, err := p.catalog.Lookup(ctx, snapshot, b.name)
	switch {
	case err != nil:
		return 0, err
	case then == nil:
		return 0, fault.NotFound.Errorf("there is no table %s at snapshot %d", b.name, snapshot)
	case then.View != nil:
		return 0, fault.Invalid.Errorf("%s is a view; to keep its rows as a table, use rlfs append ‹query›", b.name)
	}
	return then.TableId, p.readPast(ctx, then.TableId, snapshot)
}

// cloneAdoptions keeps the clone from adopting again the objects whose rows it has.
func (p *Plan) cloneAdoptions(ctx context.Context, t *table, source *catalog.Table, snapshot int64) error {
	for adopted, err := range p.catalog.Adoptions(ctx, source, "") {
		if err != nil {
			return err
		}
		if adopted.Snapshot <= snapshot {
			t.adopt(adopted.Object, proto.CloneOf(adopted.Adoption))
		}
	}
	return nil
}
