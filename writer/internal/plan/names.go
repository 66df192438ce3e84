package plan

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

func (p *Plan) create(ctx context.Context, m *api.Create) error {
	columns, err := ddl.ParseColumns(m.Columns)
	if err != nil {
		return err
	}
	_, err = p.newTable(ctx, m.Table, columns, m.PartitionBy)
	return err
}

func (p *Plan) newTable(ctx context.Context, text string, columns []*schema.Column, partitionBy string) (*table, error) {
	name, err := names.ParseTable(text)
	if err != nil {
		return nil, err
	}
	b, err := p.claimForTable(ctx, name)
	if err != nil {
		return nil, err
	}

	definition := schema.NewDefinition(columns)
	if err := schema.Check(definition.Columns); err != nil {
		return nil, err
	}
	definition.PartitionBy, err = ddl.ParsePartitions(definition.Columns, partitionBy)
	if err != nil {
		return nil, err
	}

	b.table = &table{name: b.name, definition: definition, operations: []string{"create"}}
	p.tables = append(p.tables, b.table)
	return b.table, nil
}

func (p *Plan) rename(ctx context.Context, m *api.Rename) error {
	from, err := p.bindingToChange(ctx, m.Table)
	if err != nil {
		return err
	}

	name, err := nameBeside(from.name, m.NewName)
	if err != nil {
		return err
	}

	if from.table != nil {
		return p.renameTable(ctx, from, name)
	}
	return p.renameView(ctx, from, name)
}

// nameBeside reads a name that is in another's schema, unless it gives one.
func nameBeside(other names.Table, text string) (names.Table, error) {
	name, err := names.ParseTable(text)
	if err != nil {
		return names.Table{}, err
	}

	parts, _ := names.Split(text, '.') // ParseTable has split it already
	if len(parts) == 1 {
		name.Schema = other.Schema
	}
	return name, nil
}

func (p *Plan) renameTable(ctx context.Context, from *binding, name names.Table) error {
	t := from.table
	from.free() // first, so that a name can change only its case
	t.did("rename")
	return p.nameTable(ctx, t, name)
}

// nameTable gives a free name to a table that has none. If that was dropped, it has only the rows that a rewind gives it.
func (p *Plan) nameTable(ctx context.Context, t *table, name names.Table) error {
	b, err := p.claimForTable(ctx, name)
	if err != nil {
		return err
	}

	b.table = t
	t.name = b.name
	t.dropped = false
	return nil
}

func (p *Plan) renameView(ctx context.Context, from *binding, name names.Table) error {
	view := from.view
	from.free()
	to, err := p.claimForView(ctx, name)
	if err != nil {
		return err
	}

	to.view = view
	to.didToView("rename")
	if to != from { // a view has no id, so the log must name the old one too
		from.didToView("drop")
	}
	return nil
}

func (p *Plan) drop(ctx context.Context, m *api.Drop) error {
	b, err := p.bindingToChange(ctx, m.Table)
	if err != nil {
		return err
	}
	if b.table != nil {
		return p.dropTable(ctx, b)
	}

	b.free()
	b.didToView("drop")
	return nil
}

func (p *Plan) dropTable(ctx context.Context, b *binding) error {
	t := b.table
	b.free()
	t.dropped = true
	t.did("drop")
	return p.deleteAll(ctx, t)
}
