package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/rig"
)

// attachedLake does with a catalog what DuckDB's ducklake extension does, by its source for DuckDB 1.5.2 to 1.5.5. Where
// those differ, it is as strict as the strictest. The tables and views are in a database of the lake's name.
type attachedLake struct {
	t    *testing.T
	duck *rig.Duck
	name string
	// snapshot is the newest, and tables has those that are alive in it, by their names in SQL.
	snapshot string
	tables   map[string]*attachedTable
}

type attachedTable struct {
	id, folder string
	columns    []*schema.Column
}

func attach(t *testing.T, duck *rig.Duck, name, path string) *attachedLake {
	t.Helper()
	duck.Exec("ATTACH %s AS %s_meta (READ_ONLY, STORAGE_VERSION 'latest'); ATTACH ':memory:' AS %[2]s", rig.Quote(path), name)
	l := &attachedLake{t: t, duck: duck, name: name, tables: map[string]*attachedTable{}}
	equal(t, "the format", l.text("SELECT value FROM {}metadata WHERE key = 'version'"), "1.0")
	l.snapshot = l.text("SELECT max(snapshot_id) FROM {}snapshot")

	l.loadTables()
	l.loadViews()
	l.checkTotals()
	return l
}

// sql takes {} for the prefix of the catalog's tables, and {alive} for the condition on a row's snapshots.
func (l *attachedLake) sql(query string) string {
	alive := fmt.Sprintf("begin_snapshot <= %s AND coalesce(end_snapshot > %[1]s, true)", l.snapshot)
	return strings.NewReplacer("{}", l.name+"_meta.ducklake_", "{alive}", alive).Replace(query)
}

func (l *attachedLake) text(query string) string {
	l.t.Helper()
	return l.duck.Text("%s", l.sql(query))
}

// each fails at a NULL where the extension expects a value.
func (l *attachedLake) each(query string, into []any, visit func()) {
	l.t.Helper()
	rows, err := l.duck.DB.Query(l.sql(query))
	rig.Check(l.t, err)
	defer rows.Close()

	for rows.Next() {
		rig.Check(l.t, rows.Scan(into...))
		visit()
	}
	rig.Check(l.t, rows.Err())
}

func (l *attachedLake) loadTables() {
	var name names.Table
	var table attachedTable
	l.each(`SELECT schema_name, table_name, table_id, if(t.path_is_relative, if(s.path_is_relative, value, '') || s.path, '') || t.path
		FROM (FROM {}table WHERE {alive}) t JOIN (FROM {}schema WHERE {alive}) s USING (schema_id), {}metadata WHERE key = 'data_path'`,
		[]any{&name.Schema, &name.Name, &table.id, &table.folder},
		func() { l.tables[name.SQL()] = new(table) })

	var schemaName string
	l.each("SELECT schema_name FROM {}schema WHERE {alive}", []any{&schemaName}, func() {
		l.duck.Exec("CREATE SCHEMA IF NOT EXISTS %s.%s", l.name, names.Identifier(schemaName))
	})

	for name, table := range l.tables {
		l.loadColumns(table)
		l.checkFiles(table)
		l.duck.Exec("CREATE VIEW %s.%s AS %s", l.name, name, l.scan(table, l.files(table, "")))
	}
}

// loadColumns needs each parent to come before its children.
func (l *attachedLake) loadColumns(table *attachedTable) {
	var id, parent int64
	var name, lakeType string
	byID := map[int64]*schema.Column{0: {}}
	l.each(`SELECT column_id, column_name, column_type, coalesce(parent_column, 0) FROM {}column
		WHERE {alive} AND table_id = `+table.id+` ORDER BY parent_column NULLS FIRST, column_order`,
		[]any{&id, &name, &lakeType, &parent}, func() {
			c := &schema.Column{Id: id, Name: name, Kind: schema.Decimal}
			if kind, isPlain := schema.LakeKind(lakeType); isPlain {
				c.Kind = kind
			} else {
				must(fmt.Sscanf(lakeType, "decimal(%d,%d)", &c.Precision, &c.Scale))
			}
			byID[id] = c
			byID[parent].Children = append(byID[parent].Children, c)
		})
	table.columns = byID[0].Children
}

// loadViews leaves out those that stand in for tables, since DuckDB cannot declare them.
func (l *attachedLake) loadViews() {
	var name names.Table
	var query string
	l.each(`SELECT schema_name, view_name, sql FROM (FROM {}view WHERE {alive}) JOIN {}schema USING (schema_id)
		WHERE column_aliases IS NOT NULL AND sql NOT LIKE '%error(%' ORDER BY view_id`,
		[]any{&name.Schema, &name.Name, &query},
		func() { l.duck.Exec("CREATE VIEW %s.%s AS %s", l.name, name.SQL(), query) })
}

// checkTotals allows no bounds for a whole table: min() and max() would be answered from them, and a footer's may be loose.
func (l *attachedLake) checkTotals() {
	const faults = `SELECT table_id FROM {}table_stats LEFT JOIN {}table_column_stats USING (table_id)
		WHERE column_id IS NULL OR (table_id, column_id) IN (SELECT (table_id, column_id) FROM {}column)`
	equal(l.t, "tables with bounds, or whose stats cannot be loaded", l.text(faults), "")

	for name, table := range l.tables {
		counted := l.text("SELECT coalesce(sum(record_count), 0) FROM {}data_file WHERE {alive} AND table_id = " + table.id)
		equal(l.t, "count(*) of "+name, counted, l.duck.Text("SELECT count(*) FROM %s.%s", l.name, name))
	}
}

// files is a query for the paths of a table's files. The condition, if any, starts with AND.
func (l *attachedLake) files(table *attachedTable, condition string) string {
	return l.sql("SELECT if(path_is_relative, "+rig.Quote(table.folder)+", '') || path AS path FROM {}data_file WHERE {alive} AND table_id = "+table.id) + " " + condition
}

func (l *attachedLake) pathList(files string) string {
	return l.duck.Text("SELECT '[' || coalesce(string_agg('''' || replace(path, '''', '''''') || '''', ', '), '') || ']' FROM (%s)", files)
}

// scan reads some files by their columns' names, as the catalog's types.
func (l *attachedLake) scan(table *attachedTable, files string) string {
	paths := l.pathList(files)
	var list []string
	for _, c := range table.columns {
		value := names.Identifier(c.Name)
		if paths == "[]" {
			value = "NULL"
		}
		list = append(list, value+"::"+schema.TypeSQL(c)+" AS "+names.Identifier(c.Name))
	}

	if paths == "[]" {
		return "SELECT " + strings.Join(list, ", ") + " LIMIT 0"
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM read_parquet(" + paths + ")"
}

// checkFiles holds each file to its record and to its name mapping. The extension reads a name that a file lacks as NULL.
func (l *attachedLake) checkFiles(table *attachedTable) {
	var path, mapping, size string
	l.each("SELECT path, mapping_id, file_size_bytes FROM {}data_file WHERE table_id = "+table.id, []any{&path, &mapping, &size}, func() {
		file := rig.Quote(table.folder + path)
		equal(l.t, "the size of "+file, size, l.duck.Text("SELECT file_size_bytes FROM parquet_file_metadata(%s)", file))

		stored := l.duck.Text("SELECT path_in_schema FROM parquet_metadata(%s) WHERE row_group_id = 0 ORDER BY column_id", file)
		equal(l.t, "the mapped leaves of "+file, l.mappedLeaves(table, mapping), stored)
	})
}

// mappedLeaves spells where a mapping has the extension look for each leaf, as a path in a standard Parquet schema.
func (l *attachedLake) mappedLeaves(table *attachedTable, mapping string) string {
	var field int64
	var source string
	sources := map[int64]string{}
	l.each(`SELECT target_field_id, source_name FROM {}column_mapping JOIN {}name_mapping USING (mapping_id)
		WHERE type = 'map_by_name' AND NOT is_partition AND mapping_id = `+mapping, []any{&field, &source}, func() { sources[field] = source })

	var leaves []string
	for _, leaf := range schema.Leaves(table.columns...) {
		var parts []string
		for i, c := range leaf {
			switch {
			case i > 0 && leaf[i-1].Kind == schema.List: // DuckDB names the element after the group around it
				parts = append(parts, sources[c.Id], "element")
			case i > 0 && leaf[i-1].Kind == schema.Map:
				parts = append(parts, "key_value", sources[c.Id])
			default:
				parts = append(parts, sources[c.Id])
			}
		}
		leaves = append(leaves, strings.Join(parts, ", "))
	}
	return strings.Join(leaves, "\n")
}
