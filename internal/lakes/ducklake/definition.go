package ducklake

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

var geometryTypes = []string{"geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "linestring_z", "geometrycollection"}

// Definition returns a table's columns, partitioning and comment at a snapshot. It calls notice for
// what cannot be kept and does not affect the rows.
func (c *Catalog) Definition(t *Table, snapshot int64, notice func(string)) (*schema.Definition, error) {
	definition := &schema.Definition{Comment: CommentAt(c.Comments[t.ID], 0, snapshot)}
	children := map[int64][]Column{}
	for _, row := range t.Columns {
		if definition.NextColumnId = max(definition.NextColumnId, row.ID+1); row.Has(snapshot) {
			children[row.Parent] = append(children[row.Parent], row)
		}
	}
	var build func(parent int64, depth int) ([]*schema.Column, error)
	build = func(parent int64, depth int) (columns []*schema.Column, err error) {
		for _, row := range children[parent] {
			column, err := columnOf(row, notice)
			if err == nil && depth <= schema.MaxDepth {
				column.Children, err = build(row.ID, depth+1)
			}
			if err != nil {
				return nil, fmt.Errorf("column %s: %w", row.Name, err)
			}
			if column.Kind == schema.List && len(column.Children) == 1 {
				column.Children[0].Name = schema.ElementName
			}
			column.Comment, columns = CommentAt(t.ColumnComments, row.ID, snapshot), append(columns, column)
		}
		return columns, nil
	}
	var err error
	if definition.Columns, err = build(NoParent, 0); err == nil {
		err = schema.Check(definition.Columns)
	}
	if at := slices.IndexFunc(t.Partitionings, func(p Partitioning) bool { return p.Has(snapshot) }); at >= 0 && err == nil {
		for _, key := range t.Partitionings[at].Keys {
			if converted := key.Convert(definition.Columns); converted != nil {
				definition.PartitionBy = append(definition.PartitionBy, converted)
			} else {
				notice(fmt.Sprintf("its partition key %s of column %d has no counterpart, and is left out", key.Transform, key.Column))
			}
		}
	}
	return definition, err
}

func columnOf(row Column, notice func(string)) (*schema.Column, error) {
	if slices.Contains(geometryTypes, row.Type) {
		row.Type = "GEOMETRY"
	}
	if row.Type == "int128" || row.Type == "uint128" {
		notice(fmt.Sprintf("column %s has 128-bit integers, which Parquet lacks, and becomes DECIMAL(38,0)", row.Name))
		row.Type = "DECIMAL(38,0)"
	}
	column, err := ddl.ParseLakeType(row.Type)
	if err != nil {
		return nil, fault.Invalid.Errorf("its type, %s, cannot be shown as plain Parquet", strings.ToUpper(row.Type))
	}
	if row.ID < 1 {
		return nil, fault.Invalid.Errorf("its id is %d", row.ID)
	}

	// DuckLake marks the fields that it alters as NOT NULL, though they are not.
	column.Id, column.Name, column.NotNull = row.ID, row.Name, !row.NullsAllowed && row.Parent == NoParent
	if row.InitialDefault != nil {
		if err := ddl.SetDefault(column, *row.InitialDefault); err != nil {
			return nil, err
		}
		column.InitialDefault, column.Default = column.Default, nil
	}
	if row.Default != nil && !keepDefault(column, row) {
		notice(fmt.Sprintf("the default of column %s, %s, is not a constant of its type, and is left out", row.Name, *row.Default))
	}
	return column, nil
}

// keepDefault gives a column the default in a row, and reports whether that is a constant that it can hold.
func keepDefault(column *schema.Column, row Column) bool {
	text := *row.Default
	if row.DefaultIsExpression {
		parsed, err := ddl.ParseColumns("c VARCHAR DEFAULT " + text)
		isQuoted := strings.HasPrefix(strings.TrimPrefix(text, "("), "'")
		if err != nil || !isQuoted {
			return false
		}
		text = parsed[0].GetDefault()
	}
	return ddl.SetDefault(column, text) == nil
}

// Convert returns a key as rlfs has it, or nil. DuckLake's month, day and hour are parts of a date, and
// rlfs's are whole periods, which divide the rows as finely or more so.
func (k PartitionKey) Convert(columns []*schema.Column) *records.PartitionKey {
	key, name := &records.PartitionKey{ColumnId: k.Column}, strings.TrimPrefix(k.Transform, "epoch_")
	if _, err := fmt.Sscanf(name, "bucket(%d)", &key.Buckets); err == nil {
		name = "bucket"
	}
	transform, known := records.Transform_value["TRANSFORM_"+strings.ToUpper(name)]
	key.Transform = records.Transform(transform)
	if path := schema.ByID(columns, k.Column); !known || len(path) != 1 || partitioning.Check(key, path.Column()) != nil {
		return nil
	}
	return key
}

// HashesAlike reports whether DuckLake puts a column's values in the same buckets as rlfs. It hashes a
// value as DuckDB holds it in memory, which for decimals, unsigned integers, UUIDs and times in other
// units than microseconds is not as Iceberg does.
func HashesAlike(c *schema.Column) bool {
	switch c.Kind {
	case schema.Int8, schema.Int16, schema.Int32, schema.Int64,
		schema.Date, schema.Time, schema.Timestamp, schema.TimestampTZ,
		schema.Varchar, schema.JSON, schema.Blob:
		return true
	default:
		return false
	}
}

// Locate joins the parts of a file's path, as far as each is relative. A path that is not relative,
// and not absolute either, starts at home, which is the catalog's folder.
func Locate(home string, parts ...Path) string {
	var joined string
	for _, part := range parts {
		if !part.Relative || joined == "" {
			joined = ""
		} else if !strings.HasSuffix(joined, "/") {
			joined += "/"
		}
		joined += part.Text
	}
	joined = strings.TrimPrefix(joined, "file://")
	for alias, scheme := range map[string]string{"gcs://": "gs://", "az://": "azblob://", "azure://": "azblob://", "s3a://": "s3://", "r2://": "s3://"} {
		if rest, ok := strings.CutPrefix(joined, alias); ok {
			return scheme + rest
		}
	}
	if strings.Contains(joined, "://") || filepath.IsAbs(joined) {
		return joined
	}
	return filepath.Join(home, joined)
}

// IsURL reports whether what was given as a catalog's path is a URL.
func IsURL(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && !strings.Contains(scheme, "/")
}
