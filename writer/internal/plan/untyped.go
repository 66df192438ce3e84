package plan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// A column that a table took from Parquet files with only NULL in it has a placeholder for a type. The first
// files that have values there settle the real one. From a text file, such a column is a VARCHAR for good.

func untyped(columns []*schema.Column) (paths []schema.Path) {
	for path := range schema.All(columns) {
		if path.Column().Untyped {
			paths = append(paths, path)
		}
	}
	return paths
}

// typed returns the columns whose types are settled in every part.
func typed(columns []*schema.Column) []*schema.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *schema.Column) bool { return len(untyped([]*schema.Column{c})) > 0 })
}

// remarkOnUntyped tells of the placeholders among the columns from an id on.
func (p *Plan) remarkOnUntyped(definition *schema.Definition, firstID int64) {
	for _, path := range untyped(definition.Columns) {
		if path.Column().Id >= firstID {
			p.job.Notice("column %s has only NULL, so it is %s until a file has values in it", path, schema.TypeSQL(path.Column()))
		}
	}
}

// settleTypes changes a copy of a table's definition to suit the columns of incoming files.
func (p *Plan) settleTypes(ctx context.Context, t *table, definition *schema.Definition, incoming []*schema.Column) error {
	for _, path := range untyped(definition.Columns) {
		found, err := schema.Descend(incoming, path.Names())
		hasValues := err == nil && !found.Column().Untyped
		if !hasValues {
			continue
		}

		c := path.Column()
		c.Untyped = false
		if serves(c, found.Column()) {
			continue
		}
		free, err := p.allowsAnyType(ctx, t, path)
		if err != nil {
			return err
		}
		if free {
			schema.Replace(definition, c, found.Column())
			t.did("set-type")
			p.job.Notice("column %s had only NULL, and is now %s", path, schema.TypeSQL(c))
		}
	}
	return nil
}

// serves reports whether a placeholder can stay as the type for a file's values. Whole numbers do not
// make a DOUBLE an integer, since the next file may have fractions.
func serves(placeholder, found *schema.Column) bool {
	staysDouble := placeholder.Kind == schema.Float64 && schema.IsNumber(found)
	return staysDouble || schema.Widens(found, placeholder)
}

// allowsAnyType reports whether a column has only NULL, and nothing else rests on its type.
func (p *Plan) allowsAnyType(ctx context.Context, t *table, path schema.Path) (bool, error) {
	c := path.Column()
	if isPartitionedBy(t.definition, c) || c.Default != nil || c.InitialDefault != nil {
		return false, nil
	}
	files, err := p.draftFiles(ctx, t, nil)
	if err != nil {
		return false, err
	}

	var found atomic.Bool
	err = p.job.Each(ctx, "looking for values", len(files), func(ctx context.Context, i int) error {
		if found.Load() {
			return nil
		}
		has, err := p.job.HasValues(ctx, files[i].file, t.definition.Columns, path)
		if err != nil {
			return err
		}
		if has {
			found.Store(true)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	return !found.Load(), nil
}
