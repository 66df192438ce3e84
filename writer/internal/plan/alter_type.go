package plan

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (p *Plan) setType(ctx context.Context, t *table, definition *schema.Definition, m *api.SetType) error {
	path, err := schema.Find(definition.Columns, m.Name)
	if err != nil {
		return err
	}
	wanted, err := ddl.ParseType(m.Type)
	if err != nil {
		return err
	}
	err = p.retype(ctx, t, definition, path, wanted)
	if err != nil {
		return err
	}

	for _, partition := range partitioning.KeysOf(definition) {
		err = partitioning.Check(partition.PartitionKey, partition.Column)
		if err != nil {
			return err
		}
	}
	return nil
}

// retype gives a column a type that holds each of its values exactly, which is any type if it has none.
func (p *Plan) retype(ctx context.Context, t *table, definition *schema.Definition, path schema.Path, wanted *schema.Column) error {
	c := path.Column()
	if schema.IsNested(c) && c.Kind == wanted.Kind {
		return p.retypeParts(ctx, t, definition, path, wanted)
	}
	if !schema.IsNested(c) && schema.Widens(c, wanted) {
		return widen(c, wanted)
	}

	free, err := p.allowsAnyType(ctx, t, path)
	if err != nil {
		return err
	}
	if !free {
		return fault.Invalid.Errorf("column %s is %s, and %s cannot hold every value of that exactly; add a new column and fill it with update instead", path, schema.TypeSQL(c), schema.TypeSQL(wanted))
	}
	schema.Replace(definition, c, wanted)
	return nil
}

// retypeParts is retype for each part of a nested column. A struct may gain fields.
func (p *Plan) retypeParts(ctx context.Context, t *table, definition *schema.Definition, path schema.Path, wanted *schema.Column) error {
	c := path.Column()
	for _, child := range c.Children {
		at := schema.Index(wanted.Children, child.Name)
		if at < 0 {
			return fault.Invalid.Errorf("the new type of column %s lacks its field %s; to lose that, use drop-column", path, child.Name)
		}
		err := p.retype(ctx, t, definition, append(slices.Clip(path), child), wanted.Children[at])
		if err != nil {
			return err
		}
	}

	children := make([]*schema.Column, len(wanted.Children))
	for i, child := range wanted.Children {
		if at := schema.Index(c.Children, child.Name); at >= 0 {
			children[i] = c.Children[at]
		} else {
			children[i] = schema.Adopt(definition, child)
		}
	}
	c.Children = children
	return nil
}

// widen changes the type of a column that is not nested, and spells its defaults in the new type.
func widen(c, wanted *schema.Column) error {
	for _, text := range []*string{c.InitialDefault, c.Default} {
		if text == nil {
			continue
		}
		value, err := scalar.ParseValue(c, *text)
		if err != nil {
			return err
		}
		widened, err := scalar.Widen(c, wanted, value)
		if err != nil {
			return err
		}
		*text = scalar.Format(wanted, widened)
	}

	c.Kind = wanted.Kind
	c.Precision = wanted.Precision
	c.Scale = wanted.Scale
	c.Untyped = false
	return nil
}
