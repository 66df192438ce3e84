// Package description says what the tables of a snapshot hold, in the terms of no lake format.
//
// internal/job/describe makes a description from rlfs's catalog, and each format renders its own metadata from it.
// Whoever has read the files may replace what the catalog knows of them by what they measured.
package description

import (
	"time"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Snapshot is a whole lake after one commit.
type Snapshot struct {
	Time            time.Time
	Author, Message string
	// Schemas are in the order of their names.
	Schemas []Schema
}

// Schema is a schema, with its tables and views in the order of their names.
type Schema struct {
	Name    string
	Members []Member
}

// Member is either a table or a view.
type Member struct {
	Table *Table
	View  *View
}

// View is a stored query, in DuckDB's SQL.
type View struct {
	Name           names.Table
	Query, Comment string
	// ColumnNames, if any, replace the names of the query's first columns.
	ColumnNames []string
}

// Table is a table at a snapshot. Its rows are exactly those of its files.
type Table struct {
	Name    names.Table
	Comment string
	// Columns are in every file, under these names and in this order. The files' field ids may differ from the columns' ids.
	// They are shared, and must not be changed.
	Columns      []*schema.Column
	Partitioning []partitioning.Key
	// Files are in the order of their names, which in a root is that of their commits. A union has them root by root.
	Files []File
}

// File is a Parquet file.
type File struct {
	// Name is the file's name in its table's folder.
	Name       string
	Rows, Size int64
	// FooterSize leaves out the eight bytes that end the file. It is nil if it is unknown.
	FooterSize *int64
	// Partition has a value for each key of the table's Partitioning.
	Partition []PartitionValue
	// Stats has those of each leaf column, in the order of schema.Leaves. It is nil if there are none at all.
	Stats []Stats
}

// PartitionValue is what all rows of a file have for one partition key.
type PartitionValue struct {
	// Known is false if the rows may differ in it, as in a file that is older than the key.
	Known bool
	// Value is nil for NULL.
	Value scalar.Key
}

// Stats describe the values of one leaf column in one file. What is nil is unknown.
type Stats struct {
	// Size is the bytes that the column takes in the file.
	Size *int64
	// Values counts those that are not NULL. Inside a list or a map, a row has any number of them.
	Values, Nulls *int64
	// HasNaN is set only for floats.
	HasNaN *bool
	// Least and Most bound the values that are neither NULL nor NaN. They need not be values of the file.
	Least, Most *Bound
	// Exact is set if the values were read. All counts are then known, and the bounds are the least and the greatest value,
	// or nil if there is no value or the type has no order.
	Exact bool
}

// Bound is a value of a column.
type Bound struct {
	// Text is the value as DuckDB reads it from text. For text, JSON and blobs, it is the value's own bytes.
	Text string
	// Order is bytes that sort as the values do. Exact bounds can be compared only with exact ones. For the rest, it is a scalar.Key.
	Order []byte
}

// NewBound makes a bound of a column. If that IsBytes, order is the value itself, and text is not used.
func NewBound(c *schema.Column, text string, order []byte) *Bound {
	if IsBytes(c) {
		text = string(order)
	}
	return &Bound{Text: text, Order: order}
}

// IsBytes reports whether a column holds text, JSON or blobs, whose bounds are their own bytes.
func IsBytes(c *schema.Column) bool {
	return c.Kind == schema.Varchar || c.Kind == schema.JSON || c.Kind == schema.Blob
}

// StatsOf returns the stats of the leaf column at a position.
func (f File) StatsOf(leaf int) Stats {
	if f.Stats == nil {
		return Stats{}
	}
	return f.Stats[leaf]
}
