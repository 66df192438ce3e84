package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Conversion turns the values of a file's columns into those of a table's, matching fields by id.
// A value that would not come through exactly fails the query.
type Conversion struct {
	// Fill gives the text of the value, or nil for NULL, of a column or a field that the file lacks.
	Fill func(*schema.Column) *string
	// Row, if set, is an expression for the row's number, for messages.
	Row string
	// Decoders has, by id, those of the leaves whose stored values stand for others.
	Decoders map[int64]Decoder
}

// SQL is the expression that converts one column. From is nil if the file lacks it.
func (c Conversion) SQL(value string, from, to *schema.Column) string {
	return c.convert(value, from, schema.Path{to})
}

func (c Conversion) convert(value string, from *schema.Column, path schema.Path) string {
	to := path.Column()
	switch {
	case from == nil:
		return schema.DefaultSQL(to, c.Fill(to))
	case from.Kind == schema.Null:
		return schema.DefaultSQL(to, nil)
	case schema.IsNested(to):
		return c.convertNested(value, from, path)
	default:
		return c.convertLeaf(value, from, path)
	}
}

func (c Conversion) convertNested(value string, from *schema.Column, path schema.Path) string {
	position := func(field *schema.Column) int {
		return slices.Index(from.Children, footer.Counterpart(from.Children, field))
	}
	return rebuild(value, path, position, func(value string, child schema.Path) string {
		return c.convert(value, footer.Counterpart(from.Children, child.Column()), child)
	})
}

func (c Conversion) convertLeaf(value string, from *schema.Column, path schema.Path) string {
	leaf := Stored{value: value, kind: from.Kind, row: c.Row, path: path}
	if decoder := c.Decoders[from.Id]; decoder != nil {
		leaf.value = "(" + decoder(leaf) + ")"
	}

	to := path.Column()
	cast := "CAST(" + leaf.value + " AS " + schema.EngineSQL(to) + ")"
	if schema.Widens(from, to) {
		return cast
	}

	// A value is exact if casting it back gives the same. Text has many spellings of a value, so it need only parse.
	exact := fmt.Sprintf("TRY_CAST(TRY_%s AS %s) = %s", cast, ReadType(from), leaf.value)
	if from.Kind == schema.Varchar {
		exact = "TRY_" + cast + " IS NOT NULL"
	}
	return leaf.require(exact, cast, "does not fit "+schema.TypeSQL(to)+" exactly; "+remedy(from, to))
}

// remedy is advice for a value that does not fit a column.
func remedy(from, to *schema.Column) string {
	switch {
	case to.Kind == schema.TimestampTZ: // no type with a zone is wider
		return "round it to microseconds, or write it without a zone, for a TIMESTAMP_NS column"
	case schema.Widens(to, from):
		return "widen the column to " + schema.TypeSQL(from) + " with alter set-type, or change the value"
	}
	return "round or change the value, or give it a column of its own type, " + schema.TypeSQL(from)
}

// rebuild is a nested value with each of its children replaced by the expression that change gives for it.
// Position says where in the value a struct's field is, which may differ from its place in the column.
func rebuild(value string, path schema.Path, position func(*schema.Column) int, change func(string, schema.Path) string) string {
	to := path.Column()
	changeChild := func(i int, value string) string {
		return change(value, append(slices.Clip(path), to.Children[i]))
	}
	item := fmt.Sprint("item", len(path)) // nested lambdas need different names

	switch to.Kind {
	case schema.List:
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", value, item, changeChild(0, item))
	case schema.Map:
		entry := fmt.Sprintf("{'key': %s, 'value': %s}",
			changeChild(0, "struct_extract("+item+", 'key')"),
			changeChild(1, "struct_extract("+item+", 'value')"))
		return fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda %s: %s))", value, item, entry)
	default:
		fields := make([]string, len(to.Children))
		for i, field := range to.Children {
			fields[i] = names.Identifier(field.Name) + " := " + changeChild(i, FieldSQL(value, position(field)))
		}
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value, strings.Join(fields, ", "))
	}
}
