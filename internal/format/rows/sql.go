package rows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// SelectSQL is a query for the rows that an Encoder for these columns wrote to a file.
func SelectSQL(columns []*schema.Column, path string, tally Tally) string {
	values, source := ReadSQL(columns, path, tally)
	for i, c := range columns {
		values[i] += " AS " + names.Identifier(c.Name)
	}
	return "SELECT " + strings.Join(values, ", ") + " FROM " + source
}

// PatchSQL is SelectSQL for the lines of a patch.
func PatchSQL(columns []*schema.Column, path string, tally Tally) string {
	return SelectSQL(append(slices.Clip(columns), GivenColumn(columns)), path, tally)
}

// ReadSQL is SelectSQL in parts. The longest row sets the size of DuckDB's buffers.
func ReadSQL(columns []*schema.Column, path string, tally Tally) (values []string, source string) {
	types := make([]string, len(columns))
	for i, c := range columns {
		types[i] = fmt.Sprintf("'%d': %s", i, names.Literal(readType(c)))
		values = append(values, fmt.Sprintf(`CAST("%d" AS %s)`, i, schema.EngineSQL(c)))
	}

	const spare = 1 << 20
	source = fmt.Sprintf(
		"read_json(%s, format = 'newline_delimited', records = true, hive_partitioning = false, columns = {%s}, maximum_object_size = %d)",
		names.Literal(names.Glob(path)), strings.Join(types, ", "), tally.longest+spare)
	return values, source
}

// readType is the type in which a column leaves the JSON reader. For all but booleans and integers
// that is text, which the cast then reads as exactly as it reads a constant.
func readType(c *schema.Column) string {
	switch {
	case c.Kind == schema.List:
		return readType(c.Children[0]) + "[]"
	case c.Kind == schema.Map:
		return "MAP(VARCHAR, " + readType(c.Children[1]) + ")"
	case c.Kind == schema.Struct:
		fields := make([]string, len(c.Children))
		for i, field := range c.Children {
			fields[i] = names.Identifier(field.Name) + " " + readType(field)
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	case isBare(c):
		return schema.TypeSQL(c)
	}
	return "VARCHAR"
}

// isBare reports whether a column's values are written without quotes.
func isBare(c *schema.Column) bool {
	return c.Kind == schema.Boolean || schema.FamilyOf(c) == schema.Integers
}
