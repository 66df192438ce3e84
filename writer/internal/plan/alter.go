package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func (p *Plan) alter(ctx context.Context, m *api.Alter) error {
	t, err := p.table(ctx, m.Table)
	if err != nil {
		return err
	}
	definition := proto.CloneOf(t.definition)
	switch change := m.GetKind().(type) {
	case *api.Alter_AddColumn:
		t.did("add-column")
		err = addColumn(definition, change.AddColumn)
	case *api.Alter_DropColumn:
		t.did("drop-column")
		err = dropColumn(definition, change.DropColumn.Name)
	case *api.Alter_RenameColumn:
		t.did("rename-column")
		err = renameColumn(definition, change.RenameColumn)
	case *api.Alter_SetType:
		t.did("set-type")
		err = p.setType(ctx, t, definition, change.SetType)
	case *api.Alter_PartitionBy:
		t.did("partition-by")
		definition.PartitionBy, err = ddl.ParsePartitions(definition.Columns, change.PartitionBy.Keys)
	default:
		err = fault.Usage.Errorf("the alter is empty, or of a kind that this writer does not know")
	}
	if err == nil {
		err = p.redefine(ctx, t, definition)
	}
	if err != nil {
		return fmt.Errorf("table %s: %w", t.name, err)
	}
	return nil
}

// redefine gives a table, and each of its files, another definition.
func (p *Plan) redefine(ctx context.Context, t *table, definition *schema.Definition) error {
	if err := cmp.Or(schema.Check(definition.Columns), p.carrySeal(t, definition)); err != nil {
		return err
	}
	from, before := t.definition, p.key(t, "evolve", nil)
	if t.definition = definition; schema.SameColumns(from.Columns, definition.Columns) {
		return nil
	}
	members, err := p.members(ctx, t, nil)
	if err != nil {
		return err
	}
	for _, m := range t.added {
		if m.origin == records.Origin_ORIGIN_DELETED { // a commit's own files all have its columns
			members = append(members, m)
		}
	}
	key, evolved := p.key(t, "evolve", nil), make([][]*stage.File, len(members))
	key.definition += before.definition
	err = p.job.Each(ctx, "editing files", len(members), func(ctx context.Context, i int) (err error) {
		evolved[i], err = remember(p.memory, key.of(members[i].identity()), func() ([]*stage.File, error) {
			return p.job.Step(ctx, func(step *stage.Job) ([]*stage.File, error) {
				files, err := step.Evolve(ctx, []*stage.File{members[i].file}, from.Columns, definition.Columns)
				if err != nil {
					return nil, err
				}
				return files, step.CheckNotNull(ctx, files, newlyRequired(from.Columns, definition.Columns))
			})
		})
		return err
	})
	t.take(members, false)
	for i, m := range members {
		t.add(m.successor(), evolved[i]...)
	}
	return err
}

// newlyRequired is a table's new columns, of which only those that it did not have before are NOT NULL.
func newlyRequired(before, after []*schema.Column) []*schema.Column {
	columns := slices.Clone(after)
	for i, c := range after {
		if c.NotNull && footer.Counterpart(before, c) != nil {
			columns[i] = &schema.Column{}
		}
	}
	return columns
}

// siblings returns the list that holds a path's column, if a user may change that list.
func siblings(definition *schema.Definition, parent schema.Path) (*[]*schema.Column, error) {
	if len(parent) == 0 {
		return &definition.Columns, nil
	}
	if parent.Column().Kind != schema.Struct {
		return nil, fault.Invalid.Errorf("column %s is %s; only a struct's fields can be added, dropped or renamed", parent, schema.TypeSQL(parent.Column()))
	}
	return &parent.Column().Children, nil
}

func addColumn(definition *schema.Definition, m *api.AddColumn) error {
	parts, err := names.Split(m.Name, '.')
	if err != nil {
		return err
	}
	parent, err := schema.Descend(definition.Columns, parts[:len(parts)-1])
	if err != nil {
		return fmt.Errorf(`%w (a dot in a column's own name needs quotes: "a.b")`, err)
	}
	list, err := siblings(definition, parent)
	if err != nil {
		return err
	}
	parsed, err := ddl.ParseColumns(names.Identifier(parts[len(parts)-1]) + " " + m.Type)
	switch {
	case err != nil:
		return err
	case len(parsed) != 1:
		return fault.Usage.Errorf("%q is not one type", m.Type)
	case schema.Index(*list, parsed[0].Name) >= 0:
		return fault.Invalid.Errorf("column %s exists already", m.Name)
	case parsed[0].NotNull && len(parent) > 0:
		return fault.Invalid.Errorf("only a top-level column can be NOT NULL")
	case m.Default != nil:
		err = ddl.ParseDefault(parsed[0], *m.Default)
	}
	parsed[0].InitialDefault = parsed[0].Default
	*list = append(*list, schema.Adopt(definition, parsed[0]))
	return err
}

func dropColumn(definition *schema.Definition, name string) error {
	path, err := schema.Find(definition.Columns, name)
	if err != nil {
		return err
	}
	list, err := siblings(definition, path[:len(path)-1])
	switch {
	case err != nil:
		return err
	case len(*list) == 1:
		return fault.Invalid.Errorf("%s is the only column there, and cannot be dropped; add another first, or drop what holds it", path)
	case slices.ContainsFunc(definition.PartitionBy, func(key *records.PartitionKey) bool { return key.ColumnId == path.Column().Id }):
		return fault.Invalid.Errorf("it is partitioned by column %s; change that first, with partition-by", path)
	}
	*list = slices.DeleteFunc(*list, func(c *schema.Column) bool { return c == path.Column() })
	return nil
}

func renameColumn(definition *schema.Definition, m *api.RenameColumn) error {
	path, err := schema.Find(definition.Columns, m.Name)
	if err != nil {
		return err
	}
	list, err := siblings(definition, path[:len(path)-1])
	if err != nil {
		return err
	}
	// The new name may be given alone, or as the whole path.
	name := m.NewName
	if parts, err := names.Split(name, '.'); err == nil && (len(parts) == 1 || len(parts) == len(path) && names.Fold(names.Join(parts[:len(parts)-1]...)) == names.Fold(path[:len(path)-1].String())) {
		name = parts[len(parts)-1]
	}
	if at := schema.Index(*list, name); at >= 0 && (*list)[at] != path.Column() {
		return fault.Invalid.Errorf("column %s exists already", (*list)[at].Name)
	}
	path.Column().Name = name
	return nil
}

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

	free, err := p.takesAnyType(ctx, t, path)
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

func widen(c, wanted *schema.Column) error {
	for _, text := range []*string{c.InitialDefault, c.Default} {
		if text == nil {
			continue
		}
		value, err := scalar.ParseValue(c, *text)
		if err == nil {
			value, err = scalar.Widen(c, wanted, value)
		}
		if err != nil {
			return err
		}
		*text = scalar.Format(wanted, value)
	}
	c.Kind, c.Precision, c.Scale = wanted.Kind, wanted.Precision, wanted.Scale
	c.Untyped = false
	return nil
}
