// Package ducklake reads and writes DuckLake catalogs of format 1.0, as the specification at
// ducklake.select describes them. It knows nothing of rlfs's own catalog.
package ducklake

import (
	"math"
	"slices"
)

// Version is the only format that is read and written.
const Version = "1.0"

// Life is the snapshots in which a row of the catalog is visible: from Begin up to, but not including, End.
type Life struct{ Begin, End int64 }

// Open is the End of a row that has not ended.
const Open = math.MaxInt64

// Has reports whether the row is visible at a snapshot.
func (l Life) Has(snapshot int64) bool { return l.Begin <= snapshot && snapshot < l.End }

// Catalog is what an import needs of a DuckLake's metadata.
type Catalog struct {
	DataPath  string
	Snapshots []Snapshot
	Schemas   []Schema
	Tables    map[int64]*Table
	Views     []View
	// Comments has those of tables and views, by their id.
	Comments map[int64][]Comment
	Mappings map[int64][]*Mapping
	Macros   int
}

// Snapshot is one commit.
type Snapshot struct {
	ID, Micros      int64
	Author, Message string
}

// Path is a part of a file's path.
type Path struct {
	Text     string
	Relative bool
}

// Schema is a schema.
type Schema struct {
	Life
	ID         int64
	UUID, Name string
	Path       Path
}

// Table is everything that has ever been true of one table.
type Table struct {
	ID             int64
	Names          []TableName
	Columns        []Column
	ColumnComments []Comment
	Partitionings  []Partitioning
	Files          []*DataFile
	Inlined        []Inlined
}

// TableName is a table's name for some time.
type TableName struct {
	Life
	Schema int64
	Name   string
	Path   Path
}

// Column is a column, or a part of one, for some time.
type Column struct {
	Life
	ID, Order, Parent                 int64
	Name, Type                        string
	InitialDefault, Default           *string
	NullsAllowed, DefaultIsExpression bool
}

// NoParent is the Parent of a top-level column.
const NoParent = -1

// Comment is a comment for some time. Column is set for a column's.
type Comment struct {
	Life
	Column int64
	Text   string
}

// CommentAt returns the comment, among those of one table or view, that a column has at a snapshot.
func CommentAt(comments []Comment, column, snapshot int64) string {
	if at := slices.IndexFunc(comments, func(c Comment) bool { return c.Column == column && c.Has(snapshot) }); at >= 0 {
		return comments[at].Text
	}
	return ""
}

// Partitioning is a table's partition keys for some time.
type Partitioning struct {
	Life
	ID   int64
	Keys []PartitionKey
}

// PartitionKey is a column with a transform such as "identity", "month" or "bucket(4)".
type PartitionKey struct {
	Column    int64
	Transform string
}

// DataFile is a Parquet file, with what has been deleted from it.
type DataFile struct {
	Life
	ID, Rows, Size int64
	Path           Path
	// Mapping, if set, says which of its columns is which; otherwise their field ids do.
	Mapping *int64
	// PartialMax, if set, is the last snapshot that some of its rows begin at.
	PartialMax   *int64
	Partitioning *int64
	Partition    map[int]*string
	HasNaN       map[int64]bool
	DeleteFiles  []DeleteFile
	// InlinedDeletes are positions, each deleted from a snapshot on.
	InlinedDeletes []Deletion
}

// Deletion is a row's position in its file, and the snapshot from which it is gone.
type Deletion struct{ Position, Snapshot int64 }

// DeleteFile lists deleted positions of a data file.
type DeleteFile struct {
	Life
	Path Path
	// Format is "parquet", or "puffin" for a deletion vector.
	Format string
}

// SnapshotColumn is a column that DuckLake adds to files, and that is no table's.
const SnapshotColumn = "_ducklake_internal_snapshot_id"

// Inlined is a table of the catalog that holds rows under the columns of one snapshot.
type Inlined struct {
	Name     string
	Snapshot int64
	// Batches count its rows by their lives.
	Batches []InlinedBatch
}

// InlinedBatch is the inlined rows that began and ended together.
type InlinedBatch struct {
	Life
	Rows int64
}

// Mapping names a column of a file that was added from outside.
type Mapping struct {
	Source      string
	Target      int64
	IsPartition bool
	Children    []*Mapping
}

// View is a view for some time.
type View struct {
	Life
	ID, Schema  int64
	Name, SQL   string
	ColumnNames []string
	Dialect     string
}
