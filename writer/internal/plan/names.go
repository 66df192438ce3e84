package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (p *Plan) create(ctx context.Context, m *api.Create) error {
	columns, err := ddl.ParseColumns(m.Columns)
	if err == nil {
		_, err = p.newTable(ctx, m.Table, columns, m.PartitionBy)
	}
	return err
}

func (p *Plan) newTable(ctx context.Context, text string, columns []*schema.Column, partitionBy string) (*table, error) {
	name, err := names.ParseTable(text)
	if err != nil {
		return nil, err
	}
	b, err := p.claim(ctx, name, false)
	if err != nil {
		return nil, err
	}
	definition := schema.NewDefinition(columns)
	if err := schema.Check(definition.Columns); err != nil {
		return nil, err
	}
	if definition.PartitionBy, err = ddl.ParsePartitions(definition.Columns, partitionBy); err != nil {
		return nil, err
	}
	b.table = &table{name: b.name, definition: definition, operations: []string{"create"}}
	p.tables = append(p.tables, b.table)
	return b.table, nil
}

// existing returns the binding of a table or a view, to be changed.
func (p *Plan) existing(ctx context.Context, text string) (*binding, error) {
	b, err := p.bindText(ctx, text)
	switch {
	case err != nil:
		return nil, err
	case b.isFree():
		return nil, fault.NotFound.Errorf("there is no table or view %s", b.name)
	case b.table != nil:
		return b, p.checkUnchanged(b.table.base)
	}
	return b, p.checkViewUnchanged(b)
}

func (p *Plan) checkViewUnchanged(b *binding) error {
	if p.IfSnapshot != nil && b.was != nil && b.was.Begin > *p.IfSnapshot {
		return fault.Conflict.Errorf("view %s was changed by snapshot %d, after snapshot %d; look at it again, and retry", b.name, b.was.Begin, *p.IfSnapshot)
	}
	return nil
}

func (p *Plan) rename(ctx context.Context, m *api.Rename) error {
	from, err := p.existing(ctx, m.Table)
	if err != nil {
		return err
	}
	name, err := names.ParseTable(m.NewName)
	if err != nil {
		return err
	}
	if parts, _ := names.Split(m.NewName, '.'); len(parts) == 1 {
		name.Schema = from.name.Schema
	}
	return p.move(ctx, from, name)
}

func (p *Plan) move(ctx context.Context, from *binding, name names.Table) error {
	t, view := from.table, from.view
	from.table, from.view = nil, nil // first, so that a name can change only its case
	to, err := p.claim(ctx, name, view != nil)
	if err != nil {
		return err
	}
	if to.table, to.view = t, view; t != nil {
		t.name = to.name
		t.did("rename")
	} else if to.viewOperations = append(to.viewOperations, "rename"); to != from {
		from.viewOperations = append(from.viewOperations, "drop")
	}
	return nil
}

func (p *Plan) drop(ctx context.Context, m *api.Drop) error {
	b, err := p.existing(ctx, m.Table)
	if err != nil {
		return err
	}
	return p.dropBound(ctx, b)
}

func (p *Plan) dropBound(ctx context.Context, b *binding) error {
	t := b.table
	if b.table, b.view = nil, nil; t == nil {
		b.viewOperations = append(b.viewOperations, "drop")
		return nil
	}
	t.dropped = true
	t.did("drop")
	return p.clear(ctx, t)
}

// maxText is the limit on a comment, a message, an author or a view's query.
const maxText = 1 << 20

// CheckText refuses a text that is too long to keep.
func CheckText(what, text string) error {
	if len(text) > maxText {
		return fault.Invalid.Errorf("the %s has %d bytes, over the limit of 1 MiB", what, len(text))
	}
	return nil
}

func (p *Plan) comment(ctx context.Context, m *api.Comment) error {
	b, err := p.existing(ctx, m.Table)
	if err = cmp.Or(err, CheckText("comment", m.Text)); err != nil {
		return err
	}
	if b.view != nil {
		if m.Column != "" {
			return fault.Invalid.Errorf("%s is a view, whose columns take no comments", b.name)
		}
		b.view, b.viewOperations = proto.CloneOf(b.view), append(slices.Clip(b.viewOperations), "comment")
		b.view.Comment = m.Text
		return nil
	}
	definition := proto.CloneOf(b.table.definition)
	if m.Column == "" {
		definition.Comment = m.Text
	} else if path, err := schema.Find(definition.Columns, m.Column); err != nil {
		return fmt.Errorf("table %s: %w", b.name, err)
	} else {
		path.Column().Comment = m.Text
	}
	b.table.definition = definition
	b.table.did("comment")
	return nil
}
