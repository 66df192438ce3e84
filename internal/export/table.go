package export

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/ducklake"
	"github.com/rlfs/rlfs/internal/footer"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// tableExport is one table being written.
type tableExport struct {
	*exporter
	part   snapshots.Part
	id     int64
	folder string
	leaves []schema.Path

	partitioning *int64
	keys         []lakeKey
	rows, bytes  int64
	// overall sums up each leaf over the files so far.
	overall map[int64]*columnSummary
}

func (e *exporter) table(ctx context.Context, schemaID int64, schemaFolder string, name names.Table) error {
	table, err := e.point.Table(ctx, name)
	if err != nil {
		return err
	}
	unique := uuid.New()
	t := &tableExport{exporter: e, part: table.Parts[0], id: e.newID(), leaves: schema.Leaves(table.Columns()...), overall: map[int64]*columnSummary{}}
	t.folder = filepath.Join(e.folder, schemaFolder, folderName(name.Name, unique))
	e.out.Add("table", t.id, unique.String(), contents, nil, schemaID, name.Name, folderName(name.Name, unique), true)
	e.out.Add("schema_versions", contents, contents, t.id)
	e.comment(t.id, t.part.Definition.Comment)
	e.Tables, e.changes = e.Tables+1, append(e.changes, "created_table:"+name.SQL())
	t.columns()
	t.partitions()

	entries, err := t.part.Files(ctx)
	if err = cmp.Or(err, os.MkdirAll(t.folder, 0o777)); err != nil || len(entries) == 0 {
		return err
	}
	const atOnce = 16
	for batch := range slices.Chunk(entries, atOnce) {
		var files []snapshots.Detail
		if err := t.part.EachDetail(ctx, batch, func(file snapshots.Detail) error { files = append(files, file); return nil }); err != nil {
			return err
		}
		if err := t.files(ctx, files); err != nil {
			return err
		}
	}
	e.out.Add("table_stats", t.id, t.rows, t.rows, t.bytes)
	for _, leaf := range t.leaves {
		t.overall[leaf.Column().Id].write(t, leaf.Column())
	}
	e.changes = append(e.changes, fmt.Sprint("inserted_into_table:", t.id))
	return nil
}

// columns keeps the columns' ids, which become the files' field ids. No file lacks a column, so none needs an initial default.
func (t *tableExport) columns() {
	order := 0
	for path := range schema.All(t.part.Definition.Columns) {
		c, kind := path.Column(), "literal"
		var parent *int64
		if order++; len(path) > 1 {
			parent = &path[len(path)-2].Id
		}
		if schema.IsNested(c) {
			kind = ""
		}
		t.out.Add("column", c.Id, contents, nil, t.id, order, c.Name, schema.LakeType(c), nil, cmp.Or(c.Default, new("NULL")), !c.NotNull, parent, kind, "duckdb")
		if c.Comment != "" {
			t.out.Add("column_tag", t.id, c.Id, contents, nil, "comment", c.Comment)
		}
	}
}

// lakeKey is one of DuckLake's partition keys, with the key of ours that decides it.
type lakeKey struct {
	ours      schema.Partition
	transform string
}

// partitions spells a period as DuckLake does, by its parts: a day is a year, a month and a day of the month.
func (t *tableExport) partitions() {
	for _, p := range schema.Partitions(t.part.Definition) {
		transforms := []string{"identity"}
		if p.Transform == schema.Bucket {
			transforms = []string{fmt.Sprintf("bucket(%d)", p.Buckets)}
		} else if p.Transform != schema.Identity {
			transforms = []string{"year", "month", "day", "hour"}[:p.Transform-schema.Year+1]
		}
		for _, transform := range transforms {
			if !slices.ContainsFunc(t.keys, func(k lakeKey) bool { return k.transform == transform && k.ours.ColumnId == p.ColumnId }) {
				t.keys = append(t.keys, lakeKey{p, transform})
			}
		}
	}
	if len(t.keys) > 0 {
		t.partitioning = new(t.newID())
		t.out.Add("partition_info", t.partitioning, t.id, contents)
	}
	for i, key := range t.keys {
		t.out.Add("partition_column", t.partitioning, t.id, i, key.ours.ColumnId, key.transform)
	}
}

// valueOf returns a file's value for the key, or false if that is not certain.
func (k lakeKey) valueOf(file snapshots.Detail) (*string, bool) {
	value, known := k.ours.OfFile(file.Partition, file.Stats, file.Rows)
	switch {
	case !known || k.ours.Transform == schema.Bucket && !ducklake.HashesAlike(k.ours.Column):
		return nil, false
	case value == nil:
		return nil, true
	case k.ours.Transform == schema.Identity || k.ours.Transform == schema.Bucket:
		return new(k.ours.Format(value)), true
	}
	start := schema.TimeOf(k.ours.Column, value.Int())
	part := map[string]int{"year": start.Year(), "month": int(start.Month()), "day": start.Day(), "hour": start.Hour()}[k.transform]
	return new(strconv.Itoa(part)), !strings.Contains(k.ours.Format(value), "infinity")
}

func (t *tableExport) files(ctx context.Context, files []snapshots.Detail) error {
	made := make([]*footer.Footer, len(files))
	group, ctx := errgroup.WithContext(ctx)
	for i, file := range files {
		group.Go(func() (err error) {
			made[i], err = t.part.SaveEdited(ctx, file.Number, filepath.Join(t.folder, file.String()), func(edit *footer.Edit) { edit.FieldIDs = true })
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, file := range files {
		if made[i] != nil {
			t.file(file, made[i])
		}
	}
	t.progress("exporting", t.Files, t.totalFiles)
	return nil
}

func (t *tableExport) file(file snapshots.Detail, made *footer.Footer) {
	const trailer = 8
	id, partitioning, values := t.nextFile, t.partitioning, make([]*string, len(t.keys))
	for i, key := range t.keys {
		var known bool
		if values[i], known = key.valueOf(file); !known {
			partitioning = nil
		}
	}
	t.out.Add("data_file", id, t.id, contents, nil, nil, file.String(), true, "parquet", made.Rows, made.FileSize, made.Size-trailer, t.rows, partitioning)
	for i := 0; partitioning != nil && i < len(values); i++ {
		t.out.Add("file_partition_value", id, t.id, i, values[i])
	}
	sizes, counts := made.LeafBytes()
	for i, leaf := range t.leaves {
		c := leaf.Column()
		stats := cmp.Or(schema.StatsOf(file.Stats, c.Id), &records.ColumnStats{})
		var present *int64
		if stats.Nulls != nil {
			present = new(counts[i] - *stats.Nulls)
		}
		least, most := boundText(c, stats.Min), boundText(c, stats.Max)
		var hasNaN *bool
		if schema.FamilyOf(c) == schema.Floats {
			hasNaN = new(schema.MayHoldNaN(c, stats))
		}
		t.out.Add("file_column_stats", id, t.id, c.Id, sizes[i], present, stats.Nulls, least, most, hasNaN)
		t.overall[c.Id] = t.overall[c.Id].with(c, stats, made.Rows)
	}
	t.nextFile, t.rows, t.bytes = id+1, t.rows+made.Rows, t.bytes+made.FileSize
	t.Files, t.Bytes = t.Files+1, t.Bytes+made.FileSize
}

// boundText spells a bound as DuckLake's stats do, or returns nil for none.
func boundText(c *schema.Column, bound schema.Key) *string {
	switch text := schema.Format(c, bound); {
	case bound == nil:
		return nil
	case c.Kind == schema.Boolean:
		return new(strconv.FormatInt(bound.Int(), 10))
	case c.Kind == schema.Blob:
		return new(strings.ToUpper(hex.EncodeToString(bound)))
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return nil
	default:
		return &text
	}
}

// columnSummary is a column's stats over several files. DuckLake plans with them, so a bound that any file leaves in doubt is left out.
type columnSummary struct {
	least, most                schema.Key
	unbounded, hasNull, hasNaN bool
}

func (s *columnSummary) with(c *schema.Column, stats *records.ColumnStats, rows int64) *columnSummary {
	s = cmp.Or(s, &columnSummary{})
	s.hasNull = s.hasNull || stats.Nulls == nil || *stats.Nulls > 0
	if stats.GetNulls() == rows {
		return s
	}
	s.hasNaN = s.hasNaN || schema.MayHoldNaN(c, stats)
	s.unbounded = s.unbounded || stats.Min == nil || stats.Max == nil
	if s.least == nil || bytes.Compare(stats.Min, s.least) < 0 {
		s.least = stats.Min
	}
	if s.most == nil || bytes.Compare(stats.Max, s.most) > 0 {
		s.most = stats.Max
	}
	return s
}

func (s *columnSummary) write(t *tableExport, c *schema.Column) {
	var least, most *string
	var hasNaN *bool
	if !s.unbounded {
		least, most = boundText(c, s.least), boundText(c, s.most)
	}
	if schema.FamilyOf(c) == schema.Floats {
		hasNaN = &s.hasNaN
	}
	t.out.Add("table_column_stats", t.id, c.Id, s.hasNull, hasNaN, least, most)
}
