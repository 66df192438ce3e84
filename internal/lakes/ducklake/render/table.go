package render

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// tableRenderer adds the rows of one table.
type tableRenderer struct {
	*renderer
	table *description.Table
	id    int64
	// columns are the table's, under the ids that they have in the catalog.
	columns []*schema.Column
	leaves  []schema.Path

	// mappingID is set if the files' columns go by their names.
	mappingID *int64
	// partitionID is nil, and keys is empty, for a table that is not partitioned.
	partitionID *int64
	keys        []renderedKey

	// These sum up the files so far, with a summary for each leaf.
	rows, bytes int64
	summaries   []leafSummary
}

func (r *renderer) addTable(parent renderedSchema, table *description.Table) error {
	t := &tableRenderer{renderer: r, table: table, id: r.newID(), columns: numberedInOrder(table.Columns)}
	t.leaves = schema.Leaves(t.columns...)
	t.summaries = make([]leafSummary, len(t.leaves))

	name := names.Table{Schema: parent.name, Name: table.Name.Name}
	unique := r.uuidOf(t.id)
	folder := folderFor(name.Name, unique)
	if r.options.Overlay != nil {
		folder = r.options.Overlay.TableFolder(name.Name)
	}
	r.out.add("table", t.id, unique, r.last, nil, parent.id, name.Name, folder, true)
	r.out.add("schema_versions", r.last, schemaVersion, t.id)
	r.addComment(t.id, table.Comment)
	r.changes = append(r.changes, "created_table:"+name.SQL())

	t.addColumns()
	if r.options.Overlay != nil {
		t.addNameMapping()
	}
	if err := t.addPartitioning(); err != nil {
		return err
	}
	if err := t.addFiles(parent.folder + folder); err != nil {
		return err
	}
	t.addTotals()
	return nil
}

// numberedInOrder returns columns whose ids count up in their order, parents first. DuckLake takes a
// column's id for its position whenever it alters the column, and loads parents in the order of their ids.
func numberedInOrder(columns []*schema.Column) []*schema.Column {
	copies := make([]*schema.Column, len(columns))
	for i, c := range columns {
		copies[i] = proto.CloneOf(c)
	}

	var id int64
	for path := range schema.All(copies) {
		id++
		path.Column().Id = id
	}
	return copies
}

// inliningColumns are those that DuckLake adds to the rows that it keeps in its catalog.
var inliningColumns = []string{"row_id", "begin_snapshot", "end_snapshot"}

func (t *tableRenderer) addColumns() {
	for path := range schema.All(t.columns) {
		t.addColumn(path)
	}

	// DuckLake itself allows these names only in a table that is never inlined.
	hasColumn := func(name string) bool { return schema.Index(t.columns, name) >= 0 }
	if slices.ContainsFunc(inliningColumns, hasColumn) {
		t.setOption("data_inlining_row_limit", "0")
	}
}

// addColumn gives no column an initial default, since no file lacks a column.
func (t *tableRenderer) addColumn(path schema.Path) {
	c := path.Column()
	var parent *int64
	if len(path) > 1 {
		parent = &path[len(path)-2].Id
	}

	value, valueType := renderedDefault(c)
	t.out.add("column", c.Id, t.last, nil, t.id, c.Id, c.Name, schema.LakeType(c), nil, value, !c.NotNull, parent, valueType, "duckdb")
	if c.Comment != "" {
		t.out.add("column_tag", t.id, c.Id, t.last, nil, "comment", c.Comment)
	}

	if c.Kind == schema.TimeNS {
		t.notice("table %s: column %s is TIME_NS, which DuckDB 1.5 reads from Parquet only to the microsecond", t.table.Name, path)
	}
	if c.Kind == schema.Geometry && c.Geo != schema.DefaultGeo {
		t.notice("table %s: DuckLake's catalog has no place for the coordinate system of column %s, which only the files name",
			t.table.Name, path)
	}
}

// renderedDefault returns a column's default_value and default_value_type.
func renderedDefault(c *schema.Column) (value, valueType string) {
	switch {
	case schema.IsNested(c):
		return "NULL", ""
	case c.Default == nil:
		return "NULL", "literal"
	case *c.Default == "NULL", strings.ContainsRune(*c.Default, 0):
		// As literals, DuckLake would read the one as no default, and paste the other into SQL.
		return names.Literal(*c.Default), "expression"
	}
	return *c.Default, "literal"
}

func (t *tableRenderer) setOption(key, value string) {
	t.out.add("metadata", key, value, "table", t.id)
}

func (t *tableRenderer) addFiles(folder string) error {
	if t.options.Place != nil {
		return t.options.Place(Placement{Table: t.table, Folder: folder, Columns: t.columns}, t.addFile)
	}
	return t.eachDescribedFile(t.addFile)
}

func (t *tableRenderer) eachDescribedFile(visit func(description.File) error) error {
	if t.options.Overlay != nil {
		return t.options.Overlay.EachFile(t.table, visit)
	}

	for _, file := range t.table.Files {
		if err := visit(file); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableRenderer) addFile(file description.File) error {
	id := t.newFileID()
	partitionID := t.addPartitionValues(id, file)
	firstRow := t.rows
	t.out.add("data_file", id, t.id, t.last, nil, nil, file.Name, true, "parquet", file.Rows, file.Size, file.FooterSize,
		firstRow, partitionID, nil, t.mappingID)
	t.rows += file.Rows
	t.bytes += file.Size

	for i, leaf := range t.leaves {
		stats := withLakeBounds(leaf.Column(), file.StatsOf(i))
		t.addFileStats(id, leaf.Column(), stats)
		t.summaries[i].add(stats)
	}
	return t.out.err
}

func (t *tableRenderer) addTotals() {
	// A table without rows has no stats, which is how DuckLake knows to make them at its first insert.
	if t.rows == 0 {
		return
	}

	t.out.add("table_stats", t.id, t.rows, t.rows, t.bytes)
	t.addTableStats()
	t.changes = append(t.changes, fmt.Sprint("inserted_into_table:", t.id))
}
