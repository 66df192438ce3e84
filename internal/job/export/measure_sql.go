package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// scanSQL gives a row for each file: its path, and then a measurement's fields for each leaf.
func scanSQL(paths []string, columns []*schema.Column, leaves []schema.Path) string {
	// The file's path is one more column, after the table's.
	list := []string{footer.SubsetName(len(columns))}
	for _, leaf := range leaves {
		column := footer.SubsetName(slices.Index(columns, leaf[0]))
		list = append(list, measurementSQL(column, leaf)...)
	}

	withPath := "filename = " + names.Literal(engine.UnusedName(columns, "rlfs_path"))
	source := engine.ReadSQL(paths, withPath) + engine.ByPosition(len(columns)+1)
	return "SELECT " + strings.Join(list, ", ") + " FROM " + source + " GROUP BY 1"
}

// measurementSQL returns the aggregates for a measurement's fields, given the leaf's outermost column.
func measurementSQL(column string, leaf schema.Path) []string {
	c := leaf.Column()
	value := valuesSQL(column, leaf)

	count := "count(" + value + ")"
	least := "min(" + value + ")"
	most := "max(" + value + ")"
	if leaf.Repeats() {
		count = "coalesce(sum(list_count(" + value + ")), 0)::BIGINT"
		least = "min(list_min(" + value + "))"
		most = "max(list_max(" + value + "))"
	}

	hasNaN := "false"
	if schema.FamilyOf(c) == schema.Floats {
		hasNaN = "coalesce(isnan(" + most + "), false)" // NaN sorts last
		least = "nullif(" + least + ", 'nan')"
		most = "max(nullif(" + value + ", 'nan'))"
		if leaf.Repeats() {
			most = "max(list_max(list_filter(" + value + ", lambda item: NOT isnan(item))))"
		}
	}
	return slices.Concat([]string{count, hasNaN}, boundSQL(c, least), boundSQL(c, most))
}

// boundSQL returns the expressions for a bound's text and key. Text and blobs are their own keys.
func boundSQL(c *schema.Column, value string) []string {
	present := "CASE WHEN " + value + " IS NOT NULL THEN '' END"
	switch c.Kind {
	case schema.Geometry:
		return []string{"NULL", "NULL"}
	case schema.Blob:
		return []string{present, value}
	case schema.Varchar, schema.JSON:
		return []string{present, "encode(" + value + "::VARCHAR)"}
	default:
		// The empty text makes the key a blob; that of a narrow value alone is an integer.
		return []string{value + "::VARCHAR", "create_sort_key(" + value + ", 'ASC NULLS LAST', '', 'ASC NULLS LAST')"}
	}
}

// valuesSQL is a leaf's value in a row or, if the leaf is inside a list or a map, a flat list of its values.
func valuesSQL(value string, leaf schema.Path) string {
	inList := false
	for i, child := range leaf[1:] {
		parent := leaf[i]
		position := slices.Index(parent.Children, child)
		if !inList {
			value = partSQL(value, parent, position)
			inList = parent.Kind != schema.Struct
			continue
		}

		value = "list_transform(" + value + ", lambda item: " + partSQL("item", parent, position) + ")"
		if parent.Kind != schema.Struct {
			value = "flatten(" + value + ")"
		}
	}
	return value
}

// partSQL is a struct's field, or the list of a list's elements, a map's keys or its values.
func partSQL(value string, parent *schema.Column, position int) string {
	switch {
	case parent.Kind == schema.Struct:
		return fmt.Sprintf("struct_extract_at(%s, %d)", value, position+1)
	case parent.Kind == schema.List:
		return value
	case position == 0:
		return "map_keys(" + value + ")"
	}
	return "map_values(" + value + ")"
}
