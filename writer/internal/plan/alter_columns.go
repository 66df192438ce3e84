package plan

import (
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// columnsUnder returns the list of a struct's fields or, for an empty path, of the table's columns.
func columnsUnder(definition *schema.Definition, parent schema.Path) (*[]*schema.Column, error) {
	if len(parent) == 0 {
		return &definition.Columns, nil
	}
	if parent.Column().Kind != schema.Struct {
		return nil, fault.Invalid.Errorf("column %s is %s; only a struct's fields can be added, dropped or renamed", parent, schema.TypeSQL(parent.Column()))
	}
	return &parent.Column().Children, nil
}

func parentOf(path schema.Path) schema.Path { return path[:len(path)-1] }

func addColumn(definition *schema.Definition, m *api.AddColumn) error {
	parts, err := names.Split(m.Name, '.')
	if err != nil {
		return err
	}
	last := len(parts) - 1
	parent, err := schema.Descend(definition.Columns, parts[:last])
	if err != nil {
		return fmt.Errorf(`%w (a dot in a column's own name needs quotes: "a.b")`, err)
	}
	siblings, err := columnsUnder(definition, parent)
	if err != nil {
		return err
	}

	parsed, err := ddl.ParseColumns(names.Identifier(parts[last]) + " " + m.Type)
	if err != nil {
		return err
	}
	if len(parsed) != 1 {
		return fault.Usage.Errorf("%q is not one type", m.Type)
	}
	column := parsed[0]
	if schema.Index(*siblings, column.Name) >= 0 {
		return fault.Invalid.Errorf("column %s exists already", m.Name)
	}
	if column.NotNull && len(parent) > 0 {
		return fault.Invalid.Errorf("only a top-level column can be NOT NULL")
	}

	if m.Default != nil {
		if err := ddl.ParseDefault(column, *m.Default); err != nil {
			return err
		}
	}
	column.InitialDefault = column.Default
	*siblings = append(*siblings, schema.Adopt(definition, column))
	return nil
}

func dropColumn(definition *schema.Definition, name string) error {
	path, err := schema.Find(definition.Columns, name)
	if err != nil {
		return err
	}
	siblings, err := columnsUnder(definition, parentOf(path))
	if err != nil {
		return err
	}

	if len(*siblings) == 1 {
		return fault.Invalid.Errorf("%s is the only column there, and cannot be dropped; add another first, or drop what holds it", path)
	}
	if isPartitionedBy(definition, path.Column()) {
		return fault.Invalid.Errorf("it is partitioned by column %s; change that first, with partition-by", path)
	}
	*siblings = slices.DeleteFunc(*siblings, func(c *schema.Column) bool { return c == path.Column() })
	return nil
}

func isPartitionedBy(definition *schema.Definition, c *schema.Column) bool {
	return slices.ContainsFunc(definition.PartitionBy, func(key *records.PartitionKey) bool { return key.ColumnId == c.Id })
}

func renameColumn(definition *schema.Definition, m *api.RenameColumn) error {
	path, err := schema.Find(definition.Columns, m.Name)
	if err != nil {
		return err
	}
	siblings, err := columnsUnder(definition, parentOf(path))
	if err != nil {
		return err
	}

	name := ownName(m.NewName, parentOf(path))
	at := schema.Index(*siblings, name)
	if at >= 0 && (*siblings)[at] != path.Column() {
		return fault.Invalid.Errorf("column %s exists already", (*siblings)[at].Name)
	}
	path.Column().Name = name
	return nil
}

// ownName reads a column's new name, which may be given alone or as its whole path. Under the struct s, both
// "b" and "s.b" mean b. Any other text, such as "x.b", is the name as it stands.
func ownName(text string, parent schema.Path) string {
	parts, err := names.Split(text, '.')
	if err != nil {
		return text
	}

	last := len(parts) - 1
	isAlone := last == 0
	isWholePath := last == len(parent) && names.Fold(names.Join(parts[:last]...)) == names.Fold(parent.String())
	if isAlone || isWholePath {
		return parts[last]
	}
	return text
}
