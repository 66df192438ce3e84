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
		return rebuild(value, path, func(child *schema.Column) int {
			return slices.Index(from.Children, footer.Counterpart(from.Children, child))
		},
			func(value string, child schema.Path) string {
				return c.convert(value, footer.Counterpart(from.Children, child.Column()), child)
			})
	}

	if decoder := c.Decoders[from.Id]; decoder != nil {
		value = "(" + decoder(Stored{value: value, kind: from.Kind, row: c.Row, path: path}) + ")"
	}
	cast := "CAST(" + value + " AS " + schema.EngineSQL(to) + ")"
	if schema.Widens(from, to) {
		return cast
	}
	exact := fmt.Sprintf("TRY_CAST(TRY_%s AS %s) = %s", cast, ReadType(from), value)
	if from.Kind == schema.Varchar {
		exact = "TRY_" + cast + " IS NOT NULL"
	}
	return checked(value, exact, cast, c.Row, path, "does not fit "+schema.TypeSQL(to)+" exactly; "+remedy(from, to))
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

// rebuild applies an expression to each part of a nested value. A field's position in the value may
// differ from the one in its column.
func rebuild(value string, path schema.Path, position func(*schema.Column) int, part func(string, schema.Path) string) string {
	to, item := path.Column(), fmt.Sprint("item", len(path))
	child := func(value string, i int) string { return part(value, append(slices.Clip(path), to.Children[i])) }
	switch to.Kind {
	case schema.List:
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", value, item, child(item, 0))
	case schema.Map:
		return fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda %s: {'key': %s, 'value': %s}))",
			value, item, child("struct_extract("+item+", 'key')", 0), child("struct_extract("+item+", 'value')", 1))
	default:
		fields := make([]string, len(to.Children))
		for i, field := range to.Children {
			fields[i] = names.Identifier(field.Name) + " := " + child(fmt.Sprintf("struct_extract_at(%s, %d)", value, position(field)+1), i)
		}
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value, strings.Join(fields, ", "))
	}
}

func checked(value, holds, result, row string, path schema.Path, problem string) string {
	place := names.Literal("column " + path.String() + ": ")
	if row != "" {
		place = "'row ' || " + row + " || ', ' || " + place
	}
	return fmt.Sprintf("CASE WHEN %s IS NULL OR %s THEN %s ELSE %s END", value, holds, result,
		Raise(place+" || left("+value+"::VARCHAR, 60) || "+names.Literal(" "+problem)))
}

// storable guards against the values that DuckDB would change, without a word, to write them as Parquet.
func storable(value string, path schema.Path) string {
	c := path.Column()
	lossy := func(leaf schema.Path) bool {
		return leaf.Column().Kind == schema.Interval || leaf.Column().Kind == schema.TimeTZ
	}
	switch {
	case !slices.ContainsFunc(schema.Leaves(c), lossy):
		return value
	case schema.IsNested(c):
		return rebuild(value, path, func(field *schema.Column) int { return slices.Index(c.Children, field) }, storable)
	case c.Kind == schema.TimeTZ:
		return checked(value, "date_part('timezone', "+value+") = 0", value, "", path, "has an offset, and Parquet keeps only times in UTC")
	}
	micros := fmt.Sprintf("(hour(%[1]s)::HUGEINT * 3600000000 + minute(%[1]s) * 60000000 + microsecond(%[1]s))", value)
	holds := fmt.Sprintf("(%[1]s %% 1000 = 0 AND %[1]s BETWEEN 0 AND 4294967295000 AND day(%[2]s) >= 0 AND month(%[2]s) >= 0 AND year(%[2]s) >= 0)", micros, value)
	return checked(value, holds, value, "", path, "cannot be stored: Parquet's intervals are not negative, and have whole milliseconds and at most 1193 hours")
}
