package ducklake

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes/ducklake/spec"
	"github.com/rlfs/rlfs/internal/model/names"
)

// copiedTables are those of the layout that are read, each with the condition for the rows that are.
var copiedTables = map[string]string{
	"column": "", "column_tag": "", "data_file": "", "delete_file": "", "file_partition_value": "", "inlined_data_tables": "",
	"macro": "", "metadata": "", "name_mapping": "", "partition_column": "", "partition_info": "", "schema": "",
	"schema_versions": "", "snapshot": "", "snapshot_changes": "", "table": "", "tag": "", "view": "",
	"file_column_stats": " WHERE contains_nan IS NOT NULL",
}

// unusedColumns are the bulk of the largest table.
var unusedColumns = []string{"column_size_bytes", "value_count", "null_count", "min_value", "max_value", "extra_stats"}

const (
	tablePrefix          = "ducklake_"
	inlinedDataPrefix    = tablePrefix + "inlined_data_"
	inlinedDeletesPrefix = tablePrefix + "inlined_delete_"
	inlinedRegister      = tablePrefix + "inlined_data_tables"
)

var inlinedName = regexp.MustCompile(`^ducklake_inlined_(data|delete)_[0-9_]+$`)

// leaveOutEmptyTables drops the tables for inlined rows that have none. A lake has at least one such for each of its own tables.
func (c *foreignCatalog) leaveOutEmptyTables(ctx context.Context) error {
	var probes []string
	for table := range c.tables {
		if inlinedName.MatchString(table) {
			probes = append(probes, fmt.Sprintf("SELECT '%s' WHERE NOT EXISTS (SELECT 1 FROM %s%[1]s)", table, c.prefix))
		}
	}

	const atOnce = 200 // SQLite takes no more than 500
	for some := range slices.Chunk(probes, atOnce) {
		var table string
		err := c.each(ctx, strings.Join(some, " UNION ALL "), []any{&table}, func() error {
			c.leftOut = append(c.leftOut, names.Literal(table))
			delete(c.tables, table)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// copiedColumn is a column with its type in the copy.
type copiedColumn struct {
	foreignColumn
	kind string
}

// plan returns the columns to copy of a table, if any, and the condition for its rows. It passes over those that
// are missing, so that a catalog of another format is refused for its format.
func (c *foreignCatalog) plan(table string) (columns []copiedColumn, condition string) {
	short := strings.TrimPrefix(table, tablePrefix)
	condition, isFixed := copiedTables[short]
	if table == inlinedRegister && len(c.leftOut) > 0 {
		condition = " WHERE table_name NOT IN (" + strings.Join(c.leftOut, ", ") + ")"
	}

	for position, column := range c.tables[table] {
		kind := ""
		switch {
		case isFixed:
			kind = kindInLayout(short, column.name)
		case strings.HasPrefix(table, inlinedDeletesPrefix):
			kind = "BIGINT"
		case strings.HasPrefix(table, inlinedDataPrefix):
			kind = kindOfInlined(position, column)
		}
		if kind != "" {
			columns = append(columns, copiedColumn{foreignColumn: column, kind: kind})
		}
	}
	return columns, condition
}

// kindInLayout leaves times and UUIDs as text. It returns nothing for a column that is not to be copied.
func kindInLayout(table, name string) string {
	for _, column := range spec.Columns(table) {
		candidate, kind, _ := strings.Cut(column, " ")
		if candidate != name || slices.Contains(unusedColumns, name) {
			continue
		}

		switch {
		case kind == "" || strings.HasPrefix(kind, "BIGINT"):
			return "BIGINT"
		case kind == "BOOLEAN":
			return kind
		default:
			return "VARCHAR"
		}
	}
	return ""
}

// kindOfInlined leaves a table's values as they are stored. They get their types when they are asked for, so that
// one that cannot be read fails only its own table.
func kindOfInlined(position int, column foreignColumn) string {
	switch {
	case position < inlinedValues:
		return "BIGINT"
	case column.holdsBytes:
		return "BLOB"
	default:
		return "VARCHAR"
	}
}
