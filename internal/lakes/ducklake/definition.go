package ducklake

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

var geometryTypes = []string{
	"geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "linestring_z", "geometrycollection",
}

// Define returns a table's columns, partitioning and comment at a snapshot.
func (m *metadata) Define(table, snapshot int64, notice lakes.Notice) (*schema.Definition, error) {
	t := m.tables[table]
	definition := &schema.Definition{Comment: commentAt(m.comments[table], 0, snapshot)}
	tree := columnTree{children: map[int64][]columnRow{}, comments: t.columnComments, snapshot: snapshot, notice: notice}
	for _, row := range t.columns {
		definition.NextColumnId = max(definition.NextColumnId, row.id+1)
		if row.Has(snapshot) {
			tree.children[row.parent] = append(tree.children[row.parent], row)
		}
	}

	columns, err := tree.build(noParent, 0)
	if err != nil {
		return nil, err
	}
	if err := schema.Check(columns); err != nil {
		return nil, err
	}
	definition.Columns = columns

	for _, key := range t.keysAt(snapshot) {
		converted := key.convert(columns)
		if converted == nil {
			notice("its partition key %s of column %d has no counterpart, and is left out", key.transform, key.column)
			continue
		}
		definition.PartitionBy = append(definition.PartitionBy, converted)
	}
	return definition, nil
}

// quietly is a notice that goes nowhere.
func quietly(string, ...any) {}

// columnTree is a table's columns at a snapshot, by the ids of their parents.
type columnTree struct {
	children map[int64][]columnRow
	comments []commentRow
	snapshot int64
	notice   lakes.Notice
}

func (t columnTree) build(parent int64, depth int) (columns []*schema.Column, err error) {
	if depth > schema.MaxDepth+1 { // schema.Check refuses what has been built by now, and a cycle ends
		return nil, nil
	}

	for _, row := range t.children[parent] {
		column, err := row.column(t.notice)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", row.name, err)
		}
		column.Children, err = t.build(row.id, depth+1)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", row.name, err)
		}

		if column.Kind == schema.List && len(column.Children) == 1 {
			column.Children[0].Name = schema.ElementName
		}
		column.Comment = commentAt(t.comments, row.id, t.snapshot)
		columns = append(columns, column)
	}
	return columns, nil
}

func (row columnRow) column(notice lakes.Notice) (*schema.Column, error) {
	if slices.Contains(geometryTypes, row.kind) {
		row.kind = "GEOMETRY"
	}
	if row.kind == "int128" || row.kind == "uint128" {
		notice("column %s has 128-bit integers, which Parquet lacks, and becomes DECIMAL(38,0)", row.name)
		row.kind = "DECIMAL(38,0)"
	}
	column, err := ddl.ParseLakeType(row.kind)
	if err != nil {
		return nil, fault.Invalid.Errorf("its type, %s, cannot be shown as plain Parquet", strings.ToUpper(row.kind))
	}
	if row.id < 1 {
		return nil, fault.Invalid.Errorf("its id is %d", row.id)
	}

	column.Id = row.id
	column.Name = row.name
	// DuckLake marks the fields that it alters as NOT NULL, though they are not.
	column.NotNull = !row.nullsAllowed && row.parent == noParent

	if row.initialDefault != nil {
		if err := ddl.SetDefault(column, *row.initialDefault); err != nil {
			return nil, err
		}
		column.InitialDefault = column.Default
		column.Default = nil
	}
	if row.laterDefault == nil {
		return column, nil
	}
	if err := row.setDefault(column); err != nil {
		notice("the default of column %s, %s, is not a constant of its type, and is left out", row.name, *row.laterDefault)
	}
	return column, nil
}

// setDefault gives a column the row's default, which must be a constant that it can hold.
func (row columnRow) setDefault(column *schema.Column) error {
	text := *row.laterDefault
	if !row.defaultIsExpression {
		return ddl.SetDefault(column, text)
	}

	isQuoted := strings.HasPrefix(strings.TrimPrefix(text, "("), "'")
	if !isQuoted {
		return fault.Invalid.Errorf("it is not a constant")
	}
	parsed, err := ddl.ParseColumns("c VARCHAR DEFAULT " + text)
	if err != nil {
		return err
	}
	return ddl.SetDefault(column, parsed[0].GetDefault())
}

func (t *tableRows) keysAt(snapshot int64) []keyRow {
	for _, p := range t.partitionings {
		if p.Has(snapshot) {
			return p.keys
		}
	}
	return nil
}

// convert returns a key as rlfs has it, or nil. DuckLake's month, day and hour are parts of a date, and
// rlfs's are whole periods, which divide the rows as finely or more so.
func (k keyRow) convert(columns []*schema.Column) *records.PartitionKey {
	key := &records.PartitionKey{ColumnId: k.column}
	name := strings.TrimPrefix(k.transform, "epoch_")
	_, notBucket := fmt.Sscanf(name, "bucket(%d)", &key.Buckets)
	if notBucket == nil {
		name = "bucket"
	}

	transform, known := records.Transform_value["TRANSFORM_"+strings.ToUpper(name)]
	key.Transform = records.Transform(transform)
	path := schema.ByID(columns, k.column)
	if !known || len(path) != 1 || partitioning.Check(key, path.Column()) != nil {
		return nil
	}
	return key
}
