package export

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// tableExport is one table being written.
type tableExport struct {
	*exporter
	part   snapshots.Part
	name   names.Table
	id     int64
	folder string
	// columns are the table's, under the ids that they have in the export.
	columns []*schema.Column
	leaves  []schema.Path

	partitioning *int64
	keys         []lakeKey
	rows, bytes  int64
	// overall sums up each leaf over the files so far.
	overall []columnStats
}

func (e *exporter) table(ctx context.Context, schemaID int64, schemaFolder string, name names.Table) error {
	table, err := e.point.Table(ctx, name)
	if err != nil {
		return err
	}

	unique := uuid.New()
	folder := folderName(name.Name, unique)
	t := &tableExport{exporter: e, part: table.Parts[0], name: name, id: e.newID(), columns: renumbered(table.Columns())}
	t.folder = filepath.Join(e.draft.workData(), schemaFolder, folder)
	t.leaves = schema.Leaves(t.columns...)
	t.overall = make([]columnStats, len(t.leaves))

	e.out.Add("table", t.id, unique.String(), contents, nil, schemaID, name.Name, folder, true)
	e.out.Add("schema_versions", contents, contents, t.id)
	e.comment(t.id, t.part.Definition.Comment)
	e.changes = append(e.changes, "created_table:"+name.SQL())
	e.Tables++
	t.writeColumns()

	entries, err := t.part.Files(ctx)
	if err != nil {
		return err
	}
	if err := t.writePartitioning(ctx, entries); err != nil {
		return err
	}
	return t.writeData(ctx, entries)
}

// renumbered returns columns whose ids count up in their order, parents first. DuckLake takes a
// column's id for its position whenever it alters the column, and loads parents in the order of their ids.
func renumbered(columns []*schema.Column) []*schema.Column {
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

// writeColumns gives no column an initial default, since no file lacks one.
func (t *tableExport) writeColumns() {
	for path := range schema.All(t.columns) {
		c := path.Column()
		var parent *int64
		if len(path) > 1 {
			parent = &path[len(path)-2].Id
		}

		value, valueType := defaultOf(c)
		t.out.Add("column", c.Id, contents, nil, t.id, c.Id, c.Name, schema.LakeType(c), nil, value, !c.NotNull, parent, valueType, "duckdb")
		if c.Comment != "" {
			t.out.Add("column_tag", t.id, c.Id, contents, nil, "comment", c.Comment)
		}

		if c.Kind == schema.TimeNS {
			t.notice("table %s: column %s is TIME_NS, which DuckDB 1.5 reads from Parquet only to the microsecond", t.name, path)
		}
		if c.Kind == schema.Geometry && c.Geo != schema.DefaultGeo {
			t.notice("table %s: DuckLake's catalog has no place for the coordinate system of column %s, which only the files name", t.name, path)
		}
	}

	// DuckLake itself allows these names only in a table that is never inlined.
	if slices.ContainsFunc(inliningColumns, func(name string) bool { return schema.Index(t.columns, name) >= 0 }) {
		t.setOption("data_inlining_row_limit", "0")
	}
}

// defaultOf returns a column's default_value and default_value_type.
func defaultOf(c *schema.Column) (value, valueType string) {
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

func (t *tableExport) setOption(key, value string) {
	t.out.Add("metadata", key, value, "table", t.id)
}

func (t *tableExport) writeData(ctx context.Context, entries []catalog.Entry) error {
	if err := os.MkdirAll(t.folder, 0o777); err != nil {
		return err
	}

	const atOnce = 16
	for batch := range slices.Chunk(entries, atOnce) {
		files, err := t.copyFiles(ctx, batch)
		if err != nil {
			return err
		}
		if err := t.measure(ctx, files); err != nil {
			return err
		}
		for _, file := range files {
			t.writeFile(file)
		}
		t.Progress("exporting", t.Files, t.totalFiles)
	}

	// A table without rows has no stats, which is how DuckLake knows to make them at its first insert.
	if t.rows == 0 {
		return nil
	}
	t.out.Add("table_stats", t.id, t.rows, t.rows, t.bytes)
	for i, leaf := range t.leaves {
		t.writeTableStats(leaf.Column(), t.overall[i])
	}
	t.changes = append(t.changes, fmt.Sprint("inserted_into_table:", t.id))
	return nil
}

// copiedFile is a data file of the export.
type copiedFile struct {
	snapshots.Detail
	path   string
	footer *footer.Footer
	// stats has those of each leaf.
	stats []columnStats
}

// copyFiles copies those of some files that have rows, with the export's column ids as their field ids.
func (t *tableExport) copyFiles(ctx context.Context, entries []catalog.Entry) ([]*copiedFile, error) {
	var files []*copiedFile
	err := t.part.EachDetail(ctx, entries, func(detail snapshots.Detail) error {
		files = append(files, &copiedFile{Detail: detail, path: filepath.Join(t.folder, detail.String())})
		return nil
	})
	if err != nil {
		return nil, err
	}

	renumberedPart := t.part
	renumberedPart.Definition = &schema.Definition{Columns: t.columns}
	group, ctx := errgroup.WithContext(ctx)
	for _, file := range files {
		group.Go(func() (err error) {
			file.footer, err = renumberedPart.SaveEdited(ctx, file.Number, file.path, func(edit *footer.Edit) { edit.FieldIDs = true })
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(files, func(file *copiedFile) bool { return file.footer == nil }), nil
}

func (t *tableExport) writeFile(file *copiedFile) {
	const trailer = 8
	id, made := t.nextFile, file.footer
	partitioning := t.writePartitionValues(id, file)
	t.out.Add("data_file", id, t.id, contents, nil, nil, file.String(), true, "parquet", made.Rows, made.FileSize, made.Size-trailer, t.rows, partitioning)

	sizes, entries := made.LeafBytes()
	for i, leaf := range t.leaves {
		stats := file.stats[i]
		stats.nulls = entries[i] - stats.values
		t.writeFileStats(id, leaf.Column(), sizes[i], stats)
		t.overall[i].add(stats)
	}

	t.nextFile++
	t.rows += made.Rows
	t.bytes += made.FileSize
	t.Files++
	t.Bytes += made.FileSize
}
