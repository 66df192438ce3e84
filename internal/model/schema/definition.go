package schema

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/records"
)

// Definition is a table's columns and partitioning.
type Definition = records.Definition

// NewDefinition numbers columns for a new table.
func NewDefinition(columns []*Column) *Definition {
	definition := &Definition{}
	for _, c := range columns {
		definition.Columns = append(definition.Columns, Adopt(definition, c))
	}
	return definition
}

// Adopt returns a copy of a column for a definition, with new ids and a type that a table can have.
func Adopt(definition *Definition, column *Column) *Column {
	column = proto.CloneOf(column)
	for path := range All([]*Column{column}) {
		c := path.Column()
		c.Id = max(definition.NextColumnId, 1)
		definition.NextColumnId = c.Id + 1
		switch c.Kind {
		case Null:
			c.Kind = Int32 // as DuckDB does
		case TimestampTZNS:
			c.Kind = TimestampTZ
		case Varchar:
			c.Untyped = false // it takes whatever a later text file has
		default:
		}
	}
	return column
}

// AddMissing adds to a definition the columns, and the fields of structs, that it lacks. It reports
// whether there were any.
func AddMissing(definition *Definition, incoming []*Column) bool {
	return addMissing(definition, &definition.Columns, incoming)
}

func addMissing(definition *Definition, columns *[]*Column, incoming []*Column) bool {
	added := false
	for _, c := range incoming {
		at := Index(*columns, c.Name)
		if at < 0 {
			*columns = append(*columns, Adopt(definition, c))
			added = true
			continue
		}

		existing := (*columns)[at]
		if IsNested(c) && existing.Kind == c.Kind {
			addedInside := addMissing(definition, &existing.Children, c.Children)
			added = added || addedInside
		}
	}
	return added
}

// Replace gives a column that has only NULL another type. It becomes a new column in the same place,
// so that files lose the old one and no value needs converting.
func Replace(definition *Definition, c, wanted *Column) {
	made := Adopt(definition, wanted)
	c.Id = made.Id
	c.Kind = made.Kind
	c.Precision, c.Scale = made.Precision, made.Scale
	c.Geo = made.Geo
	c.Children = made.Children
	c.Untyped = false
	c.Comment = cmp.Or(c.Comment, made.Comment)
}
