package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// ReadSQL is a table function over local Parquet files, with any further options.
func ReadSQL(paths []string, options ...string) string {
	list := make([]string, len(paths))
	for i, path := range paths {
		list[i] = names.Literal(names.Glob(path))
	}
	options = append(options, "hive_partitioning = false", "can_have_nan = true")
	return "read_parquet([" + strings.Join(list, ", ") + "], " + strings.Join(options, ", ") + ")"
}

// ByPosition is an alias that gives a table's first columns the names that footer.Subset would.
// All of them are named, so that none of the file's own names can clash.
func ByPosition(columns int) string {
	list := make([]string, columns)
	for i := range list {
		list[i] = footer.SubsetName(i)
	}
	return " AS file(" + strings.Join(list, ", ") + ")"
}

// ReadType is a column's type as DuckDB reads it from a table's files.
func ReadType(c *schema.Column) string {
	return schema.EngineSQL(schema.AsRead(c))
}

// NamesSQL lists columns by name.
func NamesSQL(columns []*schema.Column) string { return prefixedNames("", columns) }

// QualifiedNamesSQL lists columns by name, each as a column of the table that has an alias.
func QualifiedNamesSQL(alias string, columns []*schema.Column) string {
	return prefixedNames(alias+".", columns)
}

func prefixedNames(prefix string, columns []*schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = prefix + names.Identifier(c.Name)
	}
	return strings.Join(list, ", ")
}

// EmptySQL is a query with a table's columns and no rows.
func EmptySQL(columns []*schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = "CAST(NULL AS " + ReadType(c) + ") AS " + names.Identifier(c.Name)
	}
	return "SELECT " + strings.Join(list, ", ") + " WHERE false"
}

// ColumnsSQL is the list of columns for CREATE TABLE. Unlike EmptySQL, it takes no memory for each column's values.
func ColumnsSQL(columns []*schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = names.Identifier(c.Name) + " " + ReadType(c)
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// UnusedName is a plain identifier, starting with stem, that is no column's name.
func UnusedName(columns []*schema.Column, stem string) string {
	for schema.Index(columns, stem) >= 0 {
		stem += "_"
	}
	return stem
}

// DiffersSQL is the condition that two values of a column are not the same. It tells apart those that DuckDB takes
// as equal: 0 and -0, a month and 30 days, and one time in two zones.
func DiffersSQL(c *schema.Column, a, b string) string {
	hasEqualForms := slices.ContainsFunc(schema.Leaves(c), func(leaf schema.Path) bool {
		kind := leaf.Column().Kind
		return schema.FamilyOf(leaf.Column()) == schema.Floats || kind == schema.Interval || kind == schema.TimeTZ
	})
	if hasEqualForms {
		return fmt.Sprintf("(%[1]s IS DISTINCT FROM %[2]s OR %[1]s::VARCHAR <> %[2]s::VARCHAR AND %[1]s IS NOT NULL)", a, b)
	}
	return "(" + a + " IS DISTINCT FROM " + b + ")"
}
